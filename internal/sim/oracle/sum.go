package oracle

import (
	"github.com/zeebo/xxh3"

	"github.com/wabench/wabench/internal/storage/rows"
)

// Sum stands for a multiset of rows. Two results with equal Sums hold the same rows, in any order
// and any chunks, but for a chance of about one in 2^64. The zero Sum is the empty result, and the
// Sums of the parts of a result add up field by field.
type Sum struct {
	Rows int64
	// Checksum adds the rows' hashes, so that a row returned twice does not cancel itself.
	Checksum uint64
}

// Arbitrary constants that keep a row's hash away from zero, and a null apart from any value.
const (
	rowSeed = 0x243f6a8885a308d3
	nullTag = 0x13198a2e03707344
)

// blockRows hashes fit on the stack and in the first-level cache.
const blockRows = 512

// Add folds in a chunk of a query's result: the columns of its Columns, in that order. A chunk
// whose columns differ in length matches no expected Sum.
func (s *Sum) Add(cols []rows.Column) {
	n, even := chunkLen(cols)
	if !even {
		s.include(nullTag)
		return
	}
	var block [blockRows]uint64
	for from := 0; from < n; from += blockRows {
		hashes := block[:min(blockRows, n-from)]
		hashRows(hashes, cols, from)
		var total uint64
		for _, h := range hashes {
			total += h
		}
		s.Checksum += total
	}
	s.Rows += int64(n)
}

// Remove takes a chunk out again.
func (s *Sum) Remove(cols []rows.Column) {
	var chunk Sum
	chunk.Add(cols)
	s.Rows, s.Checksum = s.Rows-chunk.Rows, s.Checksum-chunk.Checksum
}

func (s *Sum) include(hash uint64) {
	s.Rows++
	s.Checksum += hash
}

func (s *Sum) exclude(hash uint64) {
	s.Rows--
	s.Checksum -= hash
}

// chunkLen counts a chunk's rows, and reports whether all its columns agree on that.
func chunkLen(cols []rows.Column) (n int, even bool) {
	if len(cols) == 0 {
		return 0, true
	}
	n = cols[0].Len()
	for i := range cols {
		if c := &cols[i]; c.Len() != n || len(c.Nulls) != 0 && len(c.Nulls) != n {
			return 0, false
		}
	}
	return n, true
}

// hashRows fills hashes with those of the rows that start at from. Each value is mixed into the
// hash of the values before it, which ties it to both its row and its column.
func hashRows(hashes []uint64, cols []rows.Column, from int) {
	for i := range hashes {
		hashes[i] = rowSeed
	}
	for i := range cols {
		foldColumn(hashes, &cols[i], from)
	}
}

func foldColumn(hashes []uint64, c *rows.Column, from int) {
	switch {
	case c.Type == rows.String:
		for i, h := range hashes {
			if c.IsNull(from + i) {
				hashes[i] = foldNull(h)
			} else {
				hashes[i] = mix(h + xxh3.Hash(c.Bytes(from+i)))
			}
		}
	case len(c.Nulls) == 0:
		for i, v := range c.Ints[from : from+len(hashes)] {
			hashes[i] = mix(hashes[i] + uint64(v))
		}
	default:
		for i, v := range c.Ints[from : from+len(hashes)] {
			if c.Nulls[from+i] {
				hashes[i] = foldNull(hashes[i])
			} else {
				hashes[i] = mix(hashes[i] + uint64(v))
			}
		}
	}
}

// foldNull mixes twice, so that there is no one value that always hashes like a null.
func foldNull(h uint64) uint64 { return mix(mix(h) + nullTag) }

// mix is MurmurHash3's 64-bit finalizer, a bijection. The libraries hash only bytes, which takes
// several times as long for one integer.
func mix(x uint64) uint64 {
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	return x ^ x>>33
}
