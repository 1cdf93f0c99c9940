package parquet

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// changeType stands for the last column of a changelog file.
const changeType = plane.FileName - 1

// Its values.
const (
	inserted  = "insert"
	preimage  = "update_preimage"
	postimage = "update_postimage"
	removed   = "delete"
)

// typed adds the changelog's last column to a stream.
type typed struct {
	stream
	// typeOf is called for each row in turn, with its number in the stream.
	typeOf func(row int) string
	row    int
	types  rows.Column
}

func (t *typed) next() ([]rows.Column, error) {
	cols, err := t.stream.next()
	if cols == nil {
		return nil, err
	}
	t.types.Type = rows.String
	t.types.Reset()
	for range cols[0].Len() {
		t.types.AppendBytes([]byte(t.typeOf(t.row)))
		t.row++
	}
	return append(slices.Clip(cols), t.types), nil
}

// WriteChangeFeed stores the old and the new row of each hit, and then the source's changes as inserts.
func (p *Plane) WriteChangeFeed(source formats.Source, out formats.Output) ([]*formats.File, error) {
	var parts []func() (stream, error)
	for _, hit := range source.Hits {
		m, err := positionsOf(hit)
		if err != nil {
			return nil, err
		}
		parts = append(parts, func() (stream, error) { return p.openOldRows(hit.File, m) }, func() (stream, error) {
			updates := p.streamChanges(m.changes, slices.DeleteFunc(slices.Clone(m.by), m.changes.isDelete), p.Encoding.Sources)
			return &typed{stream: updates, typeOf: func(int) string { return postimage }}, nil
		})
	}
	if source.Changes != nil {
		parts = append(parts, func() (stream, error) {
			inserts, err := p.openChanges(formats.Source{Changes: source.Changes}, out)
			return &typed{stream: inserts, typeOf: func(int) string { return inserted }}, err
		})
	}
	all := &concat{n: len(parts), open: func(i int) (stream, error) { return parts[i]() }}
	return p.newRoller(*p.Encoding.Changelog, out).writeAll(all)
}

func (p *Plane) openOldRows(f *formats.File, m *marks) (stream, error) {
	// An engine that rewrites the file takes the old rows from that same pass.
	if p.rewritten[f.ID] {
		defer func(work *ledger.Work) { p.Work = work }(p.Work)
		p.Work = new(ledger.Work)
	}
	old, err := p.openScan(f, selection{columns: p.Encoding.Sources, only: roaring.BitmapOf(m.positions...)}, new(loadedDeletes), false)
	return &typed{stream: old, typeOf: func(row int) string {
		if m.changes.isDelete(m.by[row]) {
			return removed
		}
		return preimage
	}}, err
}
