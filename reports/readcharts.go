package reports

import (
	"math"
	"slices"

	"github.com/wabench/wabench/internal/stats/spread"
	"github.com/wabench/wabench/reports/internal/chart"
	"github.com/wabench/wabench/simulator"
)

func estimate(i spread.Interval) chart.Estimate {
	return chart.Estimate{Value: i.Mean, Margin: i.Margin}
}

// frontier sets what each system writes against what its main read takes.
func (g gallery) frontier() *picture {
	write, read := writeGoal(g.r), readGoal(mainRead(g.r))
	plot := chart.Scatter{X: g.quantity(write.long, write.metric), Y: g.quantity(read.long, read.metric)}
	var costs, rivals [][2]spread.Interval
	for _, s := range g.contenders {
		written, writes := s.figure(write)
		time, reads := s.figure(read)
		if !writes || !reads {
			continue
		}
		costs = append(costs, [2]spread.Interval{written, time})
		plot.Dots = append(plot.Dots, chart.Dot{Subject: g.starred(s), X: estimate(written), Y: estimate(time)})
		if !s.fallsShort() {
			rivals = append(rivals, costs[len(costs)-1])
		}
	}
	if len(costs) < 2 {
		return nil
	}
	for i, mine := range costs {
		plot.Dots[i].Frontier = !plot.Dots[i].Starred && !slices.ContainsFunc(rivals, func(other [2]spread.Interval) bool { return dominates(other, mine) })
	}
	return g.picture("frontier", frontierFinding(mainRead(g.r), plot.Dots), "Write cost against read cost",
		"A system on the frontier can be beaten at writing or at reading, but no other is better at one and as "+
			"good at the other. The choice among them depends on how often the table is read.",
		subtitle(g.r, read.metric, withErrorBars)+starNote(plot.Dots, ""), plot)
}

// dominates reports whether a is better at one cost and no worse at the other, ties aside.
func dominates(a, b [2]spread.Interval) bool {
	beats := func(x, y spread.Interval) bool { return x.Mean < y.Mean && !x.Ties(y) }
	return (beats(a[0], b[0]) || beats(a[1], b[1])) && !beats(b[0], a[0]) && !beats(b[1], a[1])
}

// latency draws the timed queries of all seeds or, if none was timed, the estimates of the rounds.
func (g gallery) latency(name, read string) *picture {
	metric, title := read+"_p50_ms", "The timed latency of each query"
	caption := "The lab's own reader on one thread: the CPU cost of each format, without the waits for object storage " +
		"unless the store was remote."
	samples := func(run simulator.SystemRun) []float64 { return readRun(run, read).LatencyMillis }
	if !slices.ContainsFunc(g.r.Runs, func(run simulator.SystemRun) bool { return timedRead(run, read) }) {
		metric, title = read+"_est_ms", "The estimated latency of each round"
		caption = "No query was timed, so this shows how the estimate varied from one round of reads to another."
		samples = func(run simulator.SystemRun) []float64 { return readRun(run, read).Series[metric] }
	}
	boxes := chart.Boxes{Quantity: g.quantity("Query time", metric)}
	for _, s := range g.contenders {
		var all []float64
		for _, run := range s.runs {
			all = append(all, samples(run)...)
		}
		if all = slices.DeleteFunc(all, math.IsNaN); len(all) > 0 {
			boxes.Boxes = append(boxes.Boxes, chart.Box{Subject: g.subject(s.label), Samples: all})
		}
	}
	if len(boxes.Boxes) == 0 {
		return nil
	}
	return g.picture(name, boxesFinding(read, boxes), title, caption, subtitle(g.r, metric, "Holds all %d seeds."), boxes)
}
