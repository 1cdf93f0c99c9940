package chart

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wabench/wabench/internal/stats/metrics"
)

// Lines plots values over time. Lines that would hide each other get a panel each.
type Lines struct {
	Quantity
	Lines []Line
	// Steps says that a value holds until the next. Otherwise values are samples, and are joined.
	Steps  bool
	Phases []Phase
}

// Line is one series.
type Line struct {
	Subject
	// Seconds do not decrease, and may repeat. A value of NaN is a gap.
	Seconds, Values []float64
}

const (
	plotHeight vg.Length = 200
	// More than maxLines get a panel each.
	maxLines = 7
	// logRatio is how many times one line's peak must exceed another's before a linear axis
	// would flatten the lower line.
	logRatio = 40
	// Up to maxMarkedSamples, every sample has a marker. Other lines have spacedMarkers.
	maxMarkedSamples = 30
	spacedMarkers    = 4
)

func (l Lines) layout() (parts []block, remark string) {
	x, y := linearAxis("Time", metrics.Seconds, l.endSeconds()), l.valueAxis()
	traces := l.traces(x.max, wideBuckets)
	if len(traces) > maxLines || anyHidden(traces, x, y) {
		traces = l.traces(x.max, panelBuckets)
		parts, remark = l.panels(traces, x, y), "All panels have the same axes."
	} else {
		parts = l.together(traces, x, y)
	}
	if slices.ContainsFunc(traces, func(t trace) bool { return t.thinned }) {
		remark += " A band spans the lows and peaks of a dense series."
	}
	return parts, remark
}

func (l Lines) traces(endSeconds float64, buckets int) (traces []trace) {
	for _, line := range l.Lines {
		traces = append(traces, newTrace(line, endSeconds, l.Steps, buckets))
	}
	return traces
}

// together draws all lines in one plot, and names each at its end.
func (l Lines) together(traces []trace, x, y axis) []block {
	var subjects []Subject
	for _, t := range traces {
		subjects = append(subjects, t.Subject)
	}
	name, p := framed(x, y)
	room := namesRoom(subjects)
	phases := newBackdrop(l.Phases, p, dataWidth(p, room))
	p.Add(phases, plotter(func(c draw.Canvas, p *plot.Plot) {
		place := drawTraces(c, p, y, traces)
		var ends []lineEnd
		for i, t := range traces {
			for _, at := range t.marks((float64(i) + 0.5) / float64(len(traces))) {
				t.Pen.mark(c, place(at.seconds, at.high))
			}
			if all := slices.Concat(t.stretches...); len(all) > 0 {
				ends = append(ends, lineEnd{t.Subject, place(all[len(all)-1].seconds, all[len(all)-1].high)})
			}
		}
		nameLines(c, ends)
	}))
	return []block{name, space(4 + phases.height()), plotBlock(p, plotHeight, room), legend(phases.entries)}
}

func drawTraces(c draw.Canvas, p *plot.Plot, y axis, traces []trace) placer {
	toX, toY := p.Transforms(&c)
	y.grid(c, toY)
	place := func(seconds, value float64) vg.Point {
		return vg.Point{X: toX(seconds), Y: toY(max(value, y.min))}
	}
	for _, t := range traces {
		t.drawBand(c, place)
	}
	for _, t := range traces {
		t.drawLine(c, place)
	}
	return place
}

// Records implements [Body]. A thinned line has the highest and the lowest value of each stretch
// of time; in others, the two are the same.
func (l Lines) Records() [][]any {
	records, end := [][]any{{"label", "time_s", l.column(), "lowest"}}, l.endSeconds()
	for _, line := range l.Lines {
		for _, p := range slices.Concat(newTrace(line, end, l.Steps, wideBuckets).stretches...) {
			records = append(records, []any{line.Name, p.seconds, p.high, p.low})
		}
	}
	return records
}

func (l Lines) endSeconds() (end float64) {
	for _, line := range l.Lines {
		if n := len(line.Seconds); n > 0 {
			end = max(end, line.Seconds[n-1])
		}
	}
	for _, phase := range l.Phases {
		if !phase.Recurring {
			end = max(end, phase.EndSeconds)
		}
	}
	return end
}

// valueAxis starts at zero, unless that would flatten a line. An amplification starts at 1, which
// is none at all.
func (l Lines) valueAxis() axis {
	low, lowestPeak, top, zero := math.Inf(1), math.Inf(1), 0.0, false
	for _, line := range l.Lines {
		peak := 0.0
		for _, v := range line.Values {
			if v > 0 && !isGap(v) {
				low, peak = min(low, v), max(peak, v)
			}
			zero = zero || v <= 0
		}
		if peak > 0 {
			lowestPeak, top = min(lowestPeak, peak), max(top, peak)
		}
	}
	if top > logRatio*lowestPeak {
		return logAxis(l.Name, l.Unit, low, top*1.25, zero)
	}
	if l.Unit == metrics.Ratio && !zero && low >= 1 && top > 1 && top < 4 {
		return linearAxisFrom(l.Name, l.Unit, 1, 1+max(top-1, 0.1)*1.06)
	}
	return linearAxis(l.Name, l.Unit, top*1.06)
}

// placer turns data into a position on the canvas.
type placer func(seconds, value float64) vg.Point

func (t trace) drawLine(c draw.Canvas, place placer) {
	for _, stretch := range t.stretches {
		c.StrokeLines(t.Pen.line(), t.edge(stretch, place, func(p point) float64 { return p.high }))
	}
}

func (t trace) drawBand(c draw.Canvas, place placer) {
	if !t.thinned {
		return
	}
	tint := t.Pen.colour()
	tint.A = 70
	for _, stretch := range t.stretches {
		outline := t.edge(stretch, place, func(p point) float64 { return p.high })
		lows := t.edge(stretch, place, func(p point) float64 { return p.low })
		for i := range lows {
			outline = append(outline, lows[len(lows)-1-i])
		}
		c.FillPolygon(tint, outline)
	}
}

// edge lists the corners of a line, each once.
func (t trace) edge(stretch []point, place placer, value func(point) float64) []vg.Point {
	var corners []vg.Point
	add := func(at vg.Point) {
		if n := len(corners); n == 0 || corners[n-1] != at {
			corners = append(corners, at)
		}
	}
	for i, p := range stretch {
		if t.steps && i > 0 {
			add(place(p.seconds, value(stretch[i-1])))
		}
		add(place(p.seconds, value(p)))
	}
	return corners
}

// marks picks the points that get a marker. Each line has its own offset, from 0 to 1, so that
// the markers of lines that coincide take turns.
func (t trace) marks(offset float64) []point {
	var marks, all []point
	for _, stretch := range t.stretches {
		all = append(all, stretch...)
		if stretch[0].seconds == stretch[len(stretch)-1].seconds {
			marks = append(marks, stretch[0]) // It may have no line to show it.
		}
	}
	if len(all) == 0 || !t.steps && len(all) <= maxMarkedSamples {
		return all
	}
	if t.thinned {
		return marks
	}
	first, last := all[0].seconds, all[len(all)-1].seconds
	for i := range spacedMarkers {
		seconds := first + (last-first)*(float64(i)+offset)/spacedMarkers
		for _, s := range t.stretches {
			if s[0].seconds > seconds || seconds >= s[len(s)-1].seconds {
				continue
			}
			p := s[sort.Search(len(s), func(j int) bool { return s[j].seconds > seconds })-1]
			if t.steps {
				p.seconds = seconds
			}
			marks = append(marks, p)
		}
	}
	return marks
}
