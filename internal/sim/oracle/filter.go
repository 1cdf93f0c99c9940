package oracle

import (
	"fmt"

	"github.com/wabench/wabench/internal/storage/rows"
)

// maxShared bounds the strings that are kept once for all their rows. Columns that users filter on
// mostly have few values.
const maxShared = 1 << 16

// filterColumn holds, by slot, the values of a column that queries test.
type filterColumn struct {
	column int
	nulls  []bool
	// One of these is used, according to the type.
	ranks   []uint64
	strings []string
	shared  map[string]string
}

// set stores value i of a column in a slot, which may be the first unused one.
func (f *filterColumn) set(slot int, c *rows.Column, i int) {
	f.nulls = put(f.nulls, slot, c.IsNull(i))
	if c.Type != rows.String {
		f.ranks = put(f.ranks, slot, c.Type.Rank(c.Ints[i]))
		return
	}
	value, ok := f.shared[string(c.Bytes(i))]
	if !ok {
		value = string(c.Bytes(i))
		if len(f.shared) < maxShared {
			f.shared[value] = value
		}
	}
	f.strings = put(f.strings, slot, value)
}

// put sets an element, which may be the one after the last.
func put[T any](list []T, i int, v T) []T {
	if i == len(list) {
		return append(list, v)
	}
	list[i] = v
	return list
}

// matcher returns a test of whether the row in a slot meets a condition, live or not.
func (o *Oracle) matcher(where *rows.Between) func(slot int) bool {
	if where == nil {
		return func(int) bool { return true }
	}
	typ := o.schema.Fields[where.Column].Type
	if typ == rows.String {
		return o.stringMatcher(where)
	}
	lo, hi := typ.Rank(typ.Value(where.Min)), typ.Rank(typ.Value(where.Max))
	if where.Column == rows.KeyColumn {
		return func(slot int) bool {
			rank := typ.Rank(o.index.keys.Ints[slot])
			return lo <= rank && rank <= hi
		}
	}
	f := o.declaredFilter(where.Column)
	return func(slot int) bool { return lo <= f.ranks[slot] && f.ranks[slot] <= hi && !f.nulls[slot] }
}

func (o *Oracle) stringMatcher(where *rows.Between) func(slot int) bool {
	lo, hi := where.Min, where.Max
	if where.Column == rows.KeyColumn {
		return func(slot int) bool {
			key := o.index.keys.Bytes(slot)
			return lo <= string(key) && string(key) <= hi
		}
	}
	f := o.declaredFilter(where.Column)
	return func(slot int) bool { return lo <= f.strings[slot] && f.strings[slot] <= hi && !f.nulls[slot] }
}

func (o *Oracle) filter(column int) *filterColumn {
	for _, f := range o.filters {
		if f.column == column {
			return f
		}
	}
	return nil
}

func (o *Oracle) declaredFilter(column int) *filterColumn {
	f := o.filter(column)
	if f == nil {
		panic(fmt.Sprintf("oracle: no view filters on column %d", column))
	}
	return f
}
