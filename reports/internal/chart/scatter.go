package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Scatter plots two costs against each other, with a name beside each dot.
type Scatter struct {
	X, Y Quantity
	Dots []Dot
}

// Dot is one system's two costs.
type Dot struct {
	Subject
	X, Y Estimate
	// Frontier says that no other dot is better on one axis and as good on the other.
	Frontier bool
}

const scatterHeight vg.Length = 250

var frontierLine = draw.LineStyle{Color: rgb(0xC3CCD5), Width: 2.5}

func (s Scatter) layout() (parts []block, remark string) {
	var xs, ys []Estimate
	for _, d := range s.Dots {
		xs, ys = append(xs, d.X), append(ys, d.Y)
	}
	x, y := fittedAxis(s.X, ends(xs...)), fittedAxis(s.Y, ends(ys...))
	name, p := framed(x, y)
	p.Add(plotter(func(c draw.Canvas, p *plot.Plot) {
		toX, toY := p.Transforms(&c)
		toX, toY = x.clamped(toX), y.clamped(toY)
		x.uprights(c, toX)
		y.grid(c, toY)
		var spots []vg.Point
		for _, d := range s.Dots {
			spots = append(spots, vg.Point{X: toX(d.X.Value), Y: toY(d.Y.Value)})
		}
		steps := s.frontier(c.Rectangle, spots)
		c.StrokeLines(frontierLine, steps)
		var taken []vg.Rectangle
		for i := 1; i < len(steps); i++ {
			taken = append(taken, along(steps[i-1], steps[i]))
		}
		for i, d := range s.Dots {
			for _, bar := range [][2]vg.Point{
				{{X: toX(d.X.Value - d.X.Margin), Y: spots[i].Y}, {X: toX(d.X.Value + d.X.Margin), Y: spots[i].Y}},
				{{X: spots[i].X, Y: toY(d.Y.Value - d.Y.Margin)}, {X: spots[i].X, Y: toY(d.Y.Value + d.Y.Margin)}},
			} {
				errorBar(c, d.Pen.colour(), bar[0], bar[1])
				taken = append(taken, along(bar[0], bar[1]))
			}
			d.Pen.mark(c, spots[i])
		}
		s.drawNames(c, spots, taken)
	}))
	key := entry{"The frontier, with its systems in bold", func(c draw.Canvas, at vg.Point) {
		c.StrokeLine2(frontierLine, at.X-symbolWidth/2, at.Y, at.X+symbolWidth/2, at.Y)
	}}
	return []block{name, space(2), plotBlock(p, scatterHeight, plotInset), legend([]entry{key})}, ""
}

// frontier goes in steps, since no system offers what lies on a slope between two dots.
func (s Scatter) frontier(within vg.Rectangle, spots []vg.Point) (steps []vg.Point) {
	var best []vg.Point
	for i, d := range s.Dots {
		if d.Frontier {
			best = append(best, spots[i])
		}
	}
	if len(best) == 0 {
		return nil
	}
	slices.SortFunc(best, func(a, b vg.Point) int { return cmp.Compare(a.X, b.X) })
	y := within.Max.Y
	for _, at := range best {
		steps = append(steps, vg.Point{X: at.X, Y: y}, vg.Point{X: at.X, Y: min(y, at.Y)})
		y = min(y, at.Y)
	}
	return append(steps, vg.Point{X: within.Max.X, Y: y})
}

// drawNames gives each name the nearest free place. A line in the dot's colour leads to it.
func (s Scatter) drawNames(c draw.Canvas, spots []vg.Point, taken []vg.Rectangle) {
	const dotRadius, halfHeight vg.Length = 4.5, 5.5
	for _, at := range spots {
		taken = append(taken, around(at, dotRadius, dotRadius))
	}
	for i, d := range s.Dots {
		style := labelText
		if d.Frontier {
			style = boldText
		}
		name := d.shown(style, innerWidth/3)
		box, anchor := freePlace(spots[i], style.Width(name)/2+1.5, halfHeight, c.Rectangle, taken)
		taken = append(taken, box)
		c.StrokeLines(draw.LineStyle{Color: d.Pen.colour(), Width: 0.5}, []vg.Point{spots[i], anchor})
		write(c, style, box.Min.X+1.5, box.Min.Y+halfHeight, name)
	}
}

// along covers a line that runs straight across or straight up.
func along(a, b vg.Point) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: min(a.X, b.X) - 1, Y: min(a.Y, b.Y) - 1}, Max: vg.Point{X: max(a.X, b.X) + 1, Y: max(a.Y, b.Y) + 1}}
}

func around(at vg.Point, halfWidth, halfHeight vg.Length) vg.Rectangle {
	half := vg.Point{X: halfWidth, Y: halfHeight}
	return vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}
}

// freePlace tries ever wider rings around a dot for a box that overlaps nothing. It returns the
// box, and the point of it that faces the dot.
func freePlace(dot vg.Point, halfWidth, halfHeight vg.Length, within vg.Rectangle, taken []vg.Rectangle) (vg.Rectangle, vg.Point) {
	for radius := vg.Length(8); radius < within.Size().Y; radius += 5 {
		for _, degrees := range []float64{0, 180, 60, -60, 120, -120, 30, -30, 150, -150, 90, -90} {
			sin, cos := math.Sincos(degrees / 180 * math.Pi)
			anchor := dot.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(radius))
			centre := anchor.Add(vg.Point{X: vg.Length(math.Copysign(float64(halfWidth), cos))})
			if math.Abs(degrees) == 90 {
				centre = anchor.Add(vg.Point{Y: halfHeight * vg.Length(sin)})
			}
			box := around(centre, halfWidth, halfHeight)
			inside := box.Min.X >= within.Min.X && box.Max.X <= within.Max.X && box.Min.Y >= within.Min.Y && box.Max.Y <= within.Max.Y
			if inside && !slices.ContainsFunc(taken, func(t vg.Rectangle) bool { return overlap(t, box) }) {
				return box, anchor
			}
		}
	}
	return around(dot, halfWidth, halfHeight), dot
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

// Records implements [Body].
func (s Scatter) Records() [][]any {
	records := [][]any{{"label", s.X.column(), "x_margin", s.Y.column(), "y_margin", "frontier"}}
	for _, d := range s.Dots {
		records = append(records, []any{d.Name, d.X.Value, d.X.Margin, d.Y.Value, d.Y.Margin, strconv.FormatBool(d.Frontier)})
	}
	return records
}
