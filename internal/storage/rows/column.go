// Package rows holds typed columns in memory. It is the vocabulary that workloads, the oracle and
// the Parquet plane exchange rows in, and it has no logic about what a table contains.
package rows

import (
	"encoding/binary"
	"slices"
)

// Column is a list of values of one type. A null has a place in the list, holding zero or "".
type Column struct {
	Type Type
	// Ints holds every type but String.
	Ints []int64
	// String i is Data[Offsets[i]:Offsets[i+1]]. Offsets may be empty when the column is.
	Data    []byte
	Offsets []uint32
	// Nulls is either empty, when no value is null, or as long as the column.
	Nulls []bool
}

// NewColumns returns an empty column for each field.
func NewColumns(fields []Field) []Column {
	cols := make([]Column, len(fields))
	for i, f := range fields {
		cols[i].Type = f.Type
	}
	return cols
}

// Len counts the values.
func (c *Column) Len() int {
	if c.Type == String {
		return max(len(c.Offsets)-1, 0)
	}
	return len(c.Ints)
}

// Reset empties the column and keeps its memory.
func (c *Column) Reset() {
	c.Ints, c.Data, c.Offsets, c.Nulls = c.Ints[:0], c.Data[:0], c.Offsets[:0], c.Nulls[:0]
}

// IsNull reports whether value i is null.
func (c *Column) IsNull(i int) bool { return len(c.Nulls) > 0 && c.Nulls[i] }

// Bytes returns string i without copying it.
func (c *Column) Bytes(i int) []byte { return c.Data[c.Offsets[i]:c.Offsets[i+1]] }

// AppendInt adds a value of any type but String.
func (c *Column) AppendInt(v int64) {
	c.Ints = append(c.Ints, v)
	if len(c.Nulls) > 0 {
		c.Nulls = append(c.Nulls, false)
	}
}

// AppendBytes adds a string.
func (c *Column) AppendBytes(v []byte) {
	c.startOffsets()
	c.Data = append(c.Data, v...)
	c.Offsets = append(c.Offsets, uint32(len(c.Data)))
	if len(c.Nulls) > 0 {
		c.Nulls = append(c.Nulls, false)
	}
}

// AppendNull adds a null.
func (c *Column) AppendNull() {
	if c.Type == String {
		c.AppendBytes(nil)
	} else {
		c.AppendInt(0)
	}
	c.padNulls(c.Len())
	c.Nulls[len(c.Nulls)-1] = true
}

// AppendRange adds the values of src from one index up to another.
func (c *Column) AppendRange(src *Column, from, to int) {
	if from == to {
		return
	}
	before := c.Len()
	if c.Type == String {
		c.startOffsets()
		shift := uint32(len(c.Data)) - src.Offsets[from]
		c.Data = append(c.Data, src.Data[src.Offsets[from]:src.Offsets[to]]...)
		c.Offsets = append(c.Offsets, src.Offsets[from+1:to+1]...)
		added := c.Offsets[before+1:]
		for i := range added {
			added[i] += shift
		}
	} else {
		c.Ints = append(c.Ints, src.Ints[from:to]...)
	}
	if len(src.Nulls) > 0 {
		c.padNulls(before)
		c.Nulls = append(c.Nulls, src.Nulls[from:to]...)
	} else if len(c.Nulls) > 0 {
		c.padNulls(c.Len())
	}
}

// AppendAt adds the values of src at the given indexes.
func (c *Column) AppendAt(src *Column, at []int32) {
	if len(at) == 0 {
		return
	}
	before := c.Len()
	if c.Type == String {
		c.startOffsets()
		c.appendStringsAt(src, at)
	} else {
		c.Ints = appendAt(c.Ints, src.Ints, at)
	}
	if len(src.Nulls) > 0 {
		c.padNulls(before)
		c.Nulls = appendAt(c.Nulls, src.Nulls, at)
	} else if len(c.Nulls) > 0 {
		c.padNulls(c.Len())
	}
}

func appendAt[T any](dst, src []T, at []int32) []T {
	dst = slices.Grow(dst, len(at))
	added := dst[len(dst):][:len(at)]
	for n, i := range at {
		added[n] = src[i]
	}
	return dst[:len(dst)+len(at)]
}

// appendStringsAt moves a short string as a block of fixed size, which takes no call.
func (c *Column) appendStringsAt(src *Column, at []int32) {
	const block = 32
	c.Offsets = slices.Grow(c.Offsets, len(at))
	data, ends := c.Data, c.Offsets[len(c.Offsets):][:len(at)]
	from, offsets := src.Data, src.Offsets
	for n, i := range at {
		start, size := int(offsets[i]), int(offsets[i+1]-offsets[i])
		if size <= block && len(from)-start >= block && cap(data)-len(data) >= block {
			moved := [block]byte(from[start : start+block])
			*(*[block]byte)(data[len(data) : len(data)+block]) = moved
			data = data[:len(data)+size]
		} else {
			data = append(data, from[start:start+size]...)
		}
		ends[n] = uint32(len(data))
	}
	c.Data, c.Offsets = data, c.Offsets[:len(c.Offsets)+len(at)]
}

func (c *Column) startOffsets() {
	if len(c.Offsets) == 0 {
		c.Offsets = append(c.Offsets, uint32(len(c.Data)))
	}
}

func (c *Column) padNulls(n int) {
	c.Nulls = append(c.Nulls, make([]bool, n-len(c.Nulls))...)
}

// Key returns value i, which must not be null, as bytes that sort in the values' order.
func (c *Column) Key(i int) string {
	if c.Type == String {
		return string(c.Bytes(i))
	}
	return c.Type.Key(c.Ints[i])
}

// Rank maps a value of a type other than String to a number that sorts in the values' order.
func (t Type) Rank(v int64) uint64 {
	if t == Double && v < 0 {
		return ^uint64(v)
	}
	return uint64(v) ^ 1<<63
}

// Key returns a value of a type other than String as its rank in eight big-endian bytes.
func (t Type) Key(v int64) string {
	var b [8]byte
	return string(t.AppendKey(b[:0], v))
}

// AppendKey appends what Key returns.
func (t Type) AppendKey(dst []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(dst, t.Rank(v))
}

// Value is the inverse of Key.
func (t Type) Value(key string) int64 {
	rank := binary.BigEndian.Uint64([]byte(key))
	if t == Double && rank < 1<<63 {
		return int64(^rank)
	}
	return int64(rank ^ 1<<63)
}
