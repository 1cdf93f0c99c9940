package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Curves plots a figure against one setting.
type Curves struct {
	Quantity
	// Key is what was set, to each of Settings. Numbers, unless empty, place those and ascend.
	Key      string
	Settings []string
	Numbers  []float64
	Curves   []Curve
	// Reigns are in order. A crossover is marked between each and the next.
	Reigns []Reign
}

// Curve has a value for each setting. NaN is a gap.
type Curve struct {
	Subject
	Values []Estimate
}

// Reign is a stretch of settings at which one curve is lowest.
type Reign struct {
	Name               string
	Curve, First, Last int
}

var crossoverLine = draw.LineStyle{Color: ink, Width: 0.7, Dashes: []vg.Length{2, 2}}

// positions spreads the settings over an axis from 0 to 1.
func (s Curves) positions() (at []float64, scale string) {
	const logSpan, inset = 8, 0.05
	at = slices.Clone(s.Numbers)
	switch n := len(at); {
	case n == 0 || at[0] == at[n-1]:
		at = nil
		for i := range s.Settings {
			at = append(at, float64(i))
		}
	case at[0] > 0 && at[n-1] >= logSpan*at[0]:
		for i := range at {
			at[i] = math.Log(at[i])
		}
		scale = "log scale"
	}
	if len(at) < 2 {
		return []float64{0.5}[:len(at)], scale
	}
	first, span := at[0], at[len(at)-1]-at[0]
	for i := range at {
		at[i] = inset + (1-2*inset)*(at[i]-first)/span
	}
	return at, scale
}

// settingAxis labels the ticks that have room for it.
func (s Curves) settingAxis(at []float64, scale string, room vg.Length) axis {
	const gap = 5
	x := axis{label: axisLabel(shorten(s.Key, labelText, room*0.8), scale), max: 1}
	free := vg.Length(math.Inf(-1))
	for i, position := range at {
		tick := plot.Tick{Value: position}
		label := shorten(s.Settings[i], labelText, max(room/vg.Length(len(at))-gap, 45))
		if middle, half := room*vg.Length(position), labelText.Width(label)/2; middle-half >= free {
			tick.Label, free = label, middle+half+gap
		}
		x.ticks = append(x.ticks, tick)
	}
	return x
}

func (s Curves) layout() (parts []block, remark string) {
	at, scale := s.positions()
	var values []float64
	var subjects []Subject
	for _, curve := range s.Curves {
		values, subjects = append(values, ends(curve.Values...)...), append(subjects, curve.Subject)
	}
	room := namesRoom(subjects)
	y := fittedAxis(s.Quantity, values)
	name, p := framed(s.settingAxis(at, scale, innerWidth-room-40), y)
	crossings := s.crossings(at, func(v float64) float64 { return p.Y.Norm(max(v, y.min)) })
	var names backdrop
	for i, reign := range s.Reigns {
		left, right := 0.0, 1.0
		if i > 0 {
			left = crossings[i-1].x
		}
		if i < len(crossings) {
			right = crossings[i].x
		}
		names.name(reign.Name, (left+right)/2, dataWidth(p, room))
	}
	p.Add(&names, plotter(func(c draw.Canvas, p *plot.Plot) {
		toX, toY := p.Transforms(&c)
		y.grid(c, toY)
		var named []lineEnd
		for _, curve := range s.Curves {
			if spots := curve.draw(c, at, toX, y.clamped(toY)); len(spots) > 0 {
				named = append(named, lineEnd{curve.Subject, spots[len(spots)-1]})
			}
		}
		nameLines(c, named)
		for _, crossing := range crossings {
			c.StrokeLine2(crossoverLine, toX(crossing.x), c.Min.Y, toX(crossing.x), c.Max.Y)
			ring(c, vg.Point{X: toX(crossing.x), Y: c.Y(crossing.y)})
		}
	}))
	var entries []entry
	if len(crossings) > 0 {
		entries = append(entries, entry{"crossover", ring})
	}
	if len(s.Reigns) > 0 {
		remark = "The winner is named above the plot."
	}
	height := plotHeight + 8*vg.Length(len(s.Curves))
	return []block{name, space(2 + names.height()), plotBlock(p, height, room), legend(entries)}, remark
}

func ring(c draw.Canvas, at vg.Point) {
	c.SetLineStyle(draw.LineStyle{Color: ink, Width: 1})
	c.Stroke(marker{corners: 24, radius: 6}.path(at))
}

// draw returns where its markers are.
func (v Curve) draw(c draw.Canvas, at []float64, toX, toY scale) []vg.Point {
	var stretches [][]vg.Point
	for i, e := range v.Values {
		if isGap(e.Value) {
			continue
		}
		if i == 0 || isGap(v.Values[i-1].Value) {
			stretches = append(stretches, nil)
		}
		spot, last := vg.Point{X: toX(at[i]), Y: toY(e.Value)}, len(stretches)-1
		stretches[last] = append(stretches[last], spot)
		errorBar(c, v.Pen.colour(), vg.Point{X: spot.X, Y: toY(e.Value - e.Margin)}, vg.Point{X: spot.X, Y: toY(e.Value + e.Margin)})
		v.Pen.mark(c, spot)
	}
	c.StrokeLines(v.Pen.line(), stretches...)
	return slices.Concat(stretches...)
}

// crossing is a place in the plot, in shares of its width and height.
type crossing struct{ x, y float64 }

// crossings finds where each winner's line, as drawn, meets that of the next. Lines with a gap,
// and those that tie, may not meet: the mark then goes halfway.
func (s Curves) crossings(at []float64, height func(float64) float64) (all []crossing) {
	for i := 1; i < len(s.Reigns); i++ {
		old, next := s.Reigns[i-1], s.Reigns[i]
		of := func(r Reign, setting int) float64 { return height(s.Curves[r.Curve].Values[setting].Value) }
		lead, loss := of(next, old.Last)-of(old, old.Last), of(old, next.First)-of(next, next.First)
		share, from, to := 0.5, of(old, old.Last), of(next, next.First)
		if lead >= 0 && loss > 0 {
			share, to = lead/(lead+loss), of(old, next.First)
		}
		if y := from + share*(to-from); isGap(y) {
			from, to = 0, 0
		}
		all = append(all, crossing{at[old.Last] + share*(at[next.First]-at[old.Last]), from + share*(to-from)})
	}
	return all
}

// Records implements [Body].
func (s Curves) Records() [][]any {
	records := [][]any{{"label", s.Key, s.column(), "margin"}}
	for _, curve := range s.Curves {
		for i, e := range curve.Values {
			if !isGap(e.Value) {
				records = append(records, []any{curve.Name, s.Settings[i], e.Value, e.Margin})
			}
		}
	}
	return records
}
