package cohort

import (
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/storage/rows"
)

// overlapOf works out [piece.overlapRows] for pieces that follow each other in a file. Each has a page
// that admits a key, if its own bounds do.
func overlapOf(pieces []piece, file *piece, pageRows float64) float32 {
	var admitted float64
	for i := range pieces {
		p := &pieces[i]
		admitted += (min(p.rows, pageRows) + float64(p.overlapRows)) * (p.to - p.from) / max(file.to-file.from, 1)
	}
	return float32(max(admitted-min(file.rows, pageRows), 0))
}

// About so many bytes say where a page is, and what its bounds are.
const offsetEntryBytes, boundsEntryBytes = 12, 24

// chargeMatching opens a file, and reads some columns of the row groups and pages that a predicate leaves.
func (p *Plane) chargeMatching(f *formats.File, file *rowFile, columns []int, where *rows.Between) {
	groups := p.groupsMatching(f, where)
	r := p.chunkReading(file, p.chunks(file, columns), ranges(columns), groups)
	if where != nil && groups > 0 && p.Reader.SkipsPages && file.place == formats.InStore && p.Encoding.FileColumn(where.Column) >= 0 {
		tested := p.Encoding.FileColumn(where.Column)
		groupRows, pageRows := file.rows/float64(file.Groups), file.format.PageRows(tested)
		if selected := p.rowsMatching(file, where, pageRows); selected < groupRows*float64(groups) {
			r = p.pageReading(file, columns, pageRows, selected, groups)
		}
		pages := groups * int64(math.Ceil(groupRows/pageRows))
		r.requests += plane.IndexRequests * groups
		r.bytes += pages * (boundsEntryBytes + offsetEntryBytes*int64(columns[len(columns)-1]-columns[0]+1))
	}
	p.pay(file, r)
}

// rowsMatching counts the rows of the pages whose bounds admit a predicate. As with row groups, only keys
// and clustered columns are taken to be in any order.
func (t *Table) rowsMatching(file *rowFile, where *rows.Between, pageRows float64) (count float64) {
	if file.rows <= pageRows {
		return file.rows
	}
	if s := file.stretch; s != nil && s.SortsWithin && slices.Contains(s.Columns, where.Column) {
		for row := 0.0; row < file.rows; row += pageRows {
			end, step := min(row+pageRows, file.rows), (s.to-s.from)/file.rows
			if lowest, highest, _ := s.Bounds(where.Column, s.from+row*step, s.from+end*step); plane.Overlaps(where, lowest, highest) {
				count += end - row
			}
		}
		return count
	}
	if where.Column != rows.KeyColumn || file.unsorted > 0 || file.shuffled > 0 {
		return file.rows
	}
	pageOf := func(key string) float64 {
		share := min(max((t.keys.Place(key)-file.from)/(file.to-file.from), 0), 1)
		return math.Floor(min(share*file.rows, file.rows-1) / pageRows)
	}
	return min((pageOf(where.Max)+1)*pageRows, file.rows) - pageOf(where.Min)*pageRows + float64(file.overlapRows)
}

// pageReading is the work of reading so many rows of some row groups, in pages of the predicate's column.
func (p *Plane) pageReading(file *rowFile, columns []int, pageRows, selected float64, groups int64) reading {
	r := p.chunkReading(file, sizing.Chunks{}, 0, 0)
	groupRows, shape := file.rows/float64(file.Groups), p.shape(&file.piece)
	// Each run of sorted keys has its pages in another place.
	places := 1 + int64(math.Round(min(float64(file.overlapRows)/pageRows, (groupRows-selected)/pageRows)))
	var requests int64
	for _, column := range columns {
		held := selected
		if own := file.format.PageRows(column); own != pageRows {
			held += own // its pages end elsewhere
		}
		dictionary := file.format.DictionaryShare(column, groupRows)
		share := min(dictionary*float64(groups)/float64(file.Groups)+(1-dictionary)*held/file.rows, float64(groups)/float64(file.Groups))
		chunks := file.format.Column(&shape, column)
		r.bytes, r.rawBytes = r.bytes+int64(share*chunks.Bytes), r.rawBytes+int64(share*chunks.RawBytes)
		r.values += int64(min(held, groupRows*float64(groups)))
		// A dictionary comes with the first page, and by itself with any other.
		if requests += max(places, 1); dictionary > 0 && 2*selected < groupRows {
			requests++
		}
	}
	r.requests, r.async = r.requests+requests*groups, p.Reader.AsyncGets(requests)*groups
	return r
}
