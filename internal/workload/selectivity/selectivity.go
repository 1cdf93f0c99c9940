// Package selectivity finds intervals of a column's values that hold a given share of a table's rows.
package selectivity

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/wabench/wabench/internal/storage/rows"
)

const (
	// A sample aims to have sampleHits values inside a filter, which puts the rows that the filter
	// returns within about 10% of its selectivity.
	sampleHits    = 100
	minSampleRows = 1 << 12
	maxSampleRows = 1 << 18
	// boundBytes of a string tell it from the others well enough, and hold all of a UUID.
	boundBytes = 40
)

// Sample is a column's values in some of the live rows.
type Sample struct {
	column int
	// keys are sorted, and leave out the nulls. There is at least one.
	keys []string
	// want is how many of them a filter should hold.
	want float64
}

// New takes live rows at even steps, from a random start. fill appends the value in the row of some rank.
func New(rng *rand.Rand, column int, typ rows.Type, live int64, selectivity float64, fill func(dst *rows.Column, rank int)) Sample {
	size := min(int64(min(max(sampleHits/selectivity, minSampleRows), maxSampleRows)), live)
	start := rng.Int64N(max(live, 1))
	sample := Sample{column: column}
	c := rows.Column{Type: typ}
	for i := range size {
		c.Reset()
		fill(&c, int((i*live+start)/size))
		switch {
		case c.IsNull(0):
		case c.Type == rows.String:
			sample.keys = append(sample.keys, string(c.Data[:min(len(c.Data), boundBytes)]))
		default:
			sample.keys = append(sample.keys, c.Key(0))
		}
	}
	slices.Sort(sample.keys)
	switch {
	case len(sample.keys) > 0:
		// Rows outside the sample fall in the gaps between its values, and n values have n-1 gaps.
		sample.want = float64(selectivity*float64(size)) + 1 - float64(size)/float64(live)
	case c.Type == rows.String:
		sample.keys = []string{"a"}
	default:
		sample.keys = []string{c.Type.Key(0)}
	}
	return sample
}

// Interval starts from a random value, and takes in its neighbours for as long as that brings it
// nearer to the wanted size. Equal values cannot be parted, so it holds at least one in full.
func (v Sample) Interval(rng *rand.Rand) *rows.Between {
	n := len(v.keys)
	from, to := v.equal(rng.IntN(n))
	nearer := func(size int) bool { return math.Abs(float64(size)-v.want) < math.Abs(float64(to-from)-v.want) }
	for to < n {
		_, end := v.equal(to)
		if !nearer(end - from) {
			break
		}
		to = end
	}
	for from > 0 {
		start, _ := v.equal(from - 1)
		if !nearer(to - start) {
			break
		}
		from = start
	}
	where := &rows.Between{Column: v.column, Min: v.keys[from], Max: v.keys[to-1]}
	if len(where.Max) == boundBytes {
		// The string may have been cut short. No UTF-8 has this byte.
		where.Max += "\xff"
	}
	return where
}

// equal returns the stretch of keys that equal key i.
func (v Sample) equal(i int) (from, to int) {
	from, _ = slices.BinarySearch(v.keys, v.keys[i])
	return from, sort.Search(len(v.keys), func(j int) bool { return v.keys[j] > v.keys[i] })
}
