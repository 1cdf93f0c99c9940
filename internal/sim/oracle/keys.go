package oracle

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/wabench/wabench/internal/storage/rows"
)

// absent is the slot of a key that was never inserted.
const absent = -1

var (
	errNullKey     = errors.New("the key is null")
	errTooManyKeys = errors.New("the table has more keys than the row check can hold")
)

// keyIndex gives each key that was ever inserted a slot, counting from zero. A key keeps its slot
// when it is deleted. It is an open-addressing table because a Go map of UUIDs alone would take
// about 100 bytes a row, twice as much.
type keyIndex struct {
	keys rows.Column
	// cells hold a slot plus one, or zero when empty. Their number is a power of two.
	cells []int32
}

// reserve makes room for a total of n keys.
func (x *keyIndex) reserve(n int) {
	if n*4 < len(x.cells)*3 {
		return
	}
	x.cells = make([]int32, 1<<bits.Len(uint(n*4/3+1)))
	for slot := range x.keys.Len() {
		*x.cell(&x.keys, slot) = int32(slot + 1)
	}
}

// cell returns the cell that holds key i of a column, or else the empty one that it would take.
func (x *keyIndex) cell(c *rows.Column, i int) *int32 {
	mask := uint64(len(x.cells) - 1)
	if x.keys.Type == rows.String {
		key := c.Bytes(i)
		for at := xxh3.Hash(key); ; at++ {
			if cell := &x.cells[at&mask]; *cell == 0 || slices.Equal(x.keys.Bytes(int(*cell-1)), key) {
				return cell
			}
		}
	}
	key := c.Ints[i]
	for at := mix(uint64(key)); ; at++ {
		if cell := &x.cells[at&mask]; *cell == 0 || x.keys.Ints[*cell-1] == key {
			return cell
		}
	}
}

// find returns the slot of key i of a column, or absent.
func (x *keyIndex) find(c *rows.Column, i int) int { return int(*x.cell(c, i)) - 1 }

// findBound is find for a key in the form of [rows.Column.Key].
func (x *keyIndex) findBound(key string) int {
	c := rows.Column{Type: x.keys.Type}
	if c.Type == rows.String {
		c.AppendBytes([]byte(key))
	} else {
		c.AppendInt(c.Type.Value(key))
	}
	return x.find(&c, 0)
}

// add returns the slot of key i of a column, and gives it the next one if it has none.
func (x *keyIndex) add(c *rows.Column, i int) (int, error) {
	n := x.keys.Len()
	x.reserve(n + 1)
	cell := x.cell(c, i)
	if *cell == 0 {
		if n == math.MaxInt32 || c.Type == rows.String && int64(len(x.keys.Data))+int64(len(c.Bytes(i))) > math.MaxUint32 {
			return absent, errTooManyKeys
		}
		x.keys.AppendRange(c, i, i+1)
		*cell = int32(n + 1)
	}
	return int(*cell) - 1, nil
}

// keyText prints key i of a column as it would be written in a query.
func keyText(c *rows.Column, i int) string {
	if c.Type == rows.String {
		return strconv.Quote(string(c.Bytes(i)))
	}
	return strconv.FormatInt(c.Ints[i], 10)
}
