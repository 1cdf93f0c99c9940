package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/simulator"
)

// factor is one thing that goes into a figure.
type factor struct {
	name string
	size float64
}

func largest(factors ...factor) factor {
	return slices.MaxFunc(factors, func(a, b factor) int { return cmp.Compare(a.size, b.size) })
}

// ending finishes a sentence with the part that the factor has in a total.
func (f factor) ending(total float64) string {
	switch {
	case f.size <= 0:
		return ""
	case f.size > total/2:
		return ", mostly " + f.name
	}
	return ", with " + f.name + " as the largest part"
}

// copies reports whether commits write many more rows than they were given, and leave nothing to
// merge. Compaction's rows are not counted apart, so they are taken from its bytes.
func (s contender) copies() bool {
	committed := s.mean("rows_written") - s.mean("bytes_compaction")/s.mean("row_bytes")
	return s.mean("merge_width_max") <= 1 && committed > 2*s.mean("changes")
}

// writeCause names the largest part of what a system wrote.
func writeCause(_ *simulator.Result, s, _ contender) string {
	// Bytes are counted by cause and by kind but not by both, so this is the least that commits
	// can have written as data.
	data := factor{"the commits' own data files", s.mean("bytes_data") - s.mean("bytes_compaction") - s.mean("bytes_aborted")}
	if s.copies() {
		data.name = "copy-on-write copies"
	}
	return largest(
		data,
		factor{"compaction", s.mean("bytes_compaction")},
		factor{"work lost to conflicts", s.mean("bytes_aborted")},
		factor{"metadata", s.mean("bytes_metadata")},
		factor{"delete files", s.mean("bytes_deletes")},
		factor{"changelog files", s.mean("bytes_changelog")},
		factor{"index files", s.mean("bytes_index")},
	).ending(s.mean("bytes_written"))
}

// costCause names the largest part of what a system costs more than the winner, or of all that
// the winner costs.
func costCause(_ *simulator.Result, s, winner contender) string {
	above := func(metric string) float64 {
		if s.label == winner.label {
			return s.mean(metric)
		}
		return s.mean(metric) - winner.mean(metric)
	}
	storage := largest(
		factor{"storage", above("stored_live_bytes")},
		factor{"the storage of retained files", above("stored_retained_bytes")},
		factor{"the storage of metadata", above("stored_metadata_bytes")},
	)
	part := largest(
		factor{storage.name, above("cost_storage_usd")},
		factor{"requests", above("cost_requests_usd")},
		factor{"compute", above("cost_compute_usd")},
	)
	if s.label == winner.label || part.size <= 0 {
		return part.ending(s.mean("cost_month_usd"))
	}
	return ", mainly because of " + part.name
}

// readCause prices the extra requests and the extra bytes under the environment, and names the
// dearer, unless the engine's fixed cost exceeds both. What none can account for is put down to merging, if there is more of that.
func readCause(r *simulator.Result, read string, s, winner contender) string {
	if r.Scenario == nil || s.label == winner.label {
		return ""
	}
	above := func(metric string) float64 { return s.mean(metric) - winner.mean(metric) }
	against := func(format, metric string) string {
		mine, theirs := metrics.TellApart(s.mean(metric), winner.mean(metric), define(r, metric).Unit)
		return fmt.Sprintf(format, mine) + " against " + theirs
	}
	env := r.Scenario.Environment
	perRequest, perByte := env.GetLatency.Seconds(), 1/env.ReadBytesPerSecond+1/env.DecodeBytesPerSecond
	requestSeconds, byteSeconds := above(read+"_requests")*perRequest, above(read+"_bytes")*perByte
	// A large scan keeps all readers busy, and a small one or its planning does not. The work
	// that is known, against the time that it took, says at least how many shared it.
	busy := 1.0
	for _, c := range []contender{s, winner} {
		known := c.mean(read+"_requests")*perRequest + c.mean(read+"_bytes")*perByte
		busy = max(busy, min(float64(env.Readers), known/(c.mean(read+"_est_ms")/1000)))
	}
	var why string
	switch gapSeconds := busy * above(read+"_est_ms") / 1000; {
	case above(read+"_fixed_ms")/1000 > max(requestSeconds, byteSeconds, gapSeconds/2):
		return against(": its engine spends %s of CPU on any query", read+"_fixed_ms")
	case !(max(requestSeconds, byteSeconds) >= gapSeconds/2):
		if above("merge_width_max") > 0 {
			return against(": it merges up to %s files for a row", "merge_width_max")
		}
		return ""
	case byteSeconds > requestSeconds:
		why = against(": it reads %s", read+"_bytes")
	case s.mean(read+"_files") > 1.2*winner.mean(read+"_files"):
		why = against(": it opens %s files", read+"_files")
	default:
		why = against(": it makes %s requests", read+"_requests")
	}
	if deletes := above("delete_files_mean"); deletes >= 1 && deletes >= above("data_files_mean")/2 {
		why += ", as delete files pile up"
	}
	return why
}

// lagCause says what holds a writer up.
func lagCause(r *simulator.Result, s contender) string {
	switch slow := s.mean("commit_p95_s") > shortestInterval(r, s.runs[0]); {
	case s.mean("stall_s") >= s.mean("lag_s_max")/2:
		return "the writer stalls until compaction catches up"
	case slow && s.copies():
		return "copy-on-write commits outlast their interval"
	case slow:
		return "commits outlast their interval"
	case s.mean("commit_max_s") < shortestInterval(r, s.runs[0]) && s.mean("bytes_compaction") > 0:
		return "the writer waits for compaction"
	}
	return ""
}

// shortestInterval is the time between a run's commits in the phase that has them most often.
func shortestInterval(r *simulator.Result, run simulator.SystemRun) float64 {
	shortest := intervalSeconds(run)
	for _, phase := range run.Phases {
		var seconds float64
		for _, span := range r.Phases {
			if span.Name == phase.Name {
				seconds += span.EndSeconds - span.StartSeconds
			}
		}
		if commits := phase.Metrics["commits"]; commits > 0 && seconds > 0 {
			shortest = min(shortest, seconds/commits)
		}
	}
	return shortest
}
