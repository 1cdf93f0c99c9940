package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/stats/series"
)

// Boxes plots distributions, one to a row.
type Boxes struct {
	Quantity
	Boxes []Box
}

// Box is one distribution, of at least one sample.
type Box struct {
	Subject
	Samples []float64
}

// summary has the lowest sample, the quartiles, the 95th percentile and the highest.
func (b Box) summary() (s [6]float64) {
	sorted := slices.Sorted(slices.Values(b.Samples))
	for i, p := range []float64{0, 0.25, 0.5, 0.75, 0.95, 1} {
		s[i] = series.Quantile(p, sorted)
	}
	return s
}

func (b Boxes) layout() (parts []block, remark string) {
	var subjects []Subject
	var summaries [][6]float64
	var all []float64
	for _, box := range b.Boxes {
		s := box.summary()
		subjects, summaries, all = append(subjects, box.Subject), append(summaries, s), append(all, s[:]...)
	}
	namesWidth := widestName(subjects, func(s Subject) Subject { return s })
	body := rows(subjects, namesWidth, fittedAxis(b.Quantity, all), func(c draw.Canvas, i int, toX scale, y vg.Length) {
		const half = barPitch / 3
		s, pen := summaries[i], subjects[i].Pen
		outline := draw.LineStyle{Color: pen.colour(), Width: 1}
		c.StrokeLine2(outline, toX(s[0]), y, toX(s[5]), y)
		c.StrokeLine2(outline, toX(s[4]), y-half/2, toX(s[4]), y+half/2)
		fill(c, pen.tint(), toX(s[1]), y-half, toX(s[3]), y+half)
		c.SetLineStyle(outline)
		c.Stroke(vg.Rectangle{Min: vg.Point{X: toX(s[1]), Y: y - half}, Max: vg.Point{X: toX(s[3]), Y: y + half}}.Path())
		c.StrokeLine2(draw.LineStyle{Color: ink, Width: 1.4}, toX(s[2]), y-half, toX(s[2]), y+half)
		write(c, labelText, c.Max.X+rowGap, y, metrics.Format(s[2], b.Unit))
	})
	return []block{body, space(4), paragraph("A box holds the middle half. Its bar, and the figure, is the median. "+
		"The line spans all, with a tick at the 95th percentile.", noteText)}, ""
}

// Records implements [Body].
func (b Boxes) Records() [][]any {
	header := []any{"label", "samples"}
	for _, name := range []string{"min", "p25", "p50", "p75", "p95", "max"} {
		header = append(header, axisLabel(name, b.Unit))
	}
	records := [][]any{header}
	for _, box := range b.Boxes {
		record := []any{box.Name, float64(len(box.Samples))}
		for _, v := range box.summary() {
			record = append(record, v)
		}
		records = append(records, record)
	}
	return records
}
