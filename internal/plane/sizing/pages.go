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
}

// pageKind is columns whose pages end at the same rows, and the plain size of their values.
type pageKind struct{ rows, rowBytes float64 }

// open is how many of a file's rows are in its last page. math.Mod takes twenty times as long.
func (k pageKind) open(count float64) float64 { return count - math.Floor(count/k.rows)*k.rows }

func pagesOf(values []rows.Column, sources []int, o parquetfile.Options) pages {
	mostRows, fullBytes := o.PageLimits()
	p := pages{kinds: []pageKind{{rows: float64(mostRows)}}}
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
		p.kinds[at].rowBytes += rowBytes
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
