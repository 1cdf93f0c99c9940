package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Phase is a stretch of time to shade and name.
type Phase struct {
	Name                     string
	StartSeconds, EndSeconds float64
	// Recurring phases are ribbons above the plot, and are named once, in the legend.
	Recurring bool
}

const (
	maxNameLanes           = 4
	nameHeight   vg.Length = 11
	ribbonHeight vg.Length = 3.5
)

var (
	sequenceTint = rgb(0xEEF1F4)
	ribbonShades = []shade{rgb(0x34495E), rgb(0xC9A227), rgb(0x8FA8BF), rgb(0x94734F)}
)

// backdrop shades phases behind a plot and names them above it.
type backdrop struct {
	bands   []band
	names   []phaseName
	entries []entry
	// laneEnds holds how far each row of names is taken.
	laneEnds []vg.Length
	ribbons  int
}

type band struct {
	Phase
	tint shade
	// ribbon counts from one, and is zero for a band behind the data.
	ribbon int
}

type phaseName struct {
	text string
	// left is measured from the left of the data.
	left vg.Length
	lane int
}

// newBackdrop names the phases over a plot that is so wide. Where that is zero, the legend has them all.
func newBackdrop(phases []Phase, p *plot.Plot, room vg.Length) *backdrop {
	b := new(backdrop)
	if len(phases) < 2 {
		return b
	}
	sequence := slices.DeleteFunc(slices.Clone(phases), func(p Phase) bool { return p.Recurring })
	var names []string
	for _, phase := range phases {
		phase.EndSeconds = min(phase.EndSeconds, p.X.Max)
		switch {
		case phase.EndSeconds <= phase.StartSeconds, !phase.Recurring && len(sequence) == 1:
		case phase.Recurring || room == 0:
			i := slices.Index(names, phase.Name)
			if i < 0 {
				i, names = len(names), append(names, phase.Name)
				b.entries = append(b.entries, swatch(phase.Name+" phase", ribbonShades[i%len(ribbonShades)]))
			}
			ribbon := 1
			if phase.Recurring {
				ribbon = min(i, maxNameLanes-1) + 1
			}
			b.bands, b.ribbons = append(b.bands, band{phase, ribbonShades[i%len(ribbonShades)], ribbon}), max(b.ribbons, ribbon)
		default:
			b.bands = append(b.bands, band{phase, []shade{paper, sequenceTint}[slices.Index(sequence, phase)&1], 0})
			b.name(phase.Name, p.X.Norm((phase.StartSeconds+phase.EndSeconds)/2), room)
		}
	}
	return b
}

// name centres a name at a share of the width, in the lowest lane with room for it, if any has.
func (b *backdrop) name(text string, share float64, room vg.Length) {
	const gap = 6
	text = shorten(text, noteText, room/2)
	w := noteText.Width(text)
	left := max(0, min(room*vg.Length(share)-w/2, room-w))
	lane := slices.IndexFunc(b.laneEnds, func(end vg.Length) bool { return end+gap <= left })
	if lane < 0 {
		if len(b.laneEnds) == maxNameLanes {
			return
		}
		lane, b.laneEnds = len(b.laneEnds), append(b.laneEnds, 0)
	}
	b.laneEnds[lane] = left + w
	b.names = append(b.names, phaseName{text, left, lane})
}

// height is what it takes above the plot.
func (b *backdrop) height() vg.Length {
	return nameHeight*vg.Length(len(b.laneEnds)) + ribbonHeight*vg.Length(b.ribbons)
}

// Plot implements [plot.Plotter].
func (b *backdrop) Plot(c draw.Canvas, p *plot.Plot) {
	const narrowest = 2.5
	toX, _ := p.Transforms(&c)
	for _, band := range b.bands {
		start, bottom, top := toX(band.StartSeconds), c.Min.Y, c.Max.Y
		if band.ribbon > 0 {
			top += ribbonHeight * vg.Length(band.ribbon)
			bottom = top - ribbonHeight + 1
		}
		fill(c, band.tint, start, bottom, max(toX(band.EndSeconds), start+narrowest), top)
	}
	for _, n := range b.names {
		write(c, noteText, c.Min.X+n.left, c.Max.Y+1+ribbonHeight*vg.Length(b.ribbons)+nameHeight*(vg.Length(n.lane)+0.5), n.text)
	}
}
