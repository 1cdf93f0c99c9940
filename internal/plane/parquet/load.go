package parquet

import (
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// collect reads a stream of some columns into memory.
func (p *Plane) collect(s stream, columns []int) ([]rows.Column, error) {
	all := p.newColumns(columns)
	return all, drain(s, func(cols []rows.Column) error {
		appendAll(all, cols)
		return nil
	})
}

// Read implements [plane.RowWork].
func (p *Plane) Read(splits []formats.Split) (formats.Changes, error) {
	n, columns := len(p.Schema.Fields), append(p.Schema.All(), plane.Sequence, plane.RowKind)
	cols, err := p.collect(&concat{n: len(splits), open: func(i int) (stream, error) {
		return p.openSplit(splits[i], selection{columns: columns, keepTombstones: true}), nil
	}}, columns)
	if err != nil {
		return nil, err
	}
	c := &changes{schema: p.Schema, batch: rows.Changes{Rows: rows.Columns(cols[:n]), Ops: []rows.Op{}}, at: indexes(cols[0].Len()), isFolded: true}
	for _, kind := range cols[n+1].Ints {
		c.batch.Ops = append(c.batch.Ops, rows.Op(slices.Index(rowKinds[:], kind)))
	}
	for _, split := range splits {
		for _, f := range append(slices.Concat(split.Runs...), split.Logs...) {
			p.paid[f.ID] = true
		}
		// Logs number their rows for themselves.
		if len(split.Logs) == 0 {
			c.sequences = cols[n].Ints
		}
	}
	return c, nil
}

// payer is the work that reading a file is charged to.
func (p *Plane) payer(f *formats.File) *ledger.Work {
	if p.paid[f.ID] {
		return new(ledger.Work)
	}
	return p.Work
}

// openResolved streams those of some changes that lie within the key ranges of some files, in key
// order and with the sequence numbers that they had there.
func (p *Plane) openResolved(c *changes, files []*formats.File, columns []int) stream {
	keys := c.keys()
	return p.streamChanges(c, slices.DeleteFunc(c.latest(), func(i int32) bool {
		key := formats.Key(keys.Key(int(i)))
		return !slices.ContainsFunc(files, func(f *formats.File) bool { return f.MinKey <= key && key <= f.MaxKey })
	}), columns)
}
