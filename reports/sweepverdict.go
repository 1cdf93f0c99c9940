package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/simulator"
)

func sweepRuling(r *simulator.Result, sweepPoints []sweepPoint) (v ruling) {
	axes := varied(r)
	for _, g := range goalsOf(r) {
		switch {
		case len(pooled(r).contenders) == 1:
			v.Best = append(v.Best, bestPoint(g, sweepPoints))
		case len(axes) == 1:
			v.Best = append(v.Best, crossovers(g, axes[0], along(axes[0], sweepPoints)))
		default:
			v.Best = append(v.Best, tallyWins(g, sweepPoints))
		}
	}
	var short grouping[[]string]
	for _, c := range sweepPoints {
		for _, s := range c.contenders {
			if s.fallsShort() {
				short.add(s.label, c.values)
			}
		}
	}
	v.Trouble = byPlace(r, short, func(labels []string) string {
		return listed(labels) + " " + conjugate("fall", len(labels)) + " behind or short of the interval, and " + conjugate("win", len(labels)) + " nothing,"
	})
	for _, label := range short.keys {
		at := short.items[label][0]
		if why := pointAt(sweepPoints, at...).find(label).shortfall(); why != "" {
			v.Trouble = append(v.Trouble, "At "+pointName(axes, at)+", "+label+" "+why+".")
		}
	}
	if len(v.Trouble) == 0 {
		v.Best = append(v.Best, "No system falls behind at any point.")
	}
	if all := pointCount(axes); len(sweepPoints) < all {
		v.Caveats = append(v.Caveats, fmt.Sprintf("Only %d of the sweep's %d points ran; the others could change the verdict.", len(sweepPoints), all))
	}
	return v
}

func pointCount(axes []simulator.Axis) int {
	n := 1
	for _, axis := range axes {
		n *= len(axis.Values)
	}
	return n
}

// ascending puts an axis's values in the order of their numbers, if they have any.
func ascending(axis simulator.Axis) simulator.Axis {
	if len(axis.Numbers) != len(axis.Values) {
		axis.Numbers = nil
		return axis
	}
	number := func(value string) float64 { return axis.Numbers[slices.Index(axis.Values, value)] }
	sorted := axis
	sorted.Values = slices.SortedStableFunc(slices.Values(axis.Values), func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	sorted.Numbers = slices.Sorted(slices.Values(axis.Numbers))
	return sorted
}

// pointAt has no contenders if the point did not run.
func pointAt(sweepPoints []sweepPoint, values ...string) sweepPoint {
	if i := slices.IndexFunc(sweepPoints, func(c sweepPoint) bool { return slices.Equal(c.values, values) }); i >= 0 {
		return sweepPoints[i]
	}
	return sweepPoint{r: sweepPoints[0].r, values: values}
}

// along has a sweepPoint for each value of a sweep's only axis, in ascending order.
func along(axis simulator.Axis, sweepPoints []sweepPoint) (line []sweepPoint) {
	for _, value := range ascending(axis).Values {
		line = append(line, pointAt(sweepPoints, value))
	}
	return line
}

// reign is a stretch of an axis all along which some systems win, alone or in a tie with others.
type reign struct {
	labels      []string
	first, last int
	// tied says that some point of it has several winners.
	tied bool
}

// reignsOf makes each reign as long as it can be, so that a passing tie is no crossover.
func reignsOf(g goal, line []sweepPoint) (reigns []reign) {
	for i, c := range line {
		winners, _ := c.rank(g)
		if len(winners) == 0 {
			continue
		}
		if n := len(reigns); n > 0 {
			if still := shared(reigns[n-1].labels, labelsOf(winners)); len(still) > 0 {
				reigns[n-1] = reign{still, reigns[n-1].first, i, reigns[n-1].tied || len(winners) > 1}
				continue
			}
		}
		reigns = append(reigns, reign{labelsOf(winners), i, i, len(winners) > 1})
	}
	return reigns
}

// crossovers says who wins where along one axis, and where that changes.
func crossovers(g goal, axis simulator.Axis, line []sweepPoint) string {
	axis, reigns := ascending(axis), reignsOf(g, line)
	var stretches, changes []string
	for i, reign := range reigns {
		text := joinLabels(reign.labels)
		if i == 0 {
			text += " " + g.won(len(reign.labels))
		}
		var values, tied []string
		for _, c := range line[reign.first : reign.last+1] {
			winners, _ := c.rank(g)
			if len(winners) > 0 {
				values = append(values, c.values[0])
			}
			if len(winners) > len(reign.labels) {
				tied = append(tied, c.values[0])
			}
		}
		switch {
		case len(values) == len(line):
			text += " at every " + axis.Path
		case len(values) > 2 && axis.Numbers != nil:
			text += " from " + values[0] + " to " + values[len(values)-1]
		default:
			text += " at " + listed(values)
		}
		if len(tied) == len(values) {
			text += " (tied with others)"
		} else if len(tied) > 0 {
			text += " (tied with others at " + listed(tied) + ")"
		}
		stretches = append(stretches, text)
		if i > 0 {
			changes = append(changes, "between "+line[reigns[i-1].last].values[0]+" and "+values[0])
		}
	}
	if len(reigns) == 0 {
		return ""
	}
	text := strings.Join(stretches, "; ") + "."
	switch {
	case len(changes) > 0 && axis.Numbers != nil:
		text += " The winner changes with " + axis.Path + " " + strings.Join(changes, ", and ") + "."
	case len(changes) > 0:
		text += " The winner changes with " + axis.Path + "."
	}
	return text
}

// tallyWins says where each system wins, the most frequent winner first.
func tallyWins(g goal, sweepPoints []sweepPoint) string {
	var wins grouping[[]string]
	tied := 0
	for _, c := range sweepPoints {
		winners, _ := c.rank(g)
		for _, s := range winners {
			wins.add(s.label, c.values)
		}
		if len(winners) > 1 {
			tied++
		}
	}
	if len(wins.keys) == 0 {
		return ""
	}
	slices.SortStableFunc(wins.keys, func(a, b string) int { return len(wins.items[b]) - len(wins.items[a]) })
	verb := g.won
	clauses := clausesByPlace(sweepPoints[0].r, wins, func(labels []string) string {
		text := strings.TrimSpace(joinLabels(labels) + " " + verb(len(labels)))
		verb = func(int) string { return "" }
		return text
	})
	text := strings.Join(clauses, "; ") + "."
	if tied > 0 {
		text += fmt.Sprintf(" There is a tie at %d of %d points.", tied, len(sweepPoints))
	}
	return text
}

// bestPoint ranks the points of a sweep that has only one system.
func bestPoint(g goal, sweepPoints []sweepPoint) string {
	r := sweepPoints[0].r
	best, rest := byPoint(sweepPoints, func(values []string) string { return pointName(varied(r), values) }).rank(g)
	label := sweepPoints[0].contenders[0].label
	switch {
	case len(best) == 0:
		return ""
	case len(rest) == 0:
		return fmt.Sprintf("%s %s alike at every point: about %s.", label, conjugate(g.verb, 1), g.figure(r, best[0].Mean))
	}
	worst := rest[len(rest)-1]
	return fmt.Sprintf("%s %s at %s: %s. It %s %s at %s: %s.", label, g.won(1), joinLabels(labelsOf(best)), g.figure(r, best[0].Mean),
		conjugate(g.verb, 1), g.worst, worst.label, g.figure(r, worst.Mean))
}

// byPoint lets the points of a sweep with only one system compete.
func byPoint(sweepPoints []sweepPoint, name func(values []string) string) sweepPoint {
	points := sweepPoint{r: sweepPoints[0].r}
	for _, c := range sweepPoints {
		points.contenders = append(points.contenders, contender{name(c.values), c.contenders[0].runs})
	}
	return points
}

// byPlace has a sentence for each group of systems that do something at the same points.
func byPlace(r *simulator.Result, points grouping[[]string], what func(labels []string) string) []string {
	sentences := clausesByPlace(r, points, what)
	for i := range sentences {
		sentences[i] += "."
	}
	return sentences
}

func clausesByPlace(r *simulator.Result, points grouping[[]string], what func(labels []string) string) (clauses []string) {
	var groups grouping[string]
	for _, label := range points.keys {
		groups.add(fmt.Sprintf("%q", points.items[label]), label)
	}
	for _, key := range groups.keys {
		labels := groups.items[key]
		clauses = append(clauses, what(labels)+place(r, points.items[labels[0]]))
	}
	return clauses
}

// place says which points of a sweep these are: by the values of one key, if that tells them from
// the rest, and otherwise by name or by number.
func place(r *simulator.Result, points [][]string) string {
	axes, sweepPoints := varied(r), pointsOf(r)
	if len(axes) == 0 {
		return ""
	}
	if len(points) == len(sweepPoints) && len(points) > 1 {
		return " at every point"
	}
	for i, axis := range axes {
		values := slices.DeleteFunc(slices.Clone(ascending(axis).Values), func(value string) bool {
			return !slices.ContainsFunc(points, func(point []string) bool { return point[i] == value })
		})
		others := slices.DeleteFunc(slices.Clone(sweepPoints), func(c sweepPoint) bool { return !slices.Contains(values, c.values[i]) })
		if len(others) == len(points) && (len(axes) == 1 || len(points) > 1) {
			return " where " + axis.Path + " is " + prose.Listed(values, "or")
		}
	}
	if len(points) == 1 {
		return " at " + pointName(axes, points[0])
	}
	return fmt.Sprintf(" at %d of %d points", len(points), len(sweepPoints))
}

func pointName(axes []simulator.Axis, values []string) string {
	var settings []string
	for i, value := range values {
		settings = append(settings, axes[i].Path+" = "+value)
	}
	return strings.Join(settings, ", ")
}
