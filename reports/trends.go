package reports

import (
	"math"
	"slices"
	"strings"

	"github.com/wabench/wabench/simulator"
)

// pace says how a writer keeps up with its batches, from best to worst.
type pace int

const (
	keepsUp pace = iota
	// catchesUp has lagged by more than a commit's interval, but not for good.
	catchesUp
	// staysBehind ends the run with a lag that has not drained, and slipsBehind with one that grows.
	staysBehind
	slipsBehind
)

// pace is that of the worst seed.
func (s contender) pace(r *simulator.Result) (worst pace) {
	for _, run := range s.runs {
		worst = max(worst, paceOf(r, run))
	}
	return worst
}

func (s contender) fallsBehind(r *simulator.Result) bool { return s.pace(r) >= staysBehind }

// paceOf looks at the spell of lag that a run ends in. One that is no worse than an earlier spell,
// which did drain, is only where the run happened to stop.
func paceOf(r *simulator.Result, run simulator.SystemRun) pace {
	times, lag := timed(run, "lag_s")
	var since, longest, peak, earlierPeak float64
	for i, v := range lag {
		if peak = max(peak, v); v == 0 {
			if i > 0 && lag[i-1] > 0 {
				longest = max(longest, times[i]-since)
			}
			since, earlierPeak = times[i], peak
		}
	}
	if peak == 0 {
		return keepsUp
	}
	const worse = 1.5
	end, last := times[len(times)-1], lag[len(lag)-1]
	interval := runSeconds(r, run) / run.Metrics["commits"]
	if end-since > 2*interval && (end-since > worse*longest || last > worse*earlierPeak) {
		if last >= 0.9*peak && rise(times, lag, since) > 0 {
			return slipsBehind
		}
		if last >= interval {
			return staysBehind
		}
	}
	if peak >= interval {
		return catchesUp
	}
	return keepsUp
}

// timed returns a level's series and its times, of one length.
func timed(run simulator.SystemRun, level string) (times, values []float64) {
	n := min(len(run.Series[timeSeries]), len(run.Series[level]))
	return run.Series[timeSeries][:n], run.Series[level][:n]
}

// rise cuts a series into quarters from a given time on, and leaves out the first as a warm-up. It
// returns the least that the troughs and the peaks rose from one quarter to the next. So it is
// above zero for a climb, with or without teeth, and not for a level sawtooth or a single step.
func rise(times, values []float64, from float64) float64 {
	if len(times) == 0 {
		return 0
	}
	quarter, least := (times[len(times)-1]-from)/4, math.Inf(1)
	var lastLow, lastHigh float64
	for q := 1.0; q < 4; q++ {
		low, high := math.Inf(1), math.Inf(-1)
		for i, v := range values {
			// A value holds until the next time.
			until := times[min(i+1, len(times)-1)]
			if until > from+q*quarter && (q == 3 || times[i] < from+(q+1)*quarter) && !math.IsNaN(v) {
				low, high = min(low, v), max(high, v)
			}
		}
		if low > high {
			return 0
		}
		if q > 1 {
			least = min(least, low-lastLow, high-lastHigh)
		}
		lastLow, lastHigh = low, high
	}
	return least
}

// climbs reports whether a level still gains so much in each quarter of a run.
func climbs(run simulator.SystemRun, level string, least float64) bool {
	times, values := timed(run, level)
	return least > 0 && rise(times, values, 0) >= least
}

// compactions counts the moments at which compaction wrote something.
func compactions(run simulator.SystemRun) (n int) {
	times, written := timed(run, "bytes_compaction")
	last := math.Inf(-1)
	for i := 1; i < len(written); i++ {
		if written[i] > written[i-1] && times[i] > last {
			n, last = n+1, times[i]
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

// outgrows reports whether one level, taken as a share of another, climbs.
func outgrows(run simulator.SystemRun, level, base string, least float64) bool {
	times, values := timed(run, level)
	_, bases := timed(run, base)
	shares := slices.Clone(values[:min(len(values), len(bases))])
	for i := range shares {
		shares[i] /= max(bases[i], 1)
	}
	return rise(times[:len(shares)], shares, 0) >= least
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
		{"The run ended before any compaction of %s, so that work is missing from the figures.", uncompacted},
		{"The run holds only one compaction of %s, too few to show its lasting cost.", once},
		{
			"No steady state for %s: dead rows, debt or files to merge still pile up at the end, so a longer run may read or write more.",
			func(run simulator.SystemRun) bool { return !uncompacted(run) && !once(run) && upkeepClimbs(run) },
		},
	}
	// Storage is priced on the last quarter, so retention must have filled up before it.
	outlastsRun := func(run simulator.SystemRun) bool {
		return run.RetainSeconds != nil && *run.RetainSeconds > 0.75*endSeconds(r)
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
