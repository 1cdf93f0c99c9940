package reports

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/simulator"
)

func hasHorizon(r *simulator.Result) bool {
	return slices.ContainsFunc(r.Runs, func(run simulator.SystemRun) bool { return run.Horizon != nil })
}

// judged is the result that the verdict is about: each run's horizon in its place, or r itself if it has none.
func judged(r *simulator.Result) *simulator.Result {
	if !hasHorizon(r) {
		return r
	}
	far := *r
	far.Mode, far.Phases, far.Runs, far.Definitions = "simulate", nil, nil, map[string]simulator.Definition{}
	for _, run := range r.Runs {
		long := run.AtHorizon()
		if r.Baseline && run.Horizon != nil {
			// A baseline keeps no series, from which to tell the length, and names the reads once.
			long.Series, long.Reads = seriesSet{timeSeries: {run.Horizon.Seconds}}, run.Reads
		}
		far.Runs = append(far.Runs, long)
	}
	for name, d := range r.Definitions {
		if d.Basis == metrics.Counted {
			d.Basis = metrics.Estimated
		}
		far.Definitions[name] = d
	}
	return &far
}

// horizonLength is in words, and a range if the points of a sweep differ.
func horizonLength(r *simulator.Result) string {
	var lengths []float64
	for _, run := range r.Runs {
		if run.Horizon != nil {
			lengths = append(lengths, run.Horizon.Seconds)
		}
	}
	return rangeOf(slices.Min(lengths), slices.Max(lengths), metrics.Seconds)
}

// ownTable shows the run beside its horizon.
func (c sweepPoint) ownTable() table {
	columns := []column{{title: "written", metric: "bytes_written"}, {title: "write amp", metric: "write_amp"}, {title: "stored", metric: "stored_bytes"}}
	if read := mainRead(c.r); read != "" {
		columns = append(columns, column{title: read + " read", metric: read + "_bytes"}, column{title: read + " p50", metric: read + "_p50_ms"})
	}
	return c.table("The first "+formatSeconds(endSeconds(c.r)), columns)
}

// stretches is how many equal parts a horizon is cut into, to follow its rates. A month's are days.
const stretches = 30

// valueAt is the last value of a series up to a time.
func valueAt(run simulator.SystemRun, name string, seconds float64) float64 {
	s := series.Of(run.Series, name)
	if i := sort.Search(len(s.Times), func(i int) bool { return s.Times[i] > seconds }); i > 0 {
		return s.Values[i-1]
	}
	return 0
}

// writtenBy is what commits and compaction have written by a time.
func writtenBy(seconds float64) gauge {
	return func(run simulator.SystemRun) float64 {
		return valueAt(run, "bytes_ingest", seconds) + valueAt(run, "bytes_compaction", seconds)
	}
}

func lastSecond(run simulator.SystemRun) float64 {
	if times := run.Series[timeSeries]; len(times) > 0 {
		return times[len(times)-1]
	}
	return 0
}

// leadChange says who would have won a goal over a shorter time, and until when, if that is not one of its winners.
// It looks no earlier than the end of the run, which is zero without a horizon.
func (c sweepPoint) leadChange(g goal, runSeconds float64) string {
	if len(c.contenders) < 2 || g.upTo == nil || runSeconds == 0 {
		return ""
	}
	winners, _ := c.rank(g)
	end := lastSecond(c.contenders[0].runs[0])
	times := []float64{runSeconds}
	for i := 1; i < stretches; i++ {
		if at := end * float64(i) / stretches; at > times[0] {
			times = append(times, at)
		}
	}
	for _, at := range slices.Backward(times) {
		shorter := g
		shorter.gauge = g.upTo(at)
		early, _ := c.rank(shorter)
		if at < end && len(early) > 0 && len(shared(labelsOf(early), labelsOf(winners))) == 0 {
			return fmt.Sprintf(" Over the first %s, %s %s.", formatSeconds(at), joinLabels(labelsOf(early)), g.won(len(early)))
		}
	}
	return ""
}

// meanReadBy is a read's mean time up to some moment, or NaN before its first point.
func meanReadBy(read string) func(float64) gauge {
	return func(seconds float64) gauge {
		return func(run simulator.SystemRun) float64 {
			s, sum, n := series.Of(readRun(run, read).Series, read+"_est_ms"), 0.0, 0.0
			for i := 0; i < len(s.Times) && s.Times[i] <= seconds; i++ {
				sum, n = sum+s.Values[i], n+1
			}
			return series.Ratio(sum, n)
		}
	}
}

// acrossHorizon charts the judged result's write rate, storage and read times.
func (g gallery) acrossHorizon() []*picture {
	rate := timeline{
		name: "horizon-written", series: "bytes_written", title: "The daily write rate", axis: "Written a day",
		caption: "What commits and compaction wrote in each thirtieth of the horizon. It rises as compaction has more to merge " +
			"and metadata more to list, which a short run does not show.",
	}
	stored := timeline{
		name: "horizon-stored", series: "stored_bytes", title: "Storage", axis: "Stored",
		caption: "All that storage bills for. Replaced files pile up until they are as old as the retention.",
	}
	pictures := []*picture{g.timeline(rate, writeRates, false), g.timeline(stored, levelsOf, true)}
	taken := map[string]bool{}
	for _, read := range readNames(g.r) {
		time := timeline{
			name: "horizon-read-" + fileStem(read, taken), series: read + "_est_ms", title: `The mean time of "` + read + `"`, axis: "Mean query time",
			caption: "Unless the read has a schedule of its own, each point is a mean over the whole cycle of compaction.",
		}
		pictures = append(pictures, g.timeline(time, func(run simulator.SystemRun) seriesSet { return readRun(run, read).Series }, false))
	}
	return pictures
}

// writeRates has the bytes a day of each stretch, at its middle. A stretch has several commits.
func writeRates(run simulator.SystemRun) seriesSet {
	const leastCommits = 4
	n := math.Floor(min(max(run.Metrics["commits"]/leastCommits, 1), stretches))
	rates, length := seriesSet{}, lastSecond(run)/n
	for i := 0.0; i < n && length > 0; i++ {
		written := writtenBy((i+1)*length)(run) - writtenBy(i*length)(run)
		rates[timeSeries] = append(rates[timeSeries], (i+0.5)*length)
		rates["bytes_written"] = append(rates["bytes_written"], written*daySeconds/length)
	}
	return rates
}
