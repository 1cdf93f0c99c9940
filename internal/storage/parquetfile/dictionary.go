package parquetfile

import (
	"bytes"
	"math/bits"
	"sync"

	"github.com/parquet-go/parquet-go/hashprobe"
	"github.com/zeebo/xxh3"

	"github.com/wabench/wabench/internal/storage/rows"
)

const (
	probeBatch   = 512
	tableMaxLoad = 0.5
)

// tables pools hash tables by the logarithm of their size, so that a small file never has to clear
// a large one.
var tables [bits.UintSize + 1]sync.Pool

func getTable(entries int) *hashprobe.Int64Table {
	slots := 1 << bits.Len(uint(float64(entries)/tableMaxLoad))
	if t, ok := tables[bits.Len(uint(slots))].Get().(*hashprobe.Int64Table); ok {
		t.Reset()
		return t
	}
	return hashprobe.NewInt64Table(int(float64(slots)*tableMaxLoad), tableMaxLoad)
}

// dictionary numbers a chunk's distinct values in order of first appearance. That order makes it
// safe to index part of a page early: the rest continues as if there had been no pause.
type dictionary struct {
	entries rows.Column
	// indexes has the entry of each value of the open page, as far as they have been looked up.
	indexes []int32
	// full says that the dictionary takes no more pages.
	full   bool
	table  *hashprobe.Int64Table
	hashes []int64
	seen   []uint64
}

func (d *dictionary) reset() {
	d.entries.Reset()
	d.indexes, d.full = d.indexes[:0], false
	d.dropTable()
}

func (d *dictionary) dropTable() {
	if d.table != nil {
		tables[bits.Len(uint(d.table.Cap()))].Put(d.table)
		d.table = nil
	}
}

// reserve makes room for n more entries. A table that grew by itself would allocate at each step.
func (d *dictionary) reserve(n int) {
	const growth = 3
	count := d.entries.Len()
	if d.table != nil && float64(count+n) <= float64(d.table.Cap())*tableMaxLoad {
		return
	}
	d.dropTable()
	d.table = getTable(max(count+n, growth*count))
	var numbers [probeBatch]int32
	for from := 0; from < count; from += probeBatch {
		keys := d.keys(&d.entries, from, min(from+probeBatch, count))
		d.table.Probe(keys, numbers[:len(keys)])
	}
}

// keys gives what stands for some values in the table, until the next call.
func (d *dictionary) keys(values *rows.Column, from, to int) []int64 {
	if values.Type != rows.String {
		return values.Ints[from:to]
	}
	d.hashes = d.hashes[:0]
	for i := from; i < to; i++ {
		d.hashes = append(d.hashes, int64(xxh3.Hash(values.Bytes(i))))
	}
	return d.hashes
}

// bitWidth is the size of an index.
func (d *dictionary) bitWidth() int { return indexBits(d.entries.Len()) }

func indexBits(entries int) int { return bits.Len(uint(max(entries, 1) - 1)) }

// index looks up the rest of the open page's values, and reports whether the page can use the
// dictionary. On a first page it gives up as soon as plain encoding is sure to be no larger.
func (d *dictionary) index(values *rows.Column, firstPage bool, limitBytes int) bool {
	if d.full || firstPage && ascending(values) {
		return false
	}
	if d.table == nil {
		likely, hopeless := values.Len(), false
		if firstPage {
			if likely, hopeless = d.survey(values); hopeless {
				return false
			}
		}
		d.reserve(likely + probeBatch)
	}
	for n := values.Len(); len(d.indexes) < n; {
		if firstPage && leastFirstPageBytes(d.entries.Len(), plainBytes(&d.entries)) >= plainBytes(values) {
			return false
		}
		from := len(d.indexes)
		indexes := extend(&d.indexes, min(n-from, probeBatch))
		d.reserve(len(indexes))
		keys := d.keys(values, from, from+len(indexes))
		if added := d.table.Probe(keys, indexes); values.Type == rows.String {
			d.full = !d.addStrings(values, from, indexes, limitBytes)
		} else if added > 0 {
			d.addInts(keys, indexes)
			d.full = plainBytes(&d.entries) > limitBytes
		}
		if d.full {
			return false
		}
	}
	return true
}

// leastFirstPageBytes counts the entries, and an index for each, since each occurs in a first page.
func leastFirstPageBytes(entries, entryBytes int) int {
	return entryBytes + entries*indexBits(entries)/8
}

// survey can prove that a first page's dictionary would not pay, at a fraction of the cost of making
// it, or else guesses its size. Each value sets one bit, and one that finds its bit clear is sure to be new.
func (d *dictionary) survey(values *rows.Column) (likelyEntries int, hopeless bool) {
	const bitsPerValue, scatter = 16, 0x9e3779b97f4a7c15
	n, width, allBytes := values.Len(), widthBytes(values.Type), plainBytes(values)
	order := max(bits.Len(uint(n*bitsPerValue)), 6)
	d.seen = d.seen[:0]
	seen := extend(&d.seen, 1<<order/64)
	clear(seen)
	entries, entryBytes := n, allBytes // less those that may be repeats
	for from := 0; from < n; from += probeBatch {
		for i, key := range d.keys(values, from, min(from+probeBatch, n)) {
			at := uint64(key) * scatter >> (64 - order)
			if word, bit := &seen[at/64], uint64(1)<<(at%64); *word&bit == 0 {
				*word |= bit
			} else if entries, entryBytes = entries-1, entryBytes-width; values.Type == rows.String {
				entryBytes -= len(values.Bytes(from + i))
			}
		}
		if done := min(from+probeBatch, n); leastFirstPageBytes(entries, entryBytes) < allBytes {
			return (done - (n - entries)) * n / done, false
		}
	}
	return entries, true
}

func (d *dictionary) addInts(values []int64, indexes []int32) {
	for i, index := range indexes {
		if int(index) == len(d.entries.Ints) {
			d.entries.Ints = append(d.entries.Ints, values[i])
		}
	}
}

// addStrings adds the strings that are new. It fails when they do not fit, or when two strings
// share a 64-bit hash: plain encoding is then still right.
func (d *dictionary) addStrings(values *rows.Column, from int, indexes []int32, limitBytes int) bool {
	count := d.entries.Len()
	for i, index := range indexes {
		v := values.Bytes(from + i)
		if int(index) < count {
			if !bytes.Equal(v, d.entries.Bytes(int(index))) {
				return false
			}
			continue
		}
		d.entries.AppendBytes(v)
		if count++; 4*count+len(d.entries.Data) > limitBytes {
			return false
		}
	}
	return true
}

// ascending reports whether each value is above the last, as keys are. None then repeats.
func ascending(c *rows.Column) bool {
	for i := 1; i < len(c.Ints); i++ {
		if c.Ints[i] <= c.Ints[i-1] {
			return false
		}
	}
	for i := 1; i < len(c.Offsets)-1; i++ {
		if bytes.Compare(c.Bytes(i), c.Bytes(i-1)) <= 0 {
			return false
		}
	}
	return true
}
