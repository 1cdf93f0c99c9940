package reports

import (
	"math"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/simulator"
)

// pace is that of the worst seed.
func (s contender) pace() (worst series.Pace) {
	for _, run := range s.runs {
		worst = max(worst, series.PaceOf(series.Of(run.Series, "lag_s"), intervalSeconds(run)))
	}
	return worst
}

func (s contender) fallsBehind() bool { return s.pace() == series.FallsBehind }

// shortfall, unless empty, says why a system cannot do the job at some seed.
func (s contender) shortfall() string {
	for _, run := range s.runs {
		if run.Cluster != nil && run.Cluster.Shortfall != "" {
			return run.Cluster.Shortfall
		}
	}
	return ""
}

// fallsShort says that it wins nothing. A result may have lag and no cluster.
func (s contender) fallsShort() bool { return s.shortfall() != "" || s.fallsBehind() }

// intervalSeconds is the mean time between commits that are not late. A run that does not record it made all of its commits.
func intervalSeconds(run simulator.SystemRun) float64 {
	if times := run.Series[timeSeries]; run.IntervalSeconds == 0 && len(times) > 0 {
		return times[len(times)-1] / max(run.Metrics["commits"], 1)
	}
	return run.IntervalSeconds
}

// climbs reports whether a gauge still gains so much in each quarter of a run.
func climbs(run simulator.SystemRun, gauge string, least float64) bool {
	return least > 0 && series.Of(run.Series, gauge).Growth() >= least
}

// compactions counts the moments at which compaction wrote something.
func compactions(run simulator.SystemRun) (n int) {
	written, last := series.Of(run.Series, "bytes_compaction"), math.Inf(-1)
	for i := 1; i < len(written.Values); i++ {
		if written.Values[i] > written.Values[i-1] && written.Times[i] > last {
			n, last = n+1, written.Times[i]
		}
	}
	return n
}

// owesCompaction is false for copy-on-write with files of a good size, which has nothing to compact.
func owesCompaction(run simulator.SystemRun) bool {
	return run.Metrics["merge_width_max"] > 1 || run.Metrics["debt_bytes"] > 0.05*cleanBytes(run)
}

func cleanBytes(run simulator.SystemRun) float64 {
	return run.Metrics["live_rows"] * run.Metrics["row_bytes"]
}

// outgrows reports whether one gauge, taken as a share of another, climbs.
func outgrows(run simulator.SystemRun, gauge, base string, least float64) bool {
	return series.Of(run.Series, gauge).ShareOf(series.Of(run.Series, base)).Growth() >= least
}

// upkeepClimbs looks at figures that do not grow with a healthy table.
func upkeepClimbs(run simulator.SystemRun) bool {
	return outgrows(run, "debt_bytes", "stored_live_bytes", 0.05) || outgrows(run, "delete_files", "data_files", 0.5) ||
		climbs(run, "space_amp", 0.01) || climbs(run, "merge_width", max(1, run.Metrics["merge_width_max"]/10))
}

// doubt is a reason not to take a run's figures for those of a table that runs for good.
type doubt struct {
	// text has a place for the systems.
	text    string
	applies func(simulator.SystemRun) bool
}

// doubtsOf lists the ways in which a run can end too early.
func doubtsOf(r *simulator.Result) []doubt {
	uncompacted := func(run simulator.SystemRun) bool {
		return owesCompaction(run) && lookUp(run.Metrics, "bytes_compaction") == 0
	}
	once := func(run simulator.SystemRun) bool { return owesCompaction(run) && compactions(run) == 1 }
	doubts := []doubt{
		{
			"Compaction or tiering outlasts its interval for %s, and misses turns, so reads slow down; try more compactors.",
			func(run simulator.SystemRun) bool { return run.Metrics["compaction_overruns"] > 1 },
		},
		{"The run ended before any compaction of %s, so that work is missing from the figures.", uncompacted},
		{"The run holds only one compaction of %s, too few to show its lasting cost.", once},
		{
			"No steady state for %s: dead rows, debt or files to merge still pile up at the end, so a longer run may read or write more.",
			func(run simulator.SystemRun) bool { return !uncompacted(run) && !once(run) && upkeepClimbs(run) },
		},
	}
	// Storage is priced on the last quarter, so retention must have filled up before it.
	outlastsRun := func(run simulator.SystemRun) bool {
		return run.RetainSeconds != nil && *run.RetainSeconds > 0.75*(runSeconds(r, run)-run.OverrunSeconds)
	}
	unsettled := func(run simulator.SystemRun) bool {
		return outlastsRun(run) && run.Metrics["stored_retained_bytes"]+run.Metrics["stored_metadata_bytes"] > 0.05*run.Metrics["stored_bytes"]
	}
	var retentions []float64
	for _, run := range r.Runs {
		if unsettled(run) {
			retentions = append(retentions, *run.RetainSeconds)
		}
	}
	if retentions != nil {
		span := slices.Compact([]string{formatSeconds(slices.Min(retentions)), formatSeconds(slices.Max(retentions))})
		text := "The run is too short for a retention of " + strings.Join(span, " to ") + ": the storage of %s has not settled."
		doubts = append(doubts, doubt{text, unsettled})
	}
	return append(doubts, doubt{
		"Storage still grows faster than the table for %s, so a longer run may pay more for it.",
		func(run simulator.SystemRun) bool {
			return !outlastsRun(run) && climbs(run, "stored_amp", 0.03*run.Metrics["stored_amp"])
		},
	})
}
