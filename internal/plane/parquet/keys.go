package parquet

import (
	"math/bits"

	"github.com/wabench/wabench/internal/storage/rows"
)

// absent is what a keyMap gives for a key that it does not hold.
const absent int32 = -1

// keyMap maps keys to numbers. Nearly every probe of a table's keys misses, so integer keys
// first pass a filter of one hash, which costs a fraction of a map lookup.
type keyMap struct {
	strings map[string]int32
	ints    map[int64]int32
	filter  []uint64
	shift   int
}

const filterBitsPerKey = 32

func newKeyMap(keyType rows.Type, keys int) *keyMap {
	if keyType == rows.String {
		return &keyMap{strings: make(map[string]int32, keys)}
	}
	m := &keyMap{ints: make(map[int64]int32, keys)}
	m.sizeFilter(keys)
	return m
}

func (m *keyMap) sizeFilter(keys int) {
	logBits := bits.Len(uint(max(keys, 2) * filterBitsPerKey))
	m.filter, m.shift = make([]uint64, 1<<logBits/64), 64-logBits
	for key := range m.ints {
		word, bit := m.filterBit(key)
		*word |= bit
	}
}

func (m *keyMap) filterBit(key int64) (word *uint64, bit uint64) {
	const goldenRatio = 0x9E3779B97F4A7C15
	h := uint64(key) * goldenRatio >> m.shift
	return &m.filter[h/64], 1 << (h % 64)
}

// get returns the number of key i.
func (m *keyMap) get(keys *rows.Column, i int) int32 {
	var value int32
	var ok bool
	if m.strings != nil {
		value, ok = m.strings[string(keys.Bytes(i))]
	} else if word, bit := m.filterBit(keys.Ints[i]); *word&bit != 0 {
		value, ok = m.ints[keys.Ints[i]]
	}
	if !ok {
		return absent
	}
	return value
}

// swap sets the number of key i and returns the one that it had.
func (m *keyMap) swap(keys *rows.Column, i int, value int32) int32 {
	old := m.get(keys, i)
	if m.strings != nil {
		m.strings[string(keys.Bytes(i))] = value
		return old
	}
	m.ints[keys.Ints[i]] = value
	if len(m.ints)*filterBitsPerKey > 2*64*len(m.filter) {
		m.sizeFilter(len(m.ints))
	}
	word, bit := m.filterBit(keys.Ints[i])
	*word |= bit
	return old
}

// matcher returns a test of a predicate on the values of a column.
func matcher(where *rows.Between, t rows.Type) func(values *rows.Column, i int) bool {
	if t == rows.String {
		return func(values *rows.Column, i int) bool {
			v := values.Bytes(i)
			return !values.IsNull(i) && string(v) >= where.Min && string(v) <= where.Max
		}
	}
	lower, upper := t.Rank(t.Value(where.Min)), t.Rank(t.Value(where.Max))
	return func(values *rows.Column, i int) bool {
		rank := t.Rank(values.Ints[i])
		return rank >= lower && rank <= upper && !values.IsNull(i)
	}
}
