package metrics

import "strings"

// The lab's measured errors, as shares. docs/fidelity.md has the comparisons behind them.
const (
	// CountError holds for nine in ten counts of bytes, against real engines and between the lab's modes.
	CountError = 0.10
	// TimeError is the median one of CPU times.
	TimeError = 0.15
	// leastError is the difference that is a tie in any figure.
	leastError = 0.01
)

// MostUtilization is how busy the workers that the lab chooses may be in their busiest hour.
const MostUtilization = 0.7

// Error is how far a figure of a run may be off, in its unit. That of a bill adds up those of its parts. Writers count
// by how near they are to needing more, since a cluster with room to spare costs the same if the work is a little off.
func Error(name string, figures map[string]float64) float64 {
	switch value := figures[name]; {
	case name == "cost_month_usd":
		writer := figures["cost_writer_usd"] * min(figures["writer_utilization"]/MostUtilization, 1)
		compute := figures["cost_compute_usd"] - figures["cost_writer_usd"] + writer
		return max(CountError*(figures["cost_storage_usd"]+figures["cost_requests_usd"])+TimeError*compute, leastError*value)
	case strings.HasSuffix(name, "_ms") || strings.Contains(name+"_", "_s_"):
		return TimeError * value
	default:
		return CountError * value
	}
}
