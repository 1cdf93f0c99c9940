package cohort

import (
	"math"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/sizing"
)

// roller writes pieces to as many files as they need, and describes each.
type roller struct {
	p      *Plane
	format *sizing.Format
	out    formats.Output
	done   []*formats.File
	// sameKey and copies are as in [sizing.Shape], for a log.
	sameKey, copies float64

	// sum is all pieces of the open file, but for their spread. The table has the list.
	sum piece
	// copying says that the writer keeps the order of the files that it reads. runs is then that of the open file.
	copying bool
	runs    runs
	// fraction is what rounding the closed files' rows has left over.
	fraction float64
}

// dataFile is a descriptor with its contents, made in one piece.
type dataFile struct {
	formats.File
	contents rowFile
}

func (r *roller) write(rows piece) { r.writeIn(rows, nil) }

// copy writes what is left of a whole file.
func (r *roller) copy(rows piece, order runs) {
	r.copying = r.p.keys.Ordered()
	r.writeIn(rows, order)
}

func (r *roller) writeIn(rows piece, order runs) {
	for rows.rows > 0 {
		room := math.Inf(1)
		if r.out.RollBytes > 0 {
			room = r.room(&rows)
		}
		if room >= rows.rows {
			if r.add(&rows, order); room == rows.rows {
				r.finish()
			}
			return
		}
		if room >= 0.5 {
			rows, order = r.addFirst(room, rows, order)
		}
		r.finish()
	}
}

// addFirst adds so many rows of a piece, or all if it cannot be cut, and returns the rest.
func (r *roller) addFirst(count float64, rows piece, order runs) (piece, runs) {
	if order != nil {
		first, later := order.cut(&rows, count)
		head, hasHead := first.of(rows, count)
		if rest, ok := later.of(rows, rows.rows-count); ok && hasHead {
			r.add(&head, first)
			return rest, later
		}
	}
	head, rest, ok := r.p.cut(rows, count)
	if !ok {
		head, rest = rows, piece{}
	}
	r.add(&head, order)
	return rest, order
}

func (r *roller) add(rows *piece, order runs) {
	if r.sum.rows == 0 {
		r.p.pieces, r.runs = r.p.pieces[:0], r.runs[:0]
	}
	if r.copying {
		r.runs = r.runs.then(rows, order)
	}
	r.p.pieces = append(r.p.pieces, *rows)
	r.sum.extend(rows)
}

// room is how many rows of a piece the open file takes before the writer sees that it is full.
func (r *roller) room(rows *piece) float64 {
	roll := r.p.Writer.Roll(r.out)
	limit, every := float64(roll.Bytes), float64(roll.EveryRows)
	if limit == 0 {
		return every - r.sum.rows
	}
	if roll.Arrow {
		return r.arrowRoom(rows, limit, every)
	}
	if r.format.Below(r.sum.rows+rows.rows, limit) {
		return math.Inf(1)
	}
	all := r.sum
	all.extend(rows)
	shape := r.p.shape(&all)
	size := r.format.Size(&shape)
	sizeBytes := float64(size.SizeBytes)
	if sizeBytes < limit && (!roll.Buffered || sizeBytes+r.format.OpenBytes(shape.Rows) < limit) {
		return math.Inf(1)
	}
	// Size is so nearly a multiple of the rows that a few corrections find the point.
	const corrections, nearEnough = 3, 0.002
	for i := 0; i < corrections && math.Abs(sizeBytes-limit) > nearEnough*limit; i++ {
		part := *rows
		part.rows = min(max(shape.Rows*limit/sizeBytes-r.sum.rows, negligibleRows), rows.rows)
		if part.unsorted == 0 {
			part.to = part.from + math.Ceil((part.to-part.from)*part.rows/rows.rows)
		}
		all = r.sum
		all.extend(&part)
		shape = r.p.shape(&all)
		shape.Rows = max(shape.Rows, 1)
		size = r.format.Size(&shape)
		sizeBytes = float64(size.SizeBytes)
	}
	full := shape.Rows * limit / sizeBytes
	if roll.Buffered {
		full = r.format.BufferedRows(&shape, size.Chunks, limit, every)
	}
	return math.Ceil(max(full, r.sum.rows-0.5, 1)/every)*every - r.sum.rows
}

// arrowRoom ends a file with the batch after the one that fills it.
func (r *roller) arrowRoom(rows *piece, limit, every float64) float64 {
	all := r.sum
	all.extend(rows)
	filling := math.Ceil(max(r.format.ArrowRows(r.p.shape(&all), limit)-r.sum.rows, 0)/every) * every
	if filling >= rows.rows {
		return math.Inf(1)
	}
	return min(filling+every, rows.rows)
}

func (r *roller) close() []*formats.File {
	if r.finish(); r.out.KeepEmpty && r.done == nil {
		r.store(piece{}, r.format.Size(&sizing.Shape{Rows: 1}))
	}
	return r.done
}

func (r *roller) finish() {
	if r.sum.rows == 0 {
		return
	}
	p := r.p
	rows := p.join(p.pieces)
	if len(p.pieces) > 1 {
		rows.overlapRows = overlapOf(p.pieces, &rows, r.format.PageRows(0))
	}
	count := math.Round(rows.rows + r.fraction)
	r.fraction += rows.rows - count
	r.sum.rows = 0
	if rows.rows = count; count < 1 {
		return
	}
	shape := p.shape(&rows)
	shape.SameKey, shape.Copies = r.sameKey, r.copies
	r.store(rows, r.format.Size(&shape))
}

func (r *roller) store(rows piece, size sizing.File) {
	p := r.p
	d := &dataFile{contents: rowFile{piece: rows, File: r.format.Close(size, int64(rows.rows)), format: r.format, place: r.out.Place}}
	if rows.unsorted == 0 && rows.shuffled == 0 {
		d.contents.runs = r.runs.kept()
	}
	f := &d.File
	p.Identify(f, r.out)
	f.Contents, f.Rows, f.SizeBytes = &d.contents, int64(rows.rows), d.contents.SizeBytes
	f.MinKey, f.MaxKey = p.keys.Bounds(rows.from, max(rows.to-1, 0))
	if f.Kind != formats.EqualityDeletes && p.Millis == 0 {
		f.MinSeq, f.MaxSeq = rows.minSeq, rows.maxSeq
	}
	if f.Kind == formats.Data && r.out.KeepTombstones {
		f.Tombstones = int64(rows.rows*(1-rows.spread.Rows()/rows.spread.Keys()) + p.rng.Float64())
	}
	if r.done = append(r.done, f); r.out.BucketPerFile {
		r.out.Shard.Bucket++
	}
	p.count(f, int64(d.contents.RawBytes), r.out)
}
