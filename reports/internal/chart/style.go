package chart

import (
	"image/color"
	"math"
	"slices"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

type shade = color.NRGBA

func rgb(hex uint32) shade {
	return shade{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

var (
	paper = rgb(0xFFFFFF)
	ink   = rgb(0x1F2328)
	faint = rgb(0x59636E)

	axisLine = draw.LineStyle{Color: faint, Width: 0.5}
	gridLine = draw.LineStyle{Color: rgb(0xD8DDE2), Width: 0.4}

	titleText = sans(12.5, xfont.WeightBold, ink)
	labelText = sans(10, xfont.WeightNormal, ink)
	boldText  = sans(10, xfont.WeightBold, ink)
	noteText  = sans(9.5, xfont.WeightNormal, faint)
)

func sans(size vg.Length, weight xfont.Weight, s shade) text.Style {
	return text.Style{
		Color:   s,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// lineColours are Okabe and Ito's, less the yellow, and then some of Paul Tol's muted set. No
// fourteen colours are distinct to every eye, so dashes and markers differ too.
var lineColours = []uint32{
	0x0072B2, 0x56B4E9, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x000000,
	0x882255, 0x999933, 0x332288, 0x44AA99, 0x888888, 0xAA4499, 0x117733,
}

var lineDashes = [][]vg.Length{nil, {5, 2}, {9, 2.5}, {1.5, 1.5}, {6, 2, 1.5, 2}}

// marker is a regular polygon.
type marker struct {
	corners int
	// turn is the angle of the first corner, in degrees.
	turn   float64
	radius vg.Length
}

// markers are a circle, a square, a triangle, a diamond and three more triangles. They are
// hollow for the first seven lines, so that one shows through another.
var markers = []marker{
	{16, 0, 2.9}, {4, 45, 3.5}, {3, 90, 3.9}, {4, 0, 3.9}, {3, 270, 3.9}, {3, 0, 3.9}, {3, 180, 3.9},
}

// Pen is the look of one system.
type Pen struct {
	// Colour, Dashes and Marker count from zero, and wrap round at [Colours], [Dashes] and [Markers].
	Colour, Dashes, Marker int
}

// How many there are of each.
var (
	Colours = len(lineColours)
	Dashes  = len(lineDashes)
	Markers = 2 * len(markers)
)

// Contrast is a colour that stands apart from the pen's: black, or grey beside that.
func (p Pen) Contrast() int {
	if p.colour() == rgb(0) {
		return slices.Index(lineColours, 0x888888)
	}
	return slices.Index(lineColours, 0)
}

func (p Pen) colour() shade { return rgb(lineColours[p.Colour%Colours]) }

// tint is the colour, thinned to lie under text or lines.
func (p Pen) tint() shade { return blend(paper, p.colour(), 0.25) }

func blend(from, to shade, share float64) shade {
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + share*(float64(b)-float64(a)))) }
	return shade{R: mix(from.R, to.R), G: mix(from.G, to.G), B: mix(from.B, to.B), A: 255}
}

func (p Pen) line() draw.LineStyle {
	return draw.LineStyle{Color: p.colour(), Width: 1.2, Dashes: lineDashes[p.Dashes%Dashes]}
}

func (m marker) path(at vg.Point) vg.Path {
	var path vg.Path
	for i := range m.corners {
		sin, cos := math.Sincos((m.turn/360 + float64(i)/float64(m.corners)) * 2 * math.Pi)
		corner := at.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(m.radius))
		if i == 0 {
			path.Move(corner)
		} else {
			path.Line(corner)
		}
	}
	path.Close()
	return path
}

func (p Pen) mark(c draw.Canvas, at vg.Point) {
	path := markers[p.Marker%len(markers)].path(at)
	c.SetLineStyle(draw.LineStyle{Color: p.colour(), Width: 1})
	if p.Marker%Markers >= len(markers) {
		c.Fill(path)
	} else {
		c.Stroke(path)
	}
}
