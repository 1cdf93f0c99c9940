package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wabench/wabench/internal/stats/metrics"
)

// Map shows who wins at each pair of two settings.
type Map struct {
	Quantity
	// The keys are what was set: XKey to each of Xs, from the left, and YKey to each of Ys, from
	// the top.
	XKey, YKey string
	Xs, Ys     []string
	// Cells has a row for each of Ys.
	Cells [][]Cell
}

// Cell is the outcome at one pair of settings. It has no winner if nothing ran there, or nothing kept up.
type Cell struct {
	Winners []Subject
	Value   float64
}

const cellHeight vg.Length = 40

func (m Map) layout() (parts []block, remark string) {
	const gap, headHeight vg.Length = 5, 15
	var namesWidth vg.Length
	rowName := func(s string) string { return shorten(s, labelText, innerWidth/4) }
	for _, y := range m.Ys {
		namesWidth = max(namesWidth, labelText.Width(rowName(y))+gap)
	}
	cellWidth := (innerWidth - namesWidth) / vg.Length(max(1, len(m.Xs)))
	grid := block{headHeight + cellHeight*vg.Length(len(m.Ys)), func(c draw.Canvas) {
		middle := func(column int) vg.Length { return c.Min.X + namesWidth + cellWidth*(vg.Length(column)+0.5) }
		for i, x := range m.Xs {
			writeCentred(c, labelText, vg.Point{X: middle(i), Y: c.Max.Y - headHeight/2}, cellWidth, x)
		}
		for j, row := range m.Cells {
			y, name := c.Max.Y-headHeight-cellHeight*(vg.Length(j)+0.5), rowName(m.Ys[j])
			write(c, labelText, c.Min.X+namesWidth-gap-labelText.Width(name), y, name)
			for i, cell := range row {
				m.drawCell(c, cell, vg.Point{X: middle(i), Y: y}, cellWidth)
			}
		}
	}}
	var winners []Subject
	var entries []entry
	for _, cell := range slices.Concat(m.Cells...) {
		for _, s := range cell.Winners {
			if !slices.Contains(winners, s) {
				winners, entries = append(winners, s), append(entries, entry{s.Name, func(c draw.Canvas, at vg.Point) {
					fill(c, s.Pen.tint(), at.X-symbolWidth/2, at.Y-6, at.X+symbolWidth/2, at.Y+6)
					s.Pen.mark(c, at)
				}})
			}
		}
	}
	return []block{paragraph("Across: "+m.XKey+". Down: "+m.YKey+".", labelText), space(3), grid, legend(entries)}, ""
}

// drawCell writes what fits. The markers tell the winners apart in a narrow cell, and in grey.
func (m Map) drawCell(c draw.Canvas, cell Cell, at vg.Point, width vg.Length) {
	const markerPitch, lineHeight vg.Length = 10, 11.5
	background, name := paper, "tie"
	switch len(cell.Winners) {
	case 0:
		writeCentred(c, noteText, at, width, "no winner")
		return
	case 1:
		background, name = cell.Winners[0].Pen.tint(), cell.Winners[0].Name
	}
	box := around(at, width/2-1, cellHeight/2-1)
	fill(c, background, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
	c.SetLineStyle(gridLine)
	c.Stroke(box.Path())
	pitch := min(markerPitch, (width-4)/vg.Length(len(cell.Winners)))
	for i, s := range cell.Winners {
		s.Pen.mark(c, at.Add(vg.Point{X: pitch * (vg.Length(i) - vg.Length(len(cell.Winners)-1)/2), Y: lineHeight}))
	}
	figure := metrics.Format(cell.Value, m.Unit)
	small := sans(9, labelText.Font.Weight, ink)
	if small.Width(figure) > width-2 {
		figure = ""
	}
	if small.Width(name) <= 1.5*width {
		writeCentred(c, small, at, width, name)
	}
	writeCentred(c, small, at.Sub(vg.Point{Y: lineHeight}), width, figure)
}

// Records implements [Body].
func (m Map) Records() [][]any {
	records := [][]any{{m.XKey, m.YKey, "winner", "lowest " + m.column()}}
	for j, row := range m.Cells {
		for i, cell := range row {
			for _, s := range cell.Winners {
				records = append(records, []any{m.Xs[i], m.Ys[j], s.Name, cell.Value})
			}
		}
	}
	return records
}
