package replay

import (
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/changefile"
)

// table follows the rows, so that each change can be made to fit them: only a key that is there is
// updated or deleted, and a delete carries its row.
type table struct {
	*coder
	reader *changefile.Reader
	// loaded gives a key's row in the first load, and loadKeys all its keys.
	loaded   func(key string) (row string, ok bool)
	loadKeys func() []string
	// discover, unless nil, adds a row to the first load.
	discover func(key, row string)
	// changed has the row of each key that has changed, which is empty once it is deleted.
	changed map[string]string
	// assumed has the keys whose first row is only that of their first change.
	assumed   map[string]bool
	truncated bool
	// last is the latest whole row.
	last string
}

// edit is a change that fits.
type edit struct {
	op  rows.Op
	row string
	// same says that an update leaves its row as it was.
	same bool
}

func newTable(h *shape, r *changefile.Reader, loaded func(string) (string, bool)) *table {
	return &table{coder: h.coder(), reader: r, loaded: loaded, changed: map[string]string{}, assumed: map[string]bool{}}
}

// row is empty unless the key is live. known says that it ever was.
func (t *table) row(key string) (row string, known bool) {
	if row, known = t.changed[key]; known {
		return row, true
	}
	return t.loaded(key)
}

// liveKeys are in order.
func (t *table) liveKeys() []string {
	keys := slices.DeleteFunc(t.loadKeys(), func(key string) bool { _, changed := t.changed[key]; return changed })
	for key, row := range t.changed {
		if row != "" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (t *table) apply(c *changefile.Change, emit func(edit) error) error {
	if c.Op == changefile.Truncate {
		return t.truncate(emit)
	}
	key, err := t.key(c)
	if err != nil {
		return err
	}
	old, known := t.row(key)
	_, hasChanged := t.changed[key]
	deletes := c.Op == changefile.Delete || c.Op == changefile.Tombstone
	if c.Op == changefile.Snapshot && !t.truncated && hasChanged {
		t.reader.Remark(c.At, "a snapshot's row of a key that has already changed is passed over")
		return nil
	}
	if loads := c.Op == changefile.Snapshot || !known && c.Op != changefile.Insert; loads && !t.truncated {
		if t.discover != nil {
			if old, err = t.firstRow(c, deletes); err != nil {
				return err
			}
			if t.discover(key, old); c.Op != changefile.Snapshot {
				t.assumed[key] = true
			}
		}
		if c.Op == changefile.Snapshot {
			return nil
		}
	}
	if deletes && old == "" {
		if c.Op == changefile.Delete {
			t.reader.Remark(c.At, "a delete of a key that is already deleted is passed over")
		}
		return nil
	} else if deletes {
		t.changed[key] = ""
		return emit(edit{op: rows.Delete, row: old})
	}
	if t.last, err = t.coder.row(c, old); err != nil {
		return err
	}
	if t.changed[key] = t.last; old == "" {
		return emit(edit{op: rows.Insert, row: t.last})
	}
	return emit(edit{op: rows.Update, row: t.last, same: old == t.last && (hasChanged || !t.assumed[key])})
}

// firstRow makes a row for the first load. A delete that has only its key takes the values of the last row.
func (t *table) firstRow(c *changefile.Change, deletes bool) (_ string, err error) {
	if deletes && !slices.ContainsFunc(t.values, func(i int) bool { return c.Values[i] != "" }) {
		for _, i := range t.values {
			c.Values[i] = changefile.Unchanged
		}
	}
	t.last, err = t.coder.row(c, t.last)
	return t.last, err
}

func (t *table) truncate(emit func(edit) error) error {
	t.truncated = true
	for _, key := range t.liveKeys() {
		row, _ := t.row(key)
		t.changed[key] = ""
		if err := emit(edit{op: rows.Delete, row: row}); err != nil {
			return err
		}
	}
	return nil
}
