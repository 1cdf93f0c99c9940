package parquet

import (
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
)

// roller writes rows to as many Parquet files as they need, and describes each.
type roller struct {
	p      *Plane
	format plane.FileFormat
	out    formats.Output
	roll   plane.Roll
	// kindColumn is where the rows have their kind, or negative.
	kindColumn int
	done       []*formats.File
	last       *parquetfile.Footer

	file *formats.File // nil between files
	// untested counts its rows since the last test of its size.
	untested int64
	// encodedBytes is the size at that test.
	encodedBytes int64
	stored       *store.Writer
	writer       *parquetfile.Writer
	// stamper is nil unless the encoding is stamped.
	stamper *plane.Stamper
}

func (p *Plane) newRoller(format plane.FileFormat, out formats.Output) *roller {
	r := &roller{p: p, format: format, out: out, roll: p.Writer.Roll(out), kindColumn: -1}
	if out.Kind.HoldsRows() {
		r.kindColumn = slices.Index(p.Encoding.Sources, plane.RowKind)
	}
	return r
}

func (r *roller) writeAll(s stream) ([]*formats.File, error) {
	if r.out.Place == formats.InCatalog {
		return r.inline(s)
	}
	err := drain(s, r.write)
	if err == nil && r.out.KeepEmpty && r.file == nil && r.done == nil {
		err = r.start()
	}
	if err == nil && r.file != nil {
		err = r.finish()
	}
	if err != nil {
		if r.file != nil {
			r.stored.Discard()
		}
		return nil, err
	}
	return r.done, nil
}

func (r *roller) write(cols []rows.Column) error {
	if err := r.p.Ctx.Err(); err != nil {
		return err
	}
	stamped := cols
	for from, n := 0, cols[0].Len(); from < n; {
		if r.file == nil {
			if err := r.start(); err != nil {
				return err
			}
		}
		if r.stamper != nil && (from == 0 || r.file.Rows == 0) {
			stamped = r.stamper.Stamp(cols)
		}
		to := min(n, from+int(r.roll.EveryRows-r.untested))
		if err := r.writer.Write(stamped, from, to); err != nil {
			return err
		}
		r.file.Rows += int64(to - from)
		r.untested += int64(to - from)
		for ; r.kindColumn >= 0 && from < to; from++ {
			if cols[r.kindColumn].Ints[from] == plane.KindDelete {
				r.file.Tombstones++
			}
		}
		from = to
		if r.untested == r.roll.EveryRows {
			if err := r.test(); err != nil {
				return err
			}
		}
	}
	return nil
}

// test ends the open file if it is full.
func (r *roller) test() error {
	if r.untested = 0; r.file != nil && r.isFull() {
		return r.finish()
	}
	return nil
}

func (r *roller) isFull() bool {
	switch {
	case r.roll.Bytes == 0 || r.file.Rows > math.MaxInt32-r.roll.EveryRows:
		return true
	case r.roll.Buffered:
		return r.writer.BufferedBytes() >= r.roll.Bytes
	case r.roll.Arrow:
		seenBytes := r.encodedBytes
		r.encodedBytes = r.writer.ArrowBytes()
		return seenBytes >= r.roll.Bytes
	default:
		return r.writer.Reached(r.roll.Bytes)
	}
}

func (r *roller) start() (err error) {
	file, name := r.p.newFile(r.out)
	if r.stored, err = r.p.Store.Create(file.Path, plane.LedgerKind(file), r.p.Ledger, r.p.Work); err != nil {
		return err
	}
	if r.p.Encoding.IsStamped() {
		r.stamper = r.p.Encoding.NewStamper(name, file.Path, &r.p.stampedRows)
	}
	r.file, r.untested, r.encodedBytes = file, 0, 0
	r.writer, err = parquetfile.NewWriter(r.stored, r.format.Fields, r.format.Options)
	if err == nil && r.last != nil {
		r.writer.Expect(r.last)
	}
	return err
}

func (r *roller) finish() error {
	footer, err := r.writer.Close()
	if err != nil {
		return err
	}
	file := r.file
	r.file, r.last = nil, footer
	if err := r.stored.Close(); err != nil {
		return err
	}
	r.describe(file, footer)
	if r.done = append(r.done, file); r.out.BucketPerFile {
		r.out.Shard.Bucket++
	}
	var rawBytes int64
	for _, group := range footer.Groups {
		for _, chunk := range group.Chunks {
			rawBytes += chunk.RawBytes
		}
	}
	r.p.Wrote(file, rawBytes, r.out)
	return nil
}

// describe fills in what a manifest takes from a footer.
func (r *roller) describe(f *formats.File, footer *parquetfile.Footer) {
	f.SizeBytes = footer.SizeBytes
	if f.Kind != formats.Data && (f.Kind != formats.Changelog && f.Kind != formats.Log || !r.p.Encoding.HasRowKinds()) {
		for column := range r.format.Fields {
			f.Columns = append(f.Columns, columnStats(footer, column))
		}
	} else {
		for column := range r.p.Schema.Fields {
			partition := formats.Key(rows.Int.Key(int64(f.Shard.Partition)))
			stats := formats.ColumnStats{Min: partition, Max: partition}
			if stored := r.p.fileColumn(column); stored != notStored {
				stats = columnStats(footer, stored)
			}
			f.Columns = append(f.Columns, stats)
		}
		if column := slices.Index(r.p.Encoding.Sources, plane.Sequence); column >= 0 {
			stats := columnStats(footer, column)
			f.MinSeq, f.MaxSeq = rows.BigInt.Value(string(stats.Min)), rows.BigInt.Value(string(stats.Max))
		}
	}
	if f.Kind != formats.PositionDeletes {
		f.MinKey, f.MaxKey = f.Columns[rows.KeyColumn].Min, f.Columns[rows.KeyColumn].Max
	}
}

func columnStats(footer *parquetfile.Footer, column int) formats.ColumnStats {
	var stats formats.ColumnStats
	bounded := false
	for _, group := range footer.Groups {
		chunk := group.Chunks[column]
		stats.Nulls += chunk.Nulls
		stats.SizeBytes += chunk.SizeBytes
		if chunk.Nulls == group.Rows {
			continue
		}
		lower, upper := formats.Key(chunk.Min), formats.Key(chunk.Max)
		if bounded {
			lower, upper = min(lower, stats.Min), max(upper, stats.Max)
		}
		stats.Min, stats.Max, bounded = lower, upper, true
	}
	return stats
}
