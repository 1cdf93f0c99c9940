package sizing

import (
	"cmp"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// pages says how much of a file is in open pages, which parquet-java counts uncompressed.
type pages struct {
	// kinds has an entry for each length of page.
	kinds []pageKind
	// lineageBytes is what a row with an id adds to the first kind.
	lineageBytes float64
	// rows is the length of each column's pages.
	rows []float64
}

// pageKind is columns whose pages end at the same rows, and the plain size of their values.
type pageKind struct{ rows, rowBytes float64 }

// open is how many of a file's rows are in its last page. math.Mod takes twenty times as long.
func (k pageKind) open(count float64) float64 { return count - math.Floor(count/k.rows)*k.rows }

func pagesOf(values []rows.Column, sources []int, o parquetfile.Options) pages {
	mostRows, fullBytes := o.PageLimits()
	p := pages{kinds: []pageKind{{rows: float64(mostRows)}}, rows: slices.Repeat([]float64{float64(mostRows)}, len(values))}
	for i := range values {
		if sources[i] == plane.RowID || sources[i] == plane.UpdatedSeq {
			p.lineageBytes += 8
			continue
		}
		rowBytes := float64(parquetfile.PlainBytes(&values[i])) / float64(values[i].Len())
		kind := pageKind{rows: min(float64(mostRows), math.Ceil(float64(fullBytes)/rowBytes/100)*100)}
		at := slices.IndexFunc(p.kinds, func(k pageKind) bool { return k.rows == kind.rows })
		if at < 0 {
			at, p.kinds = len(p.kinds), append(p.kinds, kind)
		}
		p.kinds[at].rowBytes, p.rows[i] = p.kinds[at].rowBytes+rowBytes, kind.rows
	}
	return p
}

// OpenBytes is the most that the open pages of a file of up to so many rows can hold.
func (f *Format) OpenBytes(count float64) (bytes float64) {
	for _, k := range f.pages.kinds {
		bytes += min(count, k.rows) * k.rowBytes
	}
	return bytes + min(count, f.pages.kinds[0].rows)*f.pages.lineageBytes
}

// BufferedRows is the first multiple of a step at which parquet-java takes a file of rows like
// these to have reached a size. chunks is their own size. All columns are taken to compress alike.
func (f *Format) BufferedRows(shape *Shape, chunks Chunks, limitBytes, step float64) float64 {
	storedBytes, lineageBytes := chunks.Bytes/shape.Rows, f.pages.lineageBytes*shape.WithID
	plainBytes := lineageBytes
	for _, k := range f.pages.kinds {
		plainBytes += k.rowBytes
	}
	saved := 1 - storedBytes/cmp.Or(plainBytes, storedBytes)
	count := max(math.Floor((limitBytes-max(saved, 0)*f.OpenBytes(math.Inf(1)))/storedBytes/step), 1) * step
	for ; ; count += step {
		openBytes := f.pages.kinds[0].open(count) * lineageBytes
		for _, k := range f.pages.kinds {
			openBytes += k.open(count) * k.rowBytes
		}
		if count*storedBytes+saved*openBytes >= limitBytes {
			return count
		}
	}
}

// PageRows is the length of a column's pages.
func (f *Format) PageRows(column int) float64 { return f.pages.rows[column] }

// DictionaryShare is how much of a column's chunk in a row group of so many rows is its dictionary.
// parquet-java drops the dictionary of a series, whose values hardly repeat, and arrow-rs fills it.
func (f *Format) DictionaryShare(column int, groupRows float64) float64 {
	switch c := &f.columns[column]; {
	case c.series != nil && f.arrow:
		return min(arrowDictionaryBytes/c.plainBytes/groupRows, 1) / 2 // the other half is indexes into it
	case c.series != nil || c.chunkCurve == nil || len(c.dictionary.rows) < 2:
		return 0
	case f.arrow:
		// Its dictionary outgrows the sample.
		measured := c.dictionary.rows[len(c.dictionary.rows)-1]
		held := min(groupRows, max(measured, measured*arrowDictionaryBytes/c.raw.at(measured)))
		return min(c.dictionary.at(held)/c.stored.at(groupRows), 1)
	default:
		return min(c.dictionary.level(groupRows)/c.stored.at(groupRows), 1)
	}
}
