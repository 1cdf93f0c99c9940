package oracle

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
)

// Window is the stretch of the log between two positions, to check incremental reads. Its rule: a
// copy of the table at its start, with the read's changes applied in order, is the table at its end.
type Window struct {
	end        *State
	projection *projection
	// before holds the earlier row of each slot that has been touched.
	before map[int]hashed
}

// hashed is a row's hash, or the zero value if there is no such row.
type hashed struct {
	live bool
	hash uint64
}

// Window looks at the columns of a declared view, which must begin with the key.
func (o *Oracle) Window(from, to int, columns []int) *Window {
	w := &Window{end: o.At(to), projection: o.declaredProjection(columns), before: map[int]hashed{}}
	for slot, i := range o.undo.firstChanges(from, to) {
		w.before[slot] = w.hashOf(version{&o.undo.versions, i, slot})
	}
	return w
}

func (w *Window) hashOf(v version) hashed {
	if !v.isLive() {
		return hashed{}
	}
	return hashed{true, v.hash(w.projection)}
}

func (w *Window) after(slot int) hashed { return w.hashOf(w.end.row(slot)) }

// Changed counts the rows that differ between the window's start and its end.
func (w *Window) Changed() (n int64) {
	for slot, before := range w.before {
		if before != w.after(slot) {
			n++
		}
	}
	return n
}

// Replica is the table at the window's start, with what one incremental read has said since.
type Replica struct {
	window  *Window
	applied map[int]hashed
	err     error
}

// Replica starts the check of one read.
func (w *Window) Replica() *Replica { return &Replica{window: w, applied: map[int]hashed{}} }

// Apply takes new rows in the window's columns, or with deleted set, keys in the first column.
func (r *Replica) Apply(cols []rows.Column, deleted bool) {
	keys := &cols[0]
	hashes := make([]uint64, keys.Len())
	if !deleted {
		hashRows(hashes, cols, 0)
	}
	for i, hash := range hashes {
		slot := r.window.end.oracle.index.find(keys, i)
		if slot == absent && r.err == nil {
			r.err = fmt.Errorf("key %s was returned although it was never inserted", keyText(keys, i))
		}
		r.applied[slot] = hashed{!deleted, hash}
	}
}

// Check names a key whose row differs from the table's, if there is one.
func (r *Replica) Check() error {
	if r.err != nil {
		return r.err
	}
	have := maps.Clone(r.window.before)
	maps.Copy(have, r.applied)
	maps.DeleteFunc(have, func(slot int, s hashed) bool { return s == r.window.after(slot) })
	if len(have) == 0 {
		return nil
	}
	slot := slices.Min(slices.Collect(maps.Keys(have)))
	fault := "ends up with wrong values"
	if _, returned := r.applied[slot]; !returned {
		fault = "changed, but was not returned"
	} else if !have[slot].live {
		fault = "ends up deleted although it is live"
	} else if !r.window.after(slot).live {
		fault = "ends up live although it is deleted"
	}
	return fmt.Errorf("key %s %s", keyText(&r.window.end.oracle.index.keys, slot), fault)
}
