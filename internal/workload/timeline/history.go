package timeline

import (
	"time"

	"github.com/wabench/wabench/scenarios"
)

const (
	dayMicros            = int64(24 * time.Hour / time.Microsecond)
	defaultHistoryMicros = 30 * dayMicros
	// maxHistoryMicros keeps a large table with few inserts from reaching back before 1900, where
	// engines disagree about dates.
	maxHistoryMicros = 100 * 365 * dayMicros
)

// HistoryMicros is the time before zero over which the load's rows were inserted, at even steps:
// that of its time partitions, or what they would have taken at the first inserting phase's rate.
func HistoryMicros(table scenarios.Table, phases []scenarios.Phase) int64 {
	if table.Partitions > 0 && table.PartitionBy != "tenant" {
		return int64(table.Partitions) * max(table.PartitionEvery.Microseconds(), 1)
	}
	for _, p := range phases {
		if p.Mix.Insert == 0 {
			continue
		}
		if p.BytesPerSecond > 0 {
			break
		}
		perSecond := p.RowsPerSecond
		if p.Batch > 0 {
			perSecond = float64(p.Batch) / p.CommitEvery.Seconds()
		}
		if perSecond > 0 {
			seconds := float64(table.Rows) / (perSecond * p.Mix.Insert / TotalWeight(p.Mix))
			return max(1, int64(min(seconds*1e6, float64(maxHistoryMicros))))
		}
	}
	return defaultHistoryMicros
}

// TotalWeight adds up a mix.
func TotalWeight(m scenarios.Mix) float64 { return m.Insert + m.Update + m.Delete + m.Noop }
