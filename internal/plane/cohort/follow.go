package cohort

import (
	"context"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Follow charges a task for an incremental read of what one commit changed. It must come before
// [Table.Committed]. It reports whether the reader has to look up data files of older snapshots.
func (t *Table) Follow(ctx context.Context, task *ledger.Task, edit formats.Edit, columns []int) (looksUp bool) {
	p := t.start(ctx, task)
	read := func(file *rowFile, columns []int, keyed bool) {
		p.NextPiece(ledger.Scan)
		if p.chargeChunks(file, t.chunks(file, columns), ranges(columns), file.Groups); keyed {
			p.Work.MergeRows += int64(file.rows)
		}
	}
	each := func(files []*formats.File, kind formats.Kind, columns []int, keyed bool) (n int) {
		for _, f := range files {
			if file, ok := f.Contents.(*rowFile); ok && f.Kind == kind {
				read(file, columns, keyed)
				n++
			}
		}
		return n
	}
	wanted := t.Encoding.FileColumns(columns)
	if t.Encoding.HasRowKinds() {
		typed := t.Encoding.FileColumns(append(slices.Clip(columns), plane.RowKind))
		if each(edit.Add, formats.Changelog, typed, false)+each(edit.Add, formats.Log, typed, false) == 0 {
			each(edit.Add, formats.Data, typed, false)
		}
		return false
	}
	if each(edit.Add, formats.Changelog, append(slices.Clip(wanted), len(t.Encoding.Sources)), false) > 0 {
		return false
	}
	for _, f := range edit.Add {
		if f.Kind == formats.Log {
			p.NextPiece(ledger.Scan)
			p.chargeLogs([]*formats.File{f})
		}
	}
	added := map[*rowFile]bool{}
	for _, f := range edit.Add {
		if file, ok := f.Contents.(*rowFile); ok {
			added[file] = true
		}
	}
	keys := t.Encoding.FileColumns([]int{rows.KeyColumn})
	for _, f := range slices.Concat(edit.Add, edit.Remove) {
		d, ok := f.Contents.(*positionFile)
		if !ok {
			continue
		}
		if d.charge(task.Piece(ledger.Prepare)); d.first == nil {
			continue
		}
		for _, m := range append(slices.Clip(d.more), d.first) {
			if !added[m.file] {
				read(m.file, keys, false)
				looksUp = true
			}
		}
	}
	each(edit.Add, formats.EqualityDeletes, []int{0}, false)
	// Telling a copied row from a changed one takes all of its columns, and a join.
	copies := each(edit.Remove, formats.Data, wanted, true)
	each(edit.Add, formats.Data, wanted, copies > 0)
	return looksUp
}
