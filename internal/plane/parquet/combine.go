package parquet

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
)

// version is one row of a chunk.
type version struct {
	cols []rows.Column
	row  int
}

func (v version) isNull(column int) bool { return v.cols[column].IsNull(v.row) }

// compare orders two versions by a column in which neither is null.
func (v version) compare(other version, column int) int {
	a, b := &v.cols[column], &other.cols[column]
	if a.Type == rows.String {
		return bytes.Compare(a.Bytes(v.row), b.Bytes(other.row))
	}
	return cmp.Compare(a.Type.Rank(a.Ints[v.row]), a.Type.Rank(b.Ints[other.row]))
}

// combiner applies a table's merge rule to chunks. It has an entry for each of their columns, and
// its By is a place among them, plus one.
type combiner []rows.ColumnMerge

// newCombiner is for chunks of some columns, which must include those that order them. A format's
// own columns take their last value.
func newCombiner(rule *rows.Merge, columns []int) combiner {
	c := make(combiner, len(columns))
	for i, column := range columns {
		if column <= rows.KeyColumn {
			continue
		}
		if c[i] = rule.Columns[column]; c[i].By != 0 {
			c[i].By = slices.Index(columns, c[i].By) + 1
		}
	}
	return c
}

// append adds the row that some versions, oldest first, come to.
func (c combiner) append(out []rows.Column, versions []version) {
	for column := range out {
		v := versions[c.winner(column, versions)]
		if c[column].Combine != rows.Sum || v.isNull(column) {
			out[column].AppendRange(&v.cols[column], v.row, v.row+1)
			continue
		}
		var sum int64
		for _, v := range versions {
			sum += v.cols[column].Ints[v.row] // a null holds zero
		}
		if out[column].Type == rows.Int {
			sum = int64(int32(sum)) // as Java wraps
		}
		out[column].AppendInt(sum)
	}
}

// winner says which version gives a column its value. For a sum it is any that has one.
func (c combiner) winner(column int, versions []version) (winner int) {
	rule := c[column]
	if rule.By != 0 {
		column = rule.By - 1
	}
	for i, v := range versions {
		held, wins := versions[winner], false
		switch {
		case rule.Combine == rows.First:
		case rule.Combine == rows.Last && rule.By == 0:
			wins = true
		case v.isNull(column):
		case held.isNull(column) || rule.Combine == rows.LastNonNull:
			wins = true
		case rule.Combine == rows.Min:
			wins = v.compare(held, column) < 0
		case rule.Combine == rows.Max || rule.By != 0:
			wins = v.compare(held, column) >= 0
		}
		if wins {
			winner = i
		}
	}
	return winner
}

// folded returns one change for each key, in the order of their last arrival. Under a merge rule
// it combines a key's changes, and otherwise it returns c.
func (c *changes) folded() *changes {
	if c.schema.Merge == nil || c.isFolded {
		return c
	}
	cols, earlier := c.columns(), c.replaced()
	isLast := slices.Repeat([]bool{true}, len(earlier))
	for _, before := range earlier {
		if before != absent {
			isLast[before] = false
		}
	}
	out, combine := c.newBatch(), newCombiner(c.schema.Merge, c.schema.All())
	var versions []version
	for i := range int32(len(earlier)) {
		if !isLast[i] {
			continue
		}
		versions = versions[:0]
		for at := i; at != absent; at = earlier[at] {
			versions = append(versions, version{cols, int(at)})
		}
		slices.Reverse(versions)
		combine.append(out.batch.Rows.(rows.Columns), versions)
		out.follow(c, i)
	}
	return out
}

// newBatch starts folded changes whose rows the caller appends, and then calls follow for.
func (c *changes) newBatch() *changes {
	return &changes{schema: c.schema, isFolded: true, batch: rows.Changes{Rows: rows.Columns(rows.NewColumns(c.schema.Fields))}}
}

// follow notes that the last row stands for a change of another batch.
func (c *changes) follow(from *changes, i int32) {
	c.at, c.batch.Ops = append(c.at, int32(len(c.at))), append(c.batch.Ops, from.batch.Op(int(from.at[i])))
	c.sequences = append(c.sequences, from.sequence(i))
}
