package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// lineEnd is where a line that is to be named ends.
type lineEnd struct {
	Subject
	at vg.Point
}

const (
	namePitch vg.Length = 11.5
	// nameInset is the room for a leader and a marker, between a plot and its names.
	nameInset vg.Length = 22
)

func endName(s Subject) string { return s.shown(labelText, innerWidth*0.27) }

// namesRoom is what the names of some lines need on the right of a plot.
func namesRoom(subjects []Subject) (room vg.Length) {
	for _, s := range subjects {
		room = max(room, labelText.Width(endName(s)))
	}
	return room + nameInset
}

// nameLines writes each name on the right of the plot, as near to the height of its line's end as the others allow.
func nameLines(c draw.Canvas, ends []lineEnd) {
	slices.SortStableFunc(ends, func(a, b lineEnd) int { return cmp.Compare(b.at.Y, a.at.Y) })
	heights := make([]vg.Length, len(ends))
	for i, e := range ends {
		heights[i] = e.at.Y
	}
	for i, y := range spreadOut(heights, c.Min.Y, c.Max.Y) {
		e, marker := ends[i], vg.Point{X: c.Max.X + nameInset - 7, Y: y}
		c.StrokeLines(draw.LineStyle{Color: e.Pen.colour(), Width: 0.4}, []vg.Point{e.at, {X: c.Max.X + 2, Y: e.at.Y}, marker.Sub(vg.Point{X: 4})})
		e.Pen.mark(c, marker)
		write(c, labelText, c.Max.X+nameInset, y, endName(e.Subject))
	}
}

// spreadOut moves descending heights apart, and keeps them above the bottom.
func spreadOut(heights []vg.Length, bottom, top vg.Length) []vg.Length {
	for i := range heights {
		heights[i] = min(heights[i], top)
		top = heights[i] - namePitch
	}
	for i := len(heights) - 1; i >= 0; i-- {
		heights[i] = max(heights[i], bottom)
		bottom = heights[i] + namePitch
	}
	return heights
}
