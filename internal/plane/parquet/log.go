package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/rows"
)

// WriteRowLog stores the last change to each key in the encoding's own row format.
func (p *Plane) WriteRowLog(source formats.Source, out formats.Output) ([]*formats.File, error) {
	var c *changes
	var order []int32
	if source.Changes != nil {
		all, err := unwrap(source.Changes)
		if err != nil {
			return nil, err
		}
		c, order = all, all.latest()
	}
	for _, hit := range source.Hits {
		m, err := marksOf(hit)
		if err != nil || c != nil && c != m.changes {
			return nil, errors.Join(err, errors.New("a log takes changes, or the hits of one batch"))
		}
		c, order = m.changes, append(order, m.by...)
	}
	if len(order) == 0 {
		return nil, nil
	}
	f, name := p.newFile(out)
	written, deleted := rows.NewColumns(p.Encoding.Data.Fields), rows.Column{Type: p.Schema.Fields[rows.KeyColumn].Type}
	var scratch []int32
	c.take(&deleted, rows.KeyColumn, slices.DeleteFunc(slices.Clone(order), func(i int32) bool { return !c.isDelete(i) }), 0, &scratch)
	order = slices.DeleteFunc(order, c.isDelete)
	for i, column := range p.Encoding.Sources {
		c.take(&written[i], column, order, 0, &scratch)
	}
	data, err := p.Encoding.Log.Encode(name, p.Encoding.NewStamper(name, f.Path, &p.stampedRows).Stamp(written), &deleted)
	if err != nil {
		return nil, err
	}
	f.SizeBytes, f.Rows, f.Tombstones = int64(len(data)), int64(len(order)+deleted.Len()), int64(deleted.Len())
	if err := p.Store.Put(f.Path, data, plane.LedgerKind(f), p.Ledger, p.Work); err != nil {
		return nil, err
	}
	p.Wrote(f, f.SizeBytes, out)
	return []*formats.File{f}, nil
}

// logged is the rows of some logs, in the fields of the data files.
type logged struct {
	cols    []rows.Column
	deleted []bool
	// last gives each key's row.
	last *keyMap
}

func (p *Plane) readLogs(files []*formats.File) (*logged, error) {
	l, key := &logged{cols: rows.NewColumns(p.Encoding.Data.Fields)}, p.fileColumn(rows.KeyColumn)
	for _, f := range files {
		var err error
		if p.Encoding.Log == nil {
			err = p.readWhole(f, p.Encoding.Changelog.Fields, p.payer(f), func(cols []rows.Column) {
				appendAll(l.cols, cols)
				for _, kind := range cols[p.fileColumn(plane.RowKind)].Ints {
					l.deleted = append(l.deleted, kind == plane.KindDelete)
				}
			})
		} else {
			err = p.readLog(f, l)
		}
		if err != nil {
			return nil, err
		}
		if p.dry {
			p.Work.MergeRows += f.Rows
		}
	}
	p.Work.MergeRows += int64(len(l.deleted))
	l.last = newKeyMap(l.cols[key].Type, len(l.deleted))
	for i := range l.deleted {
		l.last.swap(&l.cols[key], i, int32(i))
	}
	return l, nil
}

func (p *Plane) readLog(f *formats.File, into *logged) error {
	if p.dry {
		p.ChargeLog(f.SizeBytes, f.Rows)
		return nil
	}
	data, err := p.Store.Get(f.Path)
	if err != nil {
		return err
	}
	key := p.fileColumn(rows.KeyColumn)
	deleted := rows.Column{Type: into.cols[key].Type}
	if err := p.Encoding.Log.Decode(data, into.cols, &deleted); err != nil {
		return fmt.Errorf("read %s: %w", f.Path, err)
	}
	// The stored metadata may no longer say how many rows it has.
	p.ChargeLog(f.SizeBytes, int64(into.cols[key].Len()-len(into.deleted)+deleted.Len()))
	into.deleted = append(into.deleted, make([]bool, into.cols[key].Len()-len(into.deleted))...)
	for i := range deleted.Len() {
		into.deleted = append(into.deleted, true)
		for c := range into.cols {
			if c == key {
				into.cols[c].AppendRange(&deleted, i, i+1)
			} else {
				into.cols[c].AppendNull()
			}
		}
	}
	return nil
}

// overlay streams a split with its logs laid over it: a row that they change is replaced in its
// place, and their other rows come last.
type overlay struct {
	*logged
	base stream // nil once it has ended
	// key is where base has the key, and fields where the logs have each column.
	key, logKey int
	fields      []int
	// shows says whether a row of the logs is given.
	shows func(i int) bool
	// used marks the rows of the logs that have had their turn, and rest is the next to look at.
	used []bool
	rest int
	out  []rows.Column
}

func (p *Plane) openOverlay(split formats.Split, sel selection) (stream, error) {
	l, err := p.readLogs(split.Logs)
	if err != nil {
		return nil, err
	}
	inner := sel
	if inner.probed = true; !slices.Contains(sel.columns, rows.KeyColumn) {
		inner.columns = append(slices.Clip(sel.columns), rows.KeyColumn)
	}
	split.Logs = nil
	o := &overlay{
		logged: l, base: p.openSplit(split, inner), key: slices.Index(inner.columns, rows.KeyColumn), logKey: p.fileColumn(rows.KeyColumn),
		used: make([]bool, len(l.deleted)), out: p.newColumns(sel.columns),
	}
	for _, column := range sel.columns {
		o.fields = append(o.fields, p.fileColumn(column))
	}
	matches := func(int) bool { return true }
	if sel.where != nil {
		values, test := &l.cols[p.fileColumn(sel.where.Column)], matcher(sel.where, p.Schema.Fields[sel.where.Column].Type)
		matches = func(i int) bool { return test(values, i) }
	}
	o.shows = func(i int) bool {
		return (!l.deleted[i] || sel.keepTombstones) && matches(i) && (sel.keys == nil || sel.keys.get(&l.cols[o.logKey], i) != absent)
	}
	return o, nil
}

func (o *overlay) next() ([]rows.Column, error) {
	for c := range o.out {
		o.out[c].Reset()
	}
	for o.base != nil && o.out[0].Len() == 0 {
		cols, err := o.base.next()
		if err != nil {
			return nil, err
		}
		if cols == nil {
			o.base.close()
			o.base = nil
			break
		}
		o.lay(cols)
	}
	for ; o.base == nil && o.rest < len(o.used) && o.out[0].Len() < chunkRows; o.rest++ {
		if !o.used[o.rest] && o.last.get(&o.cols[o.logKey], o.rest) == int32(o.rest) {
			o.give(o.rest)
		}
	}
	if o.out[0].Len() == 0 {
		return nil, nil
	}
	return o.out, nil
}

func (o *overlay) lay(cols []rows.Column) {
	for from, n := 0, cols[0].Len(); from < n; {
		to, logged := from, absent
		for ; to < n; to++ {
			if logged = o.last.get(&cols[o.key], to); logged != absent {
				break
			}
		}
		for c := range o.out {
			o.out[c].AppendRange(&cols[c], from, to)
		}
		if from = to + 1; logged != absent {
			o.give(int(logged))
		}
	}
}

func (o *overlay) give(i int) {
	if o.used[i] = true; o.shows(i) {
		for c, field := range o.fields {
			o.out[c].AppendRange(&o.cols[field], i, i+1)
		}
	}
}

func (o *overlay) close() {
	if o.base != nil {
		o.base.close()
	}
	recycle(o.out)
}
