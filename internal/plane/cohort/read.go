package cohort

import (
	"context"
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// readingOf is the work of reading all of a Parquet file.
func readingOf(file *sizing.File, positions int64) reading {
	return reading{1, plane.FooterRequests + file.Groups, plane.TailBytes + file.FooterBytes + int64(file.Bytes), int64(file.RawBytes), int64(file.Values), positions, 0}
}

// chargeCopying reads all of a file. keyed says that each row's key is then compared.
func (p *Plane) chargeCopying(file *rowFile, keyed bool) { p.chargeCopyingPart(file, 1, keyed) }

// chargeCopyingPart reads a share of its row groups.
func (p *Plane) chargeCopyingPart(file *rowFile, share float64, keyed bool) {
	part := file.File
	part.Bytes, part.RawBytes, part.Values = share*part.Bytes, share*part.RawBytes, share*part.Values
	part.Groups = max(int64(share*float64(part.Groups)+0.5), 1)
	if p.pay(file, readingOf(&part, 0)); keyed {
		p.Work.MergeRows += int64(share * file.rows)
	}
}

// pay charges for some reading of a file, as its place has it.
func (p *Plane) pay(file *rowFile, r reading) {
	switch {
	case file.paidBy == p.number:
		return
	case file.place == formats.OnServer:
		r.requests, r.async = 0, 0
	case file.place == formats.InCatalog:
		sizeBytes := p.Encoding.InlineBytes(formats.Data, int64(file.rows))
		r = reading{bytes: sizeBytes, rawBytes: sizeBytes}
	}
	r.charge(p.Work)
}

func (p *Plane) chargeFooter(file *rowFile) { p.chargeChunks(file, sizing.Chunks{}, 0, 0) }

func (p *Plane) chargeLocating(file *rowFile) {
	if file.located.Bytes == 0 {
		file.located = p.chunks(file, p.locating)
	}
	p.chargeChunks(file, file.located, ranges(p.locating), file.Groups)
	p.Work.MergeRows += int64(file.rows)
}

// chunks sizes some of a file's own columns.
func (t *Table) chunks(file *rowFile, columns []int) (sum sizing.Chunks) {
	if file.rows == 0 || len(columns) == len(file.format.Sources()) {
		return file.Chunks
	}
	shape := t.shape(&file.piece)
	if logged := float64(file.repeats); logged > shape.Rows {
		shape.Rows, shape.SameKey, shape.Copies = logged, 1-shape.Rows/logged, float64(file.copies)/logged
	}
	for _, column := range columns {
		sum.Add(file.format.Column(&shape, column))
	}
	return sum
}

// ranges counts the requests for some columns of a row group: neighbours are fetched together.
func ranges(columns []int) (n int64) {
	for i, column := range columns {
		if i == 0 || columns[i-1] != column-1 {
			n++
		}
	}
	return n
}

// chargeChunks opens a file and reads some columns of some of its row groups.
func (p *Plane) chargeChunks(file *rowFile, chunks sizing.Chunks, requests, groups int64) {
	p.pay(file, p.chunkReading(file, chunks, requests, groups))
}

func (p *Plane) chunkReading(file *rowFile, chunks sizing.Chunks, requests, groups int64) reading {
	share := float64(groups) / float64(file.Groups)
	return reading{
		files: 1, requests: plane.FooterRequests + requests*groups, async: p.Reader.AsyncGets(requests) * groups,
		bytes: plane.TailBytes + file.FooterBytes + int64(chunks.Bytes*share), rawBytes: int64(chunks.RawBytes * share),
		values: int64(chunks.Values * share),
	}
}

// maySplit describes the piece that has just loaded a split's deletes, and goes on to read its file.
func (p *Plane) maySplit(split *formats.Split, where *rows.Between) {
	if !plane.IsOneFile(split) {
		return
	}
	f := split.Runs[0][0]
	if file, ok := f.Contents.(*rowFile); ok && file.Groups > 1 {
		opening := *p.Work
		reading{files: 1, requests: plane.FooterRequests, bytes: plane.TailBytes + file.FooterBytes}.charge(&opening)
		p.Ledger.MaySplit(p.Work, ledger.Splittable{SizeBytes: f.SizeBytes, Groups: file.Groups, ReadGroups: p.groupsMatching(f, where), Opening: opening})
	}
}

// Estimate charges a task for a query on planned splits.
func (t *Table) Estimate(ctx context.Context, task *ledger.Task, plan []formats.Split, q rows.Query) error {
	p := t.start(ctx, task)
	wanted := q.Columns
	if q.Where != nil {
		wanted = append(slices.Clip(wanted), q.Where.Column)
	}
	plain, probed := t.Encoding.FileColumns(wanted), t.Encoding.FileColumns(append(slices.Clip(wanted), rows.KeyColumn))
	if rule := t.Schema.Merge; rule != nil && !t.Encoding.RowsAreMerged && !t.Encoding.MergedAboveL0 {
		wanted = rule.WithOrdering(wanted)
	}
	merged := t.Encoding.FileColumns(append(slices.Clip(wanted), plane.KeyCopy, plane.Sequence, plane.RowKind))
	for i := range plan {
		split := &plan[i]
		p.NextPiece(ledger.Scan)
		p.chargeDeletes(split, q.Where)
		p.maySplit(split, q.Where)
		p.chargeLogs(split.Logs)
		columns, keyed, where := plain, false, q.Where
		switch {
		case split.Merge:
			if columns, keyed = merged, len(split.Runs) > 1 || len(split.Logs) > 0; where != nil && !plane.CanFilterEarly(*split, where) {
				where = nil
			}
		case len(p.applying)+len(split.Logs) > 0:
			columns, keyed = probed, true
		}
		for _, run := range split.Runs {
			for _, f := range run {
				file, err := rowsOf(f)
				if err != nil {
					return err
				}
				p.chargeMatching(f, file, columns, where)
				// Rows that fail a predicate never reach a merge or a hash probe.
				if keyed && where == nil {
					p.Work.MergeRows += f.Rows
				}
			}
		}
	}
	return ctx.Err()
}

// groupsMatching counts the row groups whose statistics admit a predicate. Only keys and clustered
// columns are taken to be in any order.
func (t *Table) groupsMatching(f *formats.File, where *rows.Between) (groups int64) {
	file := f.Contents.(*rowFile)
	if where == nil {
		return file.Groups
	}
	// A plan keeps such a file for its logs, or for want of statistics.
	if t.Encoding.Log != nil && (f.Rows == 0 || !plane.MayMatch(f, where, t.Bounds)) {
		return 0
	}
	if s := file.stretch; s != nil && s.SortsWithin && slices.Contains(s.Columns, where.Column) {
		step := (s.to - s.from) / float64(file.Groups)
		for i := range file.Groups {
			if lowest, highest, _ := s.Bounds(where.Column, s.from+float64(i)*step, s.from+float64(i+1)*step); plane.Overlaps(where, lowest, highest) {
				groups++
			}
		}
		return groups
	}
	if file.Groups == 1 || where.Column != rows.KeyColumn || file.unsorted > 0 || file.shuffled > 0 {
		return file.Groups
	}
	group := func(key string) int64 {
		share := (t.keys.Place(key) - file.from) / (file.to - file.from)
		return min(int64(math.Max(share, 0)*float64(file.Groups)), file.Groups-1)
	}
	return group(where.Max) - group(where.Min) + 1
}
