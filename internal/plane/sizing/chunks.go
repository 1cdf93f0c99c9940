package sizing

import (
	"slices"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// measuredCounts lists the lengths of the files to measure, given so many rows. A row costs more or less
// after the first page than in it, so the end of that page is among them. The last two are whole
// pages apart where the rows allow it, since a curve goes on at their slope.
func measuredCounts(available, pageRows int) (counts []int) {
	for count := 1; count < min(available, pageRows); count *= 2 {
		counts = append(counts, count)
	}
	if available < 2*pageRows {
		return slices.Compact(append(counts, min(available, pageRows), available))
	}
	counts = append(counts, pageRows, pageRows+pageRows/2)
	for count := 2 * pageRows; count+pageRows <= available; count *= 2 {
		counts = append(counts, count)
	}
	return slices.Compact(append(counts, available-available%pageRows))
}

// measureChunks writes ever more of some rows, and gives each column's size. With repeats, further
// pages cost what all these rows did, and not what the last of them added.
func measureChunks(fields []rows.Field, values []rows.Column, o parquetfile.Options, repeats bool) []chunkCurve {
	curves, n := make([]chunkCurve, len(values)), 0
	pageRows, _ := o.PageLimits()
	for _, count := range measuredCounts(values[0].Len(), pageRows) {
		for i, chunk := range write(fields, values, count, o).Groups[0].Chunks {
			curves[i].stored.add(count, chunk.SizeBytes)
			curves[i].raw.add(count, chunk.RawBytes)
			curves[i].dictionary.add(count, chunk.DictionaryBytes)
		}
		n = count
	}
	for i := 0; i < len(curves) && repeats; i++ {
		for _, c := range []*curve{&curves[i].stored, &curves[i].raw} {
			c.add(2*n, 2*int64(c.at(float64(n))))
		}
	}
	if o.Arrow {
		o.Arrow = false
		for i, java := range measureChunks(fields, values, o, repeats) {
			curves[i].outgrowDictionary(java)
		}
	}
	return curves
}
