package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// anyHidden reports whether two lines or bands run through each other for more than a quarter of the time.
func anyHidden(traces []trace, x, y axis) bool {
	const slots, near = 40, 0.01
	scale := newPlot(x, y).Y
	spans := make([][slots][2]float64, len(traces))
	for i, t := range traces {
		for slot := range slots {
			spans[i][slot] = [2]float64{math.Inf(1), math.Inf(-1)}
		}
		for _, stretch := range t.stretches {
			for j, p := range stretch {
				until := stretch[min(j+1, len(stretch)-1)].seconds
				for slot := int(p.seconds / x.max * slots); slot <= min(int(until/x.max*slots), slots-1); slot++ {
					span := &spans[i][max(slot, 0)]
					span[0], span[1] = min(span[0], scale.Norm(max(p.low, y.min))-near), max(span[1], scale.Norm(max(p.high, y.min))+near)
				}
			}
		}
		for _, other := range spans[:i] {
			shared := 0
			for slot, span := range spans[i] {
				if span[0] <= other[slot][1] && other[slot][0] <= span[1] {
					shared++
				}
			}
			if shared > slots/4 {
				return true
			}
		}
	}
	return false
}

// sparse leaves an axis at most so many labels, and no minor ticks.
func (a axis) sparse(most int) axis {
	labelled := slices.DeleteFunc(slices.Clone(a.ticks), plot.Tick.IsMinor)
	a.ticks, a.label = nil, ""
	for i := 0; i < len(labelled); i += (len(labelled) + most - 1) / most {
		a.ticks = append(a.ticks, labelled[i])
	}
	return a
}

// panels gives each line a small plot under its name. Only the outer ones have the labels of the axes.
func (l Lines) panels(traces []trace, x, y axis) []block {
	const nameHeight, ticksHeight, gap vg.Length = 15, 16, 15
	columns, height := 3, vg.Length(62)
	if len(traces) <= 4 && len(traces) != 3 {
		columns, height = 2, 85
	} else if len(traces) > 9 {
		height = 44
	}
	parts := []block{paragraph(y.label, labelText)}
	xTitle := x.label
	x, y = x.sparse(4), y.sparse(4)
	var ticksWidth vg.Length
	for _, tick := range y.ticks {
		ticksWidth = max(ticksWidth, labelText.Width(tick.Label)+5)
	}
	pitch := (innerWidth - ticksWidth + gap - plotInset) / vg.Length(columns)
	phases := newBackdrop(l.Phases, newPlot(x, y), 0)
	rest := len(traces)
	for row := range slices.Chunk(traces, columns) {
		rest -= len(row)
		below, rowHeight := rest, nameHeight+phases.height()+height+6
		if below < columns {
			rowHeight += ticksHeight - 6
		}
		parts = append(parts, block{rowHeight, func(c draw.Canvas) {
			for i, t := range row {
				left, top := c.Min.X+ticksWidth+pitch*vg.Length(i), c.Max.Y-nameHeight-phases.height()
				area := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: vg.Point{X: left, Y: top - height}, Max: vg.Point{X: left + pitch - gap, Y: top}}}
				t.Pen.mark(c, vg.Point{X: left + 4, Y: c.Max.Y - nameHeight/2})
				write(c, boldText, left+11, c.Max.Y-nameHeight/2, t.shown(boldText, pitch-gap-11))
				drawPanel(area, t, x, y, phases, i == 0, i >= below)
			}
		}})
	}
	title := block{namePitch, func(c draw.Canvas) { writeCentred(c, noteText, c.Center(), innerWidth, xTitle) }}
	return append(parts, title, legend(phases.entries))
}

func drawPanel(c draw.Canvas, t trace, x, y axis, phases *backdrop, labelsY, labelsX bool) {
	p := newPlot(x, y)
	toX, toY := p.Transforms(&c)
	phases.Plot(c, p)
	c.StrokeLine2(axisLine, c.Min.X, c.Min.Y, c.Max.X, c.Min.Y)
	// A lone line needs no dashes.
	t.Pen.Dashes = 0
	place := drawTraces(c, p, y, []trace{t})
	for _, stretch := range t.stretches {
		if stretch[0].seconds == stretch[len(stretch)-1].seconds {
			t.Pen.mark(c, place(stretch[0].seconds, stretch[0].high))
		}
	}
	for _, tick := range y.ticks {
		if labelsY {
			write(c, labelText, c.Min.X-4-labelText.Width(tick.Label), toY(tick.Value), tick.Label)
		}
	}
	for _, tick := range x.ticks {
		c.StrokeLine2(axisLine, toX(tick.Value), c.Min.Y, toX(tick.Value), c.Min.Y-3)
		if labelsX {
			// The label of a tick at either end stays over its own panel.
			w := labelText.Width(tick.Label)
			write(c, labelText, min(max(toX(tick.Value)-w/2, c.Min.X-2), c.Max.X+2-w), c.Min.Y-10, tick.Label)
		}
	}
}
