package parquet

import (
	"cmp"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/rows"
)

// WriteKindLog stores changes in the format of the data files, by key and then in arrival order,
// each with its kind. With EmitUpdateBefore, the kinds say what really happened to the row.
func (p *Plane) WriteKindLog(source formats.Source, out formats.Output) ([]*formats.File, error) {
	r := p.newRoller(*p.Encoding.Changelog, out)
	if source.Changes == nil {
		var logs []*formats.File
		for _, split := range source.Splits {
			logs = append(logs, split.Logs...)
		}
		l, err := p.readLogs(logs)
		if err != nil {
			return nil, err
		}
		return r.writeAll(&gathered{from: l.cols, order: indexes(len(l.deleted)), out: p.newColumns(p.Encoding.Sources)})
	}
	c, err := unwrap(source.Changes)
	if err != nil {
		return nil, err
	}
	old, err := p.oldRows(source.Hits, c)
	if err != nil {
		return nil, err
	}
	cols, order := c.columns(), indexes(len(c.at))
	keys := &cols[rows.KeyColumn]
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(rows.CompareKeys(keys, int(a), keys, int(b)), cmp.Compare(a, b)) })
	p.Work.MergeRows += c.Len()

	all := rows.NewColumns(p.Encoding.Data.Fields)
	add := func(v version, kind int64, change int32) {
		for i, column := range p.Encoding.Sources {
			switch column {
			case plane.Sequence:
				all[i].AppendInt(out.FirstSeq + c.sequence(change))
			case plane.RowKind:
				all[i].AppendInt(kind)
			default:
				all[i].AppendRange(&v.cols[tableColumn(column)], v.row, v.row+1)
			}
		}
	}
	for len(order) > 0 {
		n := 1
		for n < len(order) && rows.CompareKeys(keys, int(order[0]), keys, int(order[n])) == 0 {
			n++
		}
		before := old[order[n-1]] // hits name the last change to a key
		for _, change := range order[:n] {
			after, deletes := version{cols, int(change)}, c.isDelete(change)
			switch {
			case !out.EmitUpdateBefore:
				add(after, rowKinds[c.batch.Op(int(c.at[change]))], change)
			case before.cols == nil && !deletes:
				add(after, plane.KindInsert, change)
			case before.cols != nil && deletes:
				add(before, plane.KindDelete, change)
			case before.cols != nil:
				add(before, plane.KindBefore, change)
				add(after, plane.KindUpdate, change)
			}
			if before = after; deletes {
				before = version{}
			}
		}
		order = order[n:]
	}
	return r.writeAll(&gathered{from: all, order: indexes(all[0].Len()), out: p.newColumns(p.Encoding.Sources)})
}

// oldRows gives, by change, the row that it hit. The probe has paid for them.
func (p *Plane) oldRows(hits []formats.Hit, c *changes) ([]version, error) {
	old := make([]version, len(c.at))
	return old, p.unpaid(func() error {
		for _, hit := range hits {
			m, err := marksOf(hit)
			if err == nil && m.old == nil {
				m.old, err = p.rowsAt(hit.File, m.positions, p.Schema.All())
			}
			if err != nil {
				return err
			}
			for i, change := range m.by {
				old[change] = version{m.old, i}
			}
		}
		return nil
	})
}
