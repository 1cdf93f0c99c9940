package oracle

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/internal/storage/rows"
)

// row holds an int, a float64, a string or nil for each column.
type row []any

func schemaOf(types ...rows.Type) rows.Schema {
	var s rows.Schema
	for _, typ := range types {
		s.Fields = append(s.Fields, rows.Field{Type: typ})
	}
	return s
}

func project(s rows.Schema, columns []int, list ...row) rows.Columns {
	cols := make(rows.Columns, len(columns))
	for i, column := range columns {
		c := &cols[i]
		c.Type = s.Fields[column].Type
		for _, r := range list {
			switch v := r[column].(type) {
			case int:
				c.AppendInt(int64(v))
			case float64:
				c.AppendInt(int64(math.Float64bits(v)))
			case string:
				c.AppendBytes([]byte(v))
			default:
				c.AppendNull()
			}
		}
	}
	return cols
}

func between(s rows.Schema, column int, lo, hi row) *rows.Between {
	c := project(s, []int{column}, lo, hi)[0]
	return &rows.Between{Column: column, Min: c.Key(0), Max: c.Key(1)}
}

func sumOf(cols rows.Columns) Sum {
	var s Sum
	s.Add(cols)
	return s
}

func atMost(a, b any) bool {
	switch a := a.(type) {
	case int:
		return a <= b.(int)
	case float64:
		return a <= b.(float64)
	}
	return a.(string) <= b.(string)
}

func drawRow(t *rapid.T, s rows.Schema, nullable bool) row {
	r := make(row, len(s.Fields))
	for i, f := range s.Fields {
		n := rapid.IntRange(-12, 12).Draw(t, "value")
		switch {
		case nullable && i != rows.KeyColumn && n%5 == 1:
		case f.Type == rows.String:
			r[i] = fmt.Sprintf("%.0d", n) // zero is ""
		case f.Type == rows.Double:
			r[i] = float64(n) / 2
		default:
			r[i] = n
		}
	}
	return r
}

func TestAgainstAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := schemaOf(rapid.SampledFrom([]rows.Type{rows.BigInt, rows.String}).Draw(t, "key"), rows.Int, rows.String, rows.Double)
		views := []View{{s.All(), -1}, {s.All(), 1}, {[]int{1, 3}, 2}, {[]int{2}, 3}}
		o, table := New(s, views), map[any]row{}
		var tables []map[any]row
		oldest := 0
		for range rapid.IntRange(1, 6).Draw(t, "batches") {
			var list []row
			ops := []rows.Op{}
			for range rapid.IntRange(0, 20).Draw(t, "changes") {
				r, op := drawRow(t, s, true), rows.Insert
				if table[r[0]] != nil {
					op = rapid.SampledFrom([]rows.Op{rows.Update, rows.Delete}).Draw(t, "op")
				}
				if table[r[0]] = r; op == rows.Delete {
					delete(table, r[0])
				}
				list, ops = append(list, r), append(ops, op)
			}
			if err := o.Apply(rows.Changes{Rows: project(s, s.All(), list...), Ops: ops}); err != nil || o.Rows() != int64(len(table)) {
				t.Fatalf("%d rows, want %d; error %v", o.Rows(), len(table), err)
			}
			tables = append(tables, maps.Clone(table))
			oldest = rapid.IntRange(oldest, o.Position()).Draw(t, "oldest")
			o.Forget(oldest)
			for position := oldest; position < len(tables); position++ {
				state, table := o.At(position), tables[position]
				for _, v := range views {
					lo, hi := drawRow(t, s, false), drawRow(t, s, false)
					compareQuery(t, state, table, v.Columns, v.Filter, lo, hi)
					compareQuery(t, state, table, v.Columns, rows.KeyColumn, lo, hi)
					compareQuery(t, state, table, v.Columns, rows.KeyColumn, lo, lo)
				}
				compareWindow(t, o.Window(oldest, position, s.All()), tables[oldest], table)
			}
		}
	})
}

func compareWindow(t *rapid.T, w *Window, before, after map[any]row) {
	s, replica, changed := w.end.oracle.schema, w.Replica(), map[any]bool{}
	for _, table := range []map[any]row{before, after} {
		for key := range table {
			if !slices.Equal(before[key], after[key]) {
				changed[key] = true
			}
		}
	}
	if w.Changed() != int64(len(changed)) {
		t.Fatalf("%d rows changed, want %d", w.Changed(), len(changed))
	}
	for key := range changed {
		if replica.Check() == nil {
			t.Fatalf("a read that lacks key %v passes", key)
		}
		if after[key] == nil {
			replica.Apply(project(s, s.All(), before[key]), true)
		} else {
			replica.Apply(project(s, s.All(), after[key]), false)
		}
	}
	if err := replica.Check(); err != nil {
		t.Fatal(err)
	}
}

func compareQuery(t *rapid.T, state *State, table map[any]row, columns []int, filter int, lo, hi row) {
	o, q := state.oracle, rows.Query{Columns: columns}
	if filter >= 0 {
		q.Where = between(o.schema, filter, lo, hi)
	}
	var want Sum
	for _, r := range table {
		if filter < 0 || r[filter] != nil && atMost(lo[filter], r[filter]) && atMost(r[filter], hi[filter]) {
			want.Add(project(o.schema, columns, r))
		}
	}
	if got := state.Expect(q); got != want {
		t.Fatalf("columns %v where column %d is from %v to %v: %v, want %v", columns, filter, lo, hi, got, want)
	}
}

func TestApplyRejectsBrokenWorkloads(t *testing.T) {
	s := schemaOf(rows.BigInt)
	for want, c := range map[string]struct {
		keys []row
		ops  []rows.Op
	}{
		"change 2 of 2: insert of key 7, which is already in the table": {[]row{{7}, {7}}, nil},
		"change 1 of 1: update of key 7, which is not in the table":     {[]row{{7}}, []rows.Op{rows.Update}},
		"change 3 of 3: delete of key 7, which is not in the table":     {[]row{{7}, {7}, {7}}, []rows.Op{rows.Insert, rows.Delete, rows.Delete}},
		"change 1 of 1: the key is null":                                {[]row{{nil}}, nil},
		"a batch of 2 rows has 1 operations":                            {[]row{{1}, {2}}, []rows.Op{rows.Insert}},
	} {
		if err := New(s, nil).Apply(rows.Changes{Rows: project(s, s.All(), c.keys...), Ops: c.ops}); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestExpectRefusesUndeclaredShapes(t *testing.T) {
	s := schemaOf(rows.BigInt, rows.Int)
	o := New(s, []View{{s.All(), -1}})
	for want, q := range map[string]rows.Query{
		"oracle: no view returns columns [1]": {Columns: []int{1}},
		"oracle: no view filters on column 1": {Columns: s.All(), Where: between(s, 1, row{0, 0}, row{0, 1})},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := recover(); got != want {
					t.Errorf("panicked with %v", got)
				}
			}()
			o.Now().Expect(q)
		})
	}
}

func TestSumTellsResultsApart(t *testing.T) {
	s := schemaOf(rows.Int, rows.Int, rows.String, rows.String)
	results := [][]row{
		{{0, 0, "", ""}}, {{nil, 0, "", ""}}, {{0, nil, "", ""}}, {{0, 0, nil, ""}}, {{0, 0, "", nil}}, {{nil, nil, nil, nil}},
		{{1, 2, "", ""}}, {{2, 1, "", ""}}, {{0, 0, "ab", ""}}, {{0, 0, "a", "b"}}, {{0, 0, "b", "a"}},
		{{1, 1, "", ""}, {2, 2, "", ""}}, {{1, 2, "", ""}, {2, 1, "", ""}},
		{{1, 1, "", ""}, {1, 1, "", ""}}, {{2, 2, "", ""}, {2, 2, "", ""}}, {},
	}
	seen := map[uint64][]row{}
	for _, result := range results {
		checksum := sumOf(project(s, s.All(), result...)).Checksum
		if other, ok := seen[checksum]; ok {
			t.Errorf("%v and %v have one checksum", result, other)
		}
		seen[checksum] = result
	}
	ragged := project(s, s.All(), row{1, 2, "", ""})
	ragged[1].AppendInt(3)
	if _, ok := seen[sumOf(ragged).Checksum]; ok {
		t.Error("a column with a value too many went unnoticed")
	}
}

// orders returns rows of a typical width.
func orders(keyType rows.Type, n int) (rows.Schema, rows.Columns) {
	s := schemaOf(keyType, rows.BigInt, rows.Int, rows.Int, rows.Decimal, rows.Timestamp, rows.String, rows.String)
	cols := rows.NewColumns(s.Fields)
	for i := range n {
		for j := range cols {
			switch c := &cols[j]; {
			case j == 7 && i%3 == 0, j == 3 && i == n/2:
				c.AppendNull()
			case c.Type == rows.String:
				c.AppendBytes(fmt.Appendf(nil, "%0*d", []int{0: 36, 6: 8, 7: 64}[j], i))
			default:
				c.AppendInt(int64(i * (j + 1)))
			}
		}
	}
	return s, cols
}

func TestSumIgnoresOrderAndChunks(t *testing.T) {
	const n = 2*chunkRows + 77
	s, cols := orders(rows.BigInt, n)
	var chunked Sum
	for to := n; to > 0; to -= 700 {
		part := rows.NewColumns(s.Fields)
		for i := range part {
			part[i].AppendRange(&cols[i], max(to-700, 0), to)
			if !slices.Contains(part[i].Nulls, true) {
				part[i].Nulls = nil
			}
		}
		chunked.Add(part)
	}
	o := New(s, []View{{s.All(), -1}})
	if err := o.Apply(rows.Changes{Rows: cols}); err != nil {
		t.Fatal(err)
	}
	if whole, expected := sumOf(cols), o.Now().Expect(rows.Query{Columns: s.All()}); whole.Rows != n || chunked != whole || expected != whole {
		t.Errorf("whole %v, in chunks %v, expected %v", whole, chunked, expected)
	}
}

func TestMemoryOfARow(t *testing.T) {
	const n = 50_000
	heapBytes := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	for keyType, limit := range map[rows.Type]int64{rows.BigInt: 32, rows.String: 75} {
		s, cols := orders(keyType, n)
		before := heapBytes()
		o := New(s, []View{{s.All(), -1}, {s.All(), rows.KeyColumn}})
		if err := o.Apply(rows.Changes{Rows: cols}); err != nil {
			t.Fatal(err)
		}
		if got := (heapBytes() - before) / o.Rows(); got > limit {
			t.Errorf("key type %d: %d bytes a row, want at most %d", keyType, got, limit)
		}
		runtime.KeepAlive(cols)
	}
}

func TestDiagnose(t *testing.T) {
	s := schemaOf(rows.BigInt, rows.String)
	one, two, three, deleted := row{1, "a"}, row{2, "b"}, row{3, "z"}, row{4, "c"}
	o := New(s, []View{{s.All(), 1}, {[]int{1}, 1}})
	ops := []rows.Op{rows.Insert, rows.Insert, rows.Insert, rows.Insert, rows.Delete}
	if err := o.Apply(rows.Changes{Rows: project(s, s.All(), one, two, three, deleted, deleted), Ops: ops}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		result []row
		want   string
	}{
		{[]row{two, one}, "a second read, which included the key, returned the right rows"},
		{[]row{one}, "key 2 is missing"},
		{[]row{one, two, two}, "key 2 was returned twice"},
		{[]row{one, {2, "c"}, two}, "key 2 was returned twice (the first of 2 faults)"},
		{[]row{one, two, deleted}, "key 4 was returned although it is deleted"},
		{[]row{one, two, three}, "key 3 was returned although it does not match the query"},
		{[]row{one, two, {-9, "a"}}, "key -9 was returned although it was never inserted"},
		{[]row{one, {2, nil}}, "key 2 was returned with wrong values"},
		{[]row{deleted, two}, "key 1 is missing (the first of 2 faults)"},
		{[]row{{nil, "a"}}, "a row was returned with a null key"},
	} {
		for _, columns := range [][]int{s.All(), {1}} {
			q := rows.Query{Columns: columns, Where: between(s, 1, one, deleted)}
			got := o.Now().Diagnose(q, func(q rows.Query, emit func([]rows.Column)) error {
				for _, r := range c.result {
					emit(project(s, q.Columns, r))
				}
				return nil
			})
			if got != c.want {
				t.Errorf("columns %v of %v: %q, want %q", columns, c.result, got, c.want)
			}
		}
	}
}

func TestDiagnoseWithStringKeysAndBrokenScans(t *testing.T) {
	s := schemaOf(rows.String)
	o := New(s, []View{{s.All(), -1}})
	if err := o.Apply(rows.Changes{Rows: project(s, s.All(), row{"ab-12"})}); err != nil {
		t.Fatal(err)
	}
	for want, scan := range map[string]func(rows.Query, func([]rows.Column)) error{
		`key "ab-12" is missing`:                        func(rows.Query, func([]rows.Column)) error { return nil },
		"reading again to find the key failed: no file": func(rows.Query, func([]rows.Column)) error { return errors.New("no file") },
		"the result's columns are not those asked for, or differ in length": func(_ rows.Query, emit func([]rows.Column)) error {
			emit(make([]rows.Column, 2))
			return nil
		},
	} {
		if got := o.Now().Diagnose(rows.Query{Columns: s.All()}, scan); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkSumAdd(b *testing.B) {
	_, cols := orders(rows.BigInt, 4096)
	var sum Sum
	b.ReportAllocs()
	for b.Loop() {
		sum.Add(cols)
	}
	b.ReportMetric(float64(sum.Rows)/b.Elapsed().Seconds()/1e6, "Mrows/s")
}
