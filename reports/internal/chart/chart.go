// Package chart draws the figures of a report with gonum/plot, as SVG and PNG.
//
// It knows units but no metrics. Any data gives a figure, the same one every time, and figures
// may be drawn concurrently. Text must be free of control characters, which XML cannot hold.
package chart

import (
	"bytes"
	"image"
	"image/png"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/wabench/wabench/internal/text/prose"
)

const (
	// width is small beside the type, so that a figure is legible on a phone or a slide.
	width      vg.Length = 400
	margin     vg.Length = 10
	innerWidth           = width - 2*margin
	pngDPI               = 216
)

// Figure is a plot under its title.
type Figure struct {
	Title, Subtitle string
	Body            Body
}

// Body is [Lines], [Bars], [Boxes], [Scatter], [Curves] or [Map].
type Body interface {
	// layout returns the body's parts from top to bottom, and what the subtitle must add.
	layout() (parts []block, remark string)
	// Records holds what is drawn, under a header. A cell is a string or a float64, in the unit
	// of the data.
	Records() [][]any
}

// Subject is a system as every figure shows it.
type Subject struct {
	Name string
	Pen  Pen
	// Starred names get an asterisk, which the subtitle must explain.
	Starred bool
}

// IsStarred is for the types that embed a subject.
func (s Subject) IsStarred() bool { return s.Starred }

func (s Subject) shown(style text.Style, room vg.Length) string {
	if s.Starred {
		return shorten(s.Name, style, room-5) + "*"
	}
	return shorten(s.Name, style, room)
}

// Quantity describes the values on an axis.
type Quantity struct {
	// Unit is a metric's.
	Name, Unit string
}

// Estimate is a mean, and half the width of its error bar.
type Estimate struct{ Value, Margin float64 }

// block is a part of a figure that spans its width.
type block struct {
	height vg.Length
	draw   func(c draw.Canvas)
}

// Render draws the figure in both formats.
func (f Figure) Render() (svgData, pngData []byte, err error) {
	body, remark := f.Body.layout()
	blocks := append([]block{
		paragraph(f.Title, titleText),
		paragraph(f.Subtitle+" "+remark, noteText),
		space(6),
	}, body...)
	height := 2 * margin
	for _, b := range blocks {
		height += b.height
	}

	vector := vgsvg.New(width, height)
	vector.SetColor(paper)
	vector.Fill(draw.New(vector).Path())
	raster := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(pngDPI))
	for _, canvas := range []vg.CanvasSizer{vector, raster} {
		c := draw.Crop(draw.New(canvas), margin, -margin, margin, -margin)
		for _, b := range blocks {
			c.Min.Y = c.Max.Y - b.height
			b.draw(c)
			c.Max.Y = c.Min.Y
		}
	}

	var svgOut, pngOut bytes.Buffer
	if _, err := vector.WriteTo(&svgOut); err != nil {
		return nil, nil, err
	}
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&pngOut, paletted(raster.Image().(*image.RGBA))); err != nil {
		return nil, nil, err
	}
	// Without Liberation Sans a viewer would fall back on a serif font. These have its widths.
	const family = `style="font-family:Liberation Sans`
	svgData = bytes.ReplaceAll(svgOut.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif"))
	return svgData, pngOut.Bytes(), nil
}

func space(height vg.Length) block { return block{height, func(draw.Canvas) {}} }

func paragraph(s string, style text.Style) block {
	var lines []string
	for _, word := range prose.Words(s) {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) <= innerWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, shorten(word, style, innerWidth))
		}
	}
	leading := style.Font.Size * 1.3
	return block{leading * vg.Length(len(lines)), func(c draw.Canvas) {
		for i, line := range lines {
			write(c, style, c.Min.X, c.Max.Y-leading*(vg.Length(i)+0.5), line)
		}
	}}
}

// shorten cuts the middle out of text that is too wide, since labels tend to differ at an end.
func shorten(s string, style text.Style, limit vg.Length) string {
	const longest = 200
	runes := []rune(s)
	for keep := min(len(runes), longest); keep > 0 && style.Width(s) > limit; keep-- {
		s = string(runes[:keep/2]) + "…" + string(runes[len(runes)-(keep-1)/2:])
	}
	return s
}

// write draws one line that starts at x, with the middle of its digits at y.
func write(c draw.Canvas, style text.Style, x, y vg.Length, s string) {
	c.FillText(style, vg.Point{X: x, Y: y - style.Font.Size*0.45}, s)
}

func fill(c draw.Canvas, shade shade, x0, y0, x1, y1 vg.Length) {
	c.SetColor(shade)
	c.Fill(vg.Rectangle{Min: vg.Point{X: x0, Y: y0}, Max: vg.Point{X: x1, Y: y1}}.Path())
}

// entry is one item of a legend. Its symbol is drawn around a point.
type entry struct {
	name   string
	symbol func(c draw.Canvas, at vg.Point)
}

const symbolWidth vg.Length = 28

func swatch(name string, s shade) entry {
	return entry{name, func(c draw.Canvas, at vg.Point) { fill(c, s, at.X-3, at.Y-4, at.X+symbolWidth/2, at.Y+4) }}
}

// legend sets entries in columns, of which a long one takes several. gonum's own legend has a
// single column, and lies over the data.
func legend(entries []entry) block {
	const rowHeight, gap vg.Length = 14, 4
	needs := func(e entry) vg.Length { return symbolWidth + 2*gap + labelText.Width(e.name) }
	columns := 7
	for columns > 3 && slices.ContainsFunc(entries, func(e entry) bool { return needs(e) >= innerWidth/vg.Length(columns) }) {
		columns--
	}
	columnWidth := innerWidth / vg.Length(columns)
	var cells []int
	next := 0
	for i := range entries {
		entries[i].name = shorten(entries[i].name, labelText, innerWidth-symbolWidth-3*gap)
		span := 1 + int(needs(entries[i])/columnWidth)
		if next%columns+span > columns {
			next += columns - next%columns
		}
		cells, next = append(cells, next), next+span
	}
	rows := (next + columns - 1) / columns
	return block{gap + rowHeight*vg.Length(rows), func(c draw.Canvas) {
		for i, e := range entries {
			x := c.Min.X + columnWidth*vg.Length(cells[i]%columns)
			y := c.Max.Y - gap - rowHeight*(vg.Length(cells[i]/columns)+0.5)
			e.symbol(c, vg.Point{X: x + symbolWidth/2, Y: y})
			write(c, labelText, x+symbolWidth+gap, y, e.name)
		}
	}}
}

// plotter adapts a function to [plot.Plotter].
type plotter func(c draw.Canvas, p *plot.Plot)

func (f plotter) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

func newPlot(x, y axis) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	x.apply(&p.X)
	y.apply(&p.Y)
	return p
}

// framed sets a plot under the name of its y axis. The name reads better there, and on a log
// scale gonum makes room for a rotated label by squashing the plot.
func framed(x, y axis) (name block, p *plot.Plot) {
	name = paragraph(y.label, labelText)
	y.label = ""
	return name, newPlot(x, y)
}

// plotBlock leaves room on the right, for names or for a marker on the last value.
func plotBlock(p *plot.Plot, height, room vg.Length) block {
	return block{height, func(c draw.Canvas) { p.Draw(draw.Crop(c, 0, -room, 0, 0)) }}
}

const plotInset vg.Length = 3

// dataWidth is the width that a [plotBlock] has for its data.
func dataWidth(p *plot.Plot, room vg.Length) vg.Length {
	return p.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: innerWidth - room, Y: plotHeight}}}).Size().X
}

// errorBar joins two points, with a cap at each.
func errorBar(c draw.Canvas, s shade, from, to vg.Point) {
	const visible = 1.5
	style, limit := draw.LineStyle{Color: s, Width: 0.7}, vg.Point{X: 2.5}
	if from.Y == to.Y {
		limit = vg.Point{Y: 2.5}
	}
	if to.X-from.X+to.Y-from.Y >= visible {
		c.StrokeLines(style, []vg.Point{from, to}, []vg.Point{from.Sub(limit), from.Add(limit)}, []vg.Point{to.Sub(limit), to.Add(limit)})
	}
}

// column heads a quantity's values in the records.
func (q Quantity) column() string { return axisLabel(q.Name, q.Unit) }

func writeCentred(c draw.Canvas, style text.Style, at vg.Point, room vg.Length, s string) {
	s = shorten(s, style, room-2)
	write(c, style, at.X-style.Width(s)/2, at.Y, s)
}
