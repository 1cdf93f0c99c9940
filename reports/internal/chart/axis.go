package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/text/units"
)

// axis is a range with its ticks, in the unit of the data.
type axis struct {
	label    string
	min, max float64
	ticks    []plot.Tick
	log      bool
}

// multiple is a unit that an axis can be labelled in.
type multiple struct {
	symbol string
	// factor is its size in the unit of the data, and from the least top of an axis that uses it.
	factor, from float64
	// steps are distances between ticks to try before 1, 2 and 5 times a power of ten.
	steps []float64
}

var (
	sizeMultiples = []multiple{
		{"bytes", 1, 0, nil}, {"KB", 1 << 10, 1 << 10, nil}, {"MB", 1 << 20, 1 << 20, nil},
		{"GB", 1 << 30, 1 << 30, nil}, {"TB", 1 << 40, 1 << 40, nil}, {"PB", 1 << 50, 1 << 50, nil},
	}
	multiples = map[string][]multiple{
		metrics.Bytes:   sizeMultiples,
		metrics.Dollars: {{"$", 1, 0, nil}},
		metrics.Ratio:   {{"×", 1, 0, nil}},
		metrics.Seconds: {
			{"ms", 1e-3, 0, nil},
			{"s", 1, 1, nil},
			{"min", 60, 180, []float64{1, 2, 5, 10, 15, 30}},
			{"h", 3600, 3 * 3600, []float64{1, 2, 4, 6, 12}},
			{"days", 86400, 3 * 86400, nil},
		},
		metrics.Millis: {{"µs", 1e-3, 0, nil}, {"ms", 1, 1, nil}, {"s", 1e3, 2e3, nil}, {"min", 60e3, 180e3, nil}},
	}
	wholeUnits = map[string]bool{metrics.Files: true, metrics.Count: true, metrics.Rows: true}
)

func multipleFor(unit string, top float64) multiple {
	chosen := multiple{factor: 1}
	for _, m := range multiples[unit] {
		if top >= m.from {
			chosen = m
		}
	}
	return chosen
}

const maxIntervals = 7

// linearAxis runs from zero to top.
func linearAxis(name, unit string, top float64) axis {
	if !(top > 1e-12) {
		top = 1
	}
	return linearAxisFrom(name, unit, 0, top)
}

func linearAxisFrom(name, unit string, bottom, top float64) axis {
	m := multipleFor(unit, top)
	step := m.step((top - bottom) / m.factor / maxIntervals)
	if wholeUnits[unit] {
		step = max(step, 1)
	}
	a := axis{label: axisLabel(name, m.symbol), min: bottom, max: top}
	for i := math.Floor(bottom/m.factor/step + 1 - 1e-9); i*step*m.factor <= top*(1+1e-9); i++ {
		a.ticks = append(a.ticks, plot.Tick{Value: min(top, i*step*m.factor), Label: tickLabel(i * step)})
	}
	return a
}

// step is the first round distance between ticks of at least this size.
func (m multiple) step(least float64) float64 {
	for _, step := range m.steps {
		if step >= least {
			return step
		}
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= least {
			return digit * power
		}
	}
	return 10 * power
}

// logAxis covers the positive values from low to top. A log scale has no place for zero, so if
// asked it gives zero a tick of its own below the rest.
func logAxis(name, unit string, low, top float64, withZero bool) axis {
	m := multipleFor(unit, max(math.Sqrt(low)*math.Sqrt(top), top/100))
	first, last := math.Floor(math.Log10(low/m.factor)+1e-9), math.Log10(top/m.factor)
	a := axis{label: axisLabel(name, m.symbol, "log scale"), log: true, max: top}
	a.min = min(low, math.Pow(10, first)*m.factor)
	stride := math.Ceil((last - first) / maxIntervals)
	if withZero {
		a.min /= math.Pow(4, stride)
		a.ticks = append(a.ticks, plot.Tick{Value: a.min, Label: "0"})
	}
	for exponent := first; exponent <= last; exponent += stride {
		power := math.Pow(10, exponent)
		a.ticks = append(a.ticks, plot.Tick{Value: power * m.factor, Label: tickLabel(power)})
		for digit := 2.0; stride == 1 && digit < 10 && digit*power*m.factor <= top; digit++ {
			tick := plot.Tick{Value: digit * power * m.factor}
			if last-first <= 3 && (digit == 2 || digit == 5) {
				tick.Label = tickLabel(digit * power)
			}
			a.ticks = append(a.ticks, tick)
		}
	}
	return a
}

func axisLabel(name string, remarks ...string) string {
	if remark := strings.Trim(strings.Join(remarks, ", "), ", "); remark != "" {
		return name + " (" + remark + ")"
	}
	return name
}

func tickLabel(v float64) string {
	if v >= 1e6 {
		return units.FormatCount(v)
	}
	return strconv.FormatFloat(v, 'g', 7, 64)
}

func (a axis) apply(to *plot.Axis) {
	to.Min, to.Max = a.min, a.max
	if a.log {
		to.Scale = plot.LogScale{}
	}
	to.LineStyle, to.Tick.LineStyle = axisLine, axisLine
	to.Padding, to.Tick.Length = 4, 4
	to.Tick.Marker = plot.ConstantTicks(a.ticks)
	to.Tick.Label.Font, to.Tick.Label.Color = labelText.Font, ink
	to.Label.Text, to.Label.Padding = a.label, 3
	to.Label.TextStyle.Font, to.Label.TextStyle.Color = labelText.Font, faint
}

// fittedAxis holds values with room around them. It starts at zero, unless they lie so far apart
// that only a log scale tells the small ones from each other.
func fittedAxis(q Quantity, values []float64) axis {
	const logSpan, room = 8, 1.35
	low, top, zero := math.Inf(1), 0.0, false
	for _, v := range values {
		if v > 0 && !isGap(v) {
			low, top = min(low, v), max(top, v)
		}
		zero = zero || v <= 0
	}
	if top < logSpan*low {
		return linearAxis(q.Name, q.Unit, top*1.1)
	}
	a := logAxis(q.Name, q.Unit, low/room, top*room, zero)
	if !zero {
		a.min = low / room
		a.ticks = slices.DeleteFunc(a.ticks, func(t plot.Tick) bool { return t.Value < a.min })
	}
	return a
}

// ends lists estimates with the ends of their error bars, less those that reach far towards zero.
func ends(estimates ...Estimate) (values []float64) {
	for _, e := range estimates {
		values = append(values, e.Value, max(e.Value-e.Margin, e.Value/2), e.Value+e.Margin)
	}
	return values
}

// grid draws a line across the plot at each labelled tick of a vertical axis.
func (a axis) grid(c draw.Canvas, toY scale) {
	for _, tick := range a.ticks {
		if !tick.IsMinor() {
			c.StrokeLine2(gridLine, c.Min.X, toY(tick.Value), c.Max.X, toY(tick.Value))
		}
	}
}

// uprights does so for a horizontal axis.
func (a axis) uprights(c draw.Canvas, toX scale) {
	for _, tick := range a.ticks {
		if !tick.IsMinor() {
			c.StrokeLine2(gridLine, toX(tick.Value), c.Min.Y, toX(tick.Value), c.Max.Y)
		}
	}
}

// clamped keeps values on the axis, where a log scale would have no place for them.
func (a axis) clamped(to scale) scale {
	return func(v float64) vg.Length { return to(min(max(v, a.min), a.max)) }
}
