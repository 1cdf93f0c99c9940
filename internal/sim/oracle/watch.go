package oracle

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
)

// Watch remembers what rows were like before they changed, to check incremental reads. Its rule:
// a copy of the table as it was, with the read's changes applied in order, is the table as it is.
type Watch struct {
	oracle     *Oracle
	projection *projection
	// before holds the earlier state of each slot that has been touched.
	before map[int]state
}

// state is a row's hash, or the zero value if there is no such row.
type state struct {
	live bool
	hash uint64
}

// Watch starts watching the columns of a declared view, which must begin with the key.
func (o *Oracle) Watch(columns []int) *Watch {
	w := &Watch{oracle: o, projection: o.declaredProjection(columns), before: map[int]state{}}
	o.watches = append(o.watches, w)
	return w
}

// Reset makes the present the start of the next window. Like Apply, it must run alone.
func (w *Watch) Reset() { clear(w.before) }

func (w *Watch) now(slot int) state {
	if !w.oracle.isLive(slot) {
		return state{}
	}
	return state{true, w.projection.hashes[slot]}
}

// touch comes before a slot changes.
func (o *Oracle) touch(slot int) {
	for _, w := range o.watches {
		if _, seen := w.before[slot]; !seen {
			w.before[slot] = w.now(slot)
		}
	}
}

// Changed counts the rows that differ between the window's start and now.
func (w *Watch) Changed() (n int64) {
	for slot, before := range w.before {
		if before != w.now(slot) {
			n++
		}
	}
	return n
}

// Replica is the table at the window's start, with what one incremental read has said since.
type Replica struct {
	watch   *Watch
	applied map[int]state
	err     error
}

// Replica starts the check of one read.
func (w *Watch) Replica() *Replica { return &Replica{watch: w, applied: map[int]state{}} }

// Apply takes new rows in the watched columns, or with deleted set, keys in the first column.
func (r *Replica) Apply(cols []rows.Column, deleted bool) {
	keys := &cols[0]
	hashes := make([]uint64, keys.Len())
	if !deleted {
		hashRows(hashes, cols, 0)
	}
	for i, hash := range hashes {
		slot := r.watch.oracle.index.find(keys, i)
		if slot == absent && r.err == nil {
			r.err = fmt.Errorf("key %s was returned although it was never inserted", keyText(keys, i))
		}
		r.applied[slot] = state{!deleted, hash}
	}
}

// Check names a key whose row differs from the table's, if there is one.
func (r *Replica) Check() error {
	if r.err != nil {
		return r.err
	}
	have := maps.Clone(r.watch.before)
	maps.Copy(have, r.applied)
	maps.DeleteFunc(have, func(slot int, s state) bool { return s == r.watch.now(slot) })
	if len(have) == 0 {
		return nil
	}
	slot := slices.Min(slices.Collect(maps.Keys(have)))
	fault := "ends up with wrong values"
	if _, returned := r.applied[slot]; !returned {
		fault = "changed, but was not returned"
	} else if !have[slot].live {
		fault = "ends up deleted although it is live"
	} else if !r.watch.now(slot).live {
		fault = "ends up live although it is deleted"
	}
	return fmt.Errorf("key %s %s", keyText(&r.watch.oracle.index.keys, slot), fault)
}
