package gate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/text/units"
)

// firstFew is how many lines of a list are shown where space is short.
const firstFew = 10

// section is a titled table of changes.
type section struct {
	title   string
	changes []Change
}

// sections gives the changes that fail, and then the others. Any may be empty.
func (c *Comparison) sections() []section {
	all := []section{
		{title: "Failed"}, {title: "Improved"}, {title: "Moved, neither better nor worse"}, {title: "Timed, not gated"},
		{title: "No longer known"},
	}
	for _, change := range c.Changes {
		i := 3
		switch {
		case change.Fails:
			i = 0
		case change.Basis == metrics.Timed && c.TimedTolerance == nil:
		case change.Status == Better:
			i = 1
		case change.Status == Moved:
			i = 2
		case change.Status == Vanished:
			i = 4
		}
		all[i].changes = append(all[i].changes, change)
	}
	return all
}

func (c *Comparison) title() string {
	if c.Passed {
		return c.Name + ": passed"
	}
	return c.Name + ": FAILED"
}

// tally sums up the comparison in a few sentences.
func (c *Comparison) tally() string {
	exact, timed := map[Status]int{}, map[Status]int{}
	for _, change := range c.Changes {
		if change.P != nil {
			timed[change.Status]++
		} else {
			exact[change.Status]++
		}
	}
	text := fmt.Sprintf("Of %s, %d got worse and %d better by more than %s.",
		countFigures(c.Compared, "counted and estimated"), exact[Worse], exact[Better], units.ExactShare(c.Tolerance))
	if n := exact[Vanished]; n > 0 {
		text += fmt.Sprintf(" Another %d vanished.", n)
	}
	if !slices.Contains(c.Metrics, All) {
		text += " Only these metrics are judged: " + strings.Join(c.Metrics, ", ") + "."
	} else if c.Inspections {
		text += " The table's state is judged, and not its history."
	}
	if exact[Moved] > 0 && !c.Inspections {
		text += " The workload differs, so the figures are not like for like."
	}
	if c.Tested > 0 {
		text += fmt.Sprintf(" Of %s, %d got significantly slower and %d faster", countFigures(c.Tested, "timed"), timed[Worse], timed[Better])
		if c.TimedTolerance == nil {
			return text + "; they are not gated."
		}
		text += " by more than " + units.ExactShare(*c.TimedTolerance) + "."
	}
	return text
}

func countFigures(n int, kind string) string {
	if n == 1 {
		return "1 " + kind + " figure"
	}
	return fmt.Sprintf("%d %s figures", n, kind)
}

// figures formats a change so that rounding never makes the new figure look like its limit.
func (c Change) figures() (was, now, limit string) {
	if c.New == nil {
		return metrics.Format(c.Old, c.Unit), "-", "-"
	}
	format := metrics.Format
	if format(*c.New, c.Unit) == format(*c.Limit, c.Unit) {
		format = func(value float64, unit string) string { return metrics.FormatFine(value, *c.New-*c.Limit, unit) }
	}
	return format(c.Old, c.Unit), format(*c.New, c.Unit), format(*c.Limit, c.Unit)
}

// size says by how much a figure changed.
func (c Change) size() string {
	switch {
	case c.New == nil:
		return string(Vanished)
	case c.Old == 0:
		return "from zero"
	}
	percent := 100 * (*c.New - c.Old) / math.Abs(c.Old)
	decimals := max(0, 1-int(math.Floor(math.Log10(math.Abs(percent)))))
	text := fmt.Sprintf("%+.*f%%", decimals, percent)
	if c.P != nil {
		text += " (p=" + strconv.FormatFloat(*c.P, 'g', 1, 64) + ")"
	}
	return text
}

// nameColumns is how many columns of [rows] hold names and not figures.
const nameColumns = 2

func rows(changes []Change) [][]string {
	table := [][]string{{"system", "metric", "old", "new", "limit", "change"}}
	for _, c := range changes {
		was, now, limit := c.figures()
		table = append(table, []string{name(c.Label, c.Point), c.Metric, was, now, limit, c.size()})
	}
	return table
}

// Err names the first failures, or is nil if there are none.
func (c *Comparison) Err() error {
	var lines []string
	for _, problem := range c.Problems {
		lines = append(lines, "comparison failed: "+problem)
	}
	for _, change := range c.sections()[0].changes {
		subject := name(change.Label, change.Point) + ": " + change.Metric
		was, now, limit := change.figures()
		figures := fmt.Sprintf("%s went from %s to %s, limit %s", subject, was, now, limit)
		switch change.Status {
		case Vanished:
			lines = append(lines, "metric vanished: "+subject+" was "+was)
		case Moved:
			lines = append(lines, "workload differs: "+figures)
		default:
			lines = append(lines, "regression: "+figures)
		}
	}
	var errs []error
	for _, line := range atMost(firstFew, lines) {
		errs = append(errs, errors.New(printable(line)))
	}
	return errors.Join(errs...)
}

func atMost(n int, lines []string) []string {
	if len(lines) <= n+1 {
		return lines
	}
	return append(slices.Clone(lines[:n]), fmt.Sprintf("and %d more", len(lines)-n))
}

// printable blanks out what would steer a terminal.
func printable(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) }), " ")
}
