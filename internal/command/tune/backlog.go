package tune

import (
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/simulator"
)

func writerFallsBehind(run simulator.SystemRun) bool {
	return series.PaceOf(series.Of(run.Series, "lag_s"), run.IntervalSeconds) == series.FallsBehind
}

func compactionFallsBehind(run simulator.SystemRun) bool {
	return series.CompactionFallsBehind(run.Metrics, run.Series)
}

// pile is something that grows for good if compaction leaves work undone.
type pile struct {
	name string
	// growth is per quarter of the run.
	growth figure
	// slack is how much more growth than the default's passes for noise.
	slack float64
}

var piles = []pile{
	// Measured against the changes, since a large table would hide any number of them.
	{"dead rows", func(run simulator.SystemRun) float64 {
		return growth(run, "space_amp") * run.Metrics["live_rows"] / max(run.Metrics["changes"]/4, 1)
	}, 0.1},
	{"files to merge", func(run simulator.SystemRun) float64 { return growth(run, "merge_width") }, 1},
	// Against the table's growth. A file or two are a lumpy step, not a trend.
	{"small files", func(run simulator.SystemRun) float64 {
		files, bytes := troughs(run, "data_files"), troughs(run, "stored_live_bytes")
		grown := max(bytes[2]/max(bytes[0], 1)-1, 0) / 2
		return max((growth(run, "data_files")-1)/max(files[0], 1)-grown, 0)
	}, 0.1},
}

func troughs(run simulator.SystemRun, gauge string) [3]float64 {
	return series.Of(run.Series, gauge).Troughs()
}

func growth(run simulator.SystemRun, gauge string) float64 {
	return series.Of(run.Series, gauge).Growth()
}
