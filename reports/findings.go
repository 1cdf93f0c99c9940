package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/reports/internal/chart"
	"github.com/wabench/wabench/simulator"
)

// extremes says how far some named figures lie apart, after a subject and its verb.
func extremes(opening string, figures []factor, unit string) string {
	if len(figures) == 0 {
		return opening + " nothing"
	}
	bySize := func(a, b factor) int { return cmp.Compare(a.size, b.size) }
	high, low := slices.MaxFunc(figures, bySize), slices.MinFunc(figures, bySize)
	most, least := metrics.Format(high.size, unit), metrics.Format(low.size, unit)
	switch {
	case len(figures) == 1:
		return opening + " " + most + " in " + high.name
	case most == least && len(figures) == 2:
		return opening + " " + most + " in both"
	case most == least:
		return opening + " " + most + " in all " + fmt.Sprint(len(figures))
	}
	return fmt.Sprintf("%s %s in %s, against %s in %s", opening, most, high.name, least, low.name)
}

func linesFinding(subject string, lines chart.Lines) string {
	var peaks []factor
	for _, line := range lines.Lines {
		if values := slices.DeleteFunc(slices.Clone(line.Values), math.IsNaN); len(values) > 0 {
			peaks = append(peaks, factor{line.Name, slices.Max(values)})
		}
	}
	return extremes(subject+" peaks at", peaks, lines.Unit)
}

func boxesFinding(read string, boxes chart.Boxes) string {
	var medians []factor
	for _, box := range boxes.Boxes {
		medians = append(medians, factor{box.Name, series.Quantile(0.5, box.Samples)})
	}
	return extremes(`The median "`+read+`" takes`, medians, boxes.Unit)
}

func totalsFinding(opening string) func(chart.Bars) string {
	return func(bars chart.Bars) string {
		var totals []factor
		for _, bar := range bars.Bars {
			totals = append(totals, factor{bar.Name, bar.Total})
		}
		return extremes(opening, totals, bars.Unit)
	}
}

// partsFinding names the longest bar and its largest part.
func partsFinding(verb, per string) func(chart.Bars) string {
	return func(bars chart.Bars) string {
		longest := slices.MaxFunc(bars.Bars, func(a, b chart.Bar) int { return cmp.Compare(a.Total, b.Total) })
		part, total := slices.Index(longest.Parts, slices.Max(longest.Parts)), metrics.Format(longest.Total, bars.Unit)+per
		if len(bars.Bars) > 1 {
			total = "most, " + total
		}
		return fmt.Sprintf("%s %s %s, and %s of that is %s", longest.Name, verb, total, metrics.Percent(math.Round(100*longest.Parts[part]/longest.Total)/100), bars.Parts[part])
	}
}

func (g gallery) writesFinding(bars chart.Bars) string {
	if g.r.Table != nil {
		return partsFinding("has written", "")(bars)
	}
	_, per := flowUnit(g.r)
	return partsFinding("writes", per)(bars)
}

// costFinding goes by the recommendation, which heeds the checks.
func (g gallery) costFinding(bars chart.Bars) string {
	winners, rest := g.rank(costGoal)
	if rec := g.r.Recommendation; rec != nil && !slices.Equal(rec.Labels, labelsOf(winners)) {
		if len(rec.Labels) == 0 {
			return "No system is acceptable"
		}
		cost := g.find(rec.Labels[0]).mean(costGoal.metric)
		return rec.Labels[0] + " is the cheapest that passes the checks, at " + costGoal.figure(g.r, cost)
	}
	if len(winners) == 0 || len(winners)+len(rest) == 1 {
		return totalsFinding("A month costs")(bars)
	}
	text := fewLabels(labelsOf(winners)) + " " + costGoal.won(len(winners)) + ", " + rangeOf(winners[0].Mean, winners[len(winners)-1].Mean, metrics.Dollars) + " a month"
	if n := len(rest); n > 0 {
		text += "; " + rest[n-1].label + " costs " + metrics.Format(rest[n-1].Mean, metrics.Dollars)
	}
	return text
}

// fewLabels fits a title.
func fewLabels(labels []string) string {
	if len(labels) > 3 {
		return fmt.Sprintf("%s and %d others", labels[0], len(labels)-1)
	}
	return listed(labels)
}

func frontierFinding(read string, dots []chart.Dot) string {
	var best []string
	for _, d := range dots {
		if d.Frontier {
			best = append(best, d.Name)
		}
	}
	switch len(best) {
	case 0:
		return "No system keeps up, so none is on the frontier"
	case 1:
		return fmt.Sprintf(`No system beats %s at writing or at "%s"`, best[0], read)
	}
	return fmt.Sprintf(`%s are the best trade-offs between writing and "%s"`, fewLabels(best), read)
}

func curvesFinding(plot chart.Curves) string {
	var peaks []factor
	for _, curve := range plot.Curves {
		peak := factor{size: math.Inf(-1)}
		for i, e := range curve.Values {
			if e.Value > peak.size {
				peak = factor{curve.Name + " (at " + plot.Settings[i] + ")", e.Value}
			}
		}
		peaks = append(peaks, peak)
	}
	return extremes(plot.Name+" reaches", peaks, plot.Unit)
}

func reignsFinding(g goal, axis simulator.Axis, reigns []reign) string {
	if len(reigns) == 0 {
		return ""
	}
	first, last := reigns[0], reigns[len(reigns)-1]
	text := fewLabels(first.labels) + " " + g.won(len(first.labels))
	switch {
	case len(reigns) > 1:
		return fmt.Sprintf("%s at %s, and %s at %s", text, axis.Values[first.first], fewLabels(last.labels), axis.Values[last.last])
	case first.last-first.first+1 == len(axis.Values):
		return text + " at every " + axis.Path
	}
	return text + " wherever any system keeps up"
}

func mapFinding(g goal, plot chart.Map, systems int) string {
	var wins grouping[float64]
	cells := slices.Concat(plot.Cells...)
	for _, cell := range cells {
		for _, s := range cell.Winners {
			wins.add(s.Name, cell.Value)
		}
	}
	if len(wins.keys) == 0 {
		return "No system keeps up at any point"
	}
	best := slices.MaxFunc(wins.keys, func(a, b string) int { return len(wins.items[a]) - len(wins.items[b]) })
	if values := wins.items[best]; systems == 1 {
		return plot.Name + " is " + rangeOf(slices.Min(values), slices.Max(values), plot.Unit) + " in " + best
	}
	return fmt.Sprintf("%s %s at %d of %d points", best, g.won(1), len(wins.items[best]), len(cells))
}
