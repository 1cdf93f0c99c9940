// Package curve orders rows by several columns at once, as a clustering rewrite does.
package curve

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"gonum.org/v1/gonum/spatial/curve"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

// A rank is one of so many ranges of a column's values (spark.databricks.io.skipping.mdc.rangeId.max).
const ranges, rangeBits = 1000, 10

// Order lists the rows along a curve. Nulls come first, and ties keep their order.
func Order(along formats.Curve, columns []*rows.Column) []int32 {
	if along == formats.Linear {
		return sorted(columns[0].Len(), func(a, b int) (order int) {
			for c := 0; order == 0 && c < len(columns); c++ {
				order = compare(columns[c], a, b)
			}
			return order
		})
	}
	coordinates, bits := make([][]uint64, len(columns)), rangeBits
	for c, column := range columns {
		if along == formats.ZOrderOfBytes {
			coordinates[c], bits = leadingBytes(column), 64
		} else {
			coordinates[c] = ranks(column)
		}
	}
	if along == formats.Hilbert && len(columns) > 1 {
		places := hilbert(coordinates)
		return sorted(len(places), func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	}
	places, width := interleave(coordinates, bits)
	return sorted(columns[0].Len(), func(a, b int) int {
		return bytes.Compare(places[a*width:(a+1)*width], places[b*width:(b+1)*width])
	})
}

func sorted(n int, compare func(a, b int) int) []int32 {
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(compare(int(a), int(b)), cmp.Compare(a, b)) })
	return order
}

func compare(c *rows.Column, a, b int) int {
	switch {
	case c.IsNull(a) && c.IsNull(b):
		return 0
	case c.IsNull(a):
		return -1
	case c.IsNull(b):
		return 1
	case c.Type == rows.String:
		return bytes.Compare(c.Bytes(a), c.Bytes(b))
	}
	return cmp.Compare(c.Type.Rank(c.Ints[a]), c.Type.Rank(c.Ints[b]))
}

// leadingBytes gives the first eight bytes of each value, in a form that sorts.
func leadingBytes(c *rows.Column) []uint64 {
	values := make([]uint64, c.Len())
	for i := range values {
		switch {
		case c.IsNull(i):
		case c.Type == rows.String:
			var first [8]byte
			copy(first[:], c.Bytes(i))
			values[i] = binary.BigEndian.Uint64(first[:])
		default:
			values[i] = c.Type.Rank(c.Ints[i])
		}
	}
	return values
}

// ranks numbers ranges of equal length. One value is never in two, so a column with few values has
// few ranges, and their numbers stay low, as those of Spark's RangePartitioner do.
func ranks(c *rows.Column) []uint64 {
	order, values := sorted(c.Len(), func(a, b int) int { return compare(c, a, b) }), make([]uint64, c.Len())
	var rank uint64
	for at, start := 1, 0; at < len(order); at++ {
		if at*ranges/len(order) > start*ranges/len(order) && compare(c, int(order[at-1]), int(order[at])) != 0 {
			rank, start = rank+1, at
		}
		values[order[at]] = rank
	}
	return values
}

func interleave(coordinates [][]uint64, bits int) (places []byte, width int) {
	width = (bits*len(coordinates) + 7) / 8
	places = make([]byte, width*len(coordinates[0]))
	for c, values := range coordinates {
		for row, v := range values {
			for bit := range bits {
				at := bit*len(coordinates) + c
				places[row*width+at/8] |= byte(v>>(bits-1-bit)&1) << (7 - at%8)
			}
		}
	}
	return places, width
}

func hilbert(coordinates [][]uint64) []int {
	var space interface{ Pos([]int) int }
	// Ten bits in four dimensions cannot overflow, which is the only error.
	switch len(coordinates) {
	case 2:
		space, _ = curve.NewHilbert2D(rangeBits)
	case 3:
		space, _ = curve.NewHilbert3D(rangeBits)
	default:
		space, _ = curve.NewHilbert4D(rangeBits)
	}
	places, point := make([]int, len(coordinates[0])), make([]int, len(coordinates))
	for row := range places {
		for c := range point {
			point[c] = int(coordinates[c][row])
		}
		places[row] = space.Pos(point)
	}
	return places
}
