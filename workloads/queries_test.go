package workloads

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/scenarios"
)

// churned returns an orders table that has had half of its rows deleted, unevenly, and its oracle.
func churned(t *testing.T, keys string) (*Stream, *oracle.Oracle) {
	t.Helper()
	s, batches := play(scenarios.Table{Rows: 40_000, Keys: keys, Columns: ordersColumns},
		oneCommit(20_000, deletes, windowed("oldest", scenarios.Window{Share: 0.3}, 0.7)), oneCommit(5000, churn, uniform))
	var views []oracle.View
	for _, column := range s.Schema().All() {
		views = append(views, oracle.View{Columns: []int{rows.KeyColumn}, Filter: column})
	}
	o := oracle.New(s.Schema(), views)
	for _, changes := range []rows.Changes{s.Load(), batches[0].Changes, batches[1].Changes} {
		if err := o.Apply(changes); err != nil {
			t.Fatal(err)
		}
	}
	return s, o
}

func meanSelectivity(s *Stream, o *oracle.Oracle, read scenarios.Read) float64 {
	read.Count, read.Columns = 25, []string{"id"}
	var returned int64
	for _, q := range s.Queries(read, 0, 0) {
		returned += o.Now().Expect(q).Rows
	}
	return float64(returned) / float64(read.Count) / float64(o.Rows())
}

func TestRangesHoldTheirSelectivity(t *testing.T) {
	for _, keys := range keyKinds {
		s, o := churned(t, keys)
		for _, selectivity := range []float64{0.005, 0.3, 1} {
			for _, l := range []scenarios.Locality{uniform, windowed("recent", scenarios.Window{Rows: 1000}, 1)} {
				got := meanSelectivity(s, o, scenarios.Read{Kind: "range", Selectivity: selectivity, Locality: l})
				checkWithin(t, fmt.Sprint(keys, " ", l.Kind, " range"), got, 0.92*selectivity, 1.08*selectivity)
			}
		}
	}
}

func TestFiltersHoldTheirSelectivity(t *testing.T) {
	s, o := churned(t, "uuid")
	for _, c := range []struct {
		column            string
		selectivity, want float64
	}{
		{"id", 0.05, 0.05},
		{"user_id", 0.001, 0.001},
		{"amount", 0.02, 0.02},
		{"updated_at", 0.9, 0.9},
		{"note", 0.1, 0.1},
		{"note", 1, 0.7},          // nulls never match
		{"quantity", 0.32, 0.3},   // the nearest that whole values come
		{"status", 0.01, 1.0 / 6}, // at least one value
	} {
		got := meanSelectivity(s, o, scenarios.Read{Kind: "filter", Column: c.column, Selectivity: c.selectivity})
		checkWithin(t, c.column+" filter", got, 0.93*c.want, 1.07*c.want)
	}
}

func TestReadsFollowTheirLocality(t *testing.T) {
	s := NewStream(narrow(1000), nil, 1)
	read := scenarios.Read{Count: 50, Selectivity: 0.02, Locality: windowed("recent", scenarios.Window{Rows: 100}, 1)}
	for kind, want := range map[string]struct{ lowest, width int64 }{"point": {901, 1}, "range": {891, 20}} {
		read.Kind = kind
		for _, q := range s.Queries(read, 0, 0) {
			lo, hi := rows.BigInt.Value(q.Where.Min), rows.BigInt.Value(q.Where.Max)
			if lo < want.lowest || hi > 1000 || hi-lo+1 != want.width || q.Lookup != (kind == "point") {
				t.Fatalf("a %s from %d to %d, lookup %v", kind, lo, hi, q.Lookup)
			}
		}
	}
}

func TestQueriesDependOnlyOnIndexAndRound(t *testing.T) {
	s := NewStream(narrow(1000), nil, 1)
	read := scenarios.Read{Kind: "point", Count: 5, Locality: uniform}
	first := s.Queries(read, 1, 2)
	for _, other := range [][2]int{{2, 1}, {1, 3}, {0, 2}} {
		if reflect.DeepEqual(first, s.Queries(read, other[0], other[1])) {
			t.Errorf("index and round %v repeat the queries of [1 2]", other)
		}
	}
	if len(first) != 5 || !reflect.DeepEqual(first, s.Queries(read, 1, 2)) {
		t.Errorf("the %d queries did not repeat", len(first))
	}
}

func TestQueryColumns(t *testing.T) {
	s := NewStream(scenarios.Table{Rows: 1, Columns: ordersColumns}, nil, 1)
	for _, c := range []struct {
		names []string
		want  []int
	}{
		{nil, []int{0, 1, 2, 3, 4, 5, 6, 7}},
		{[]string{"note", "id", "amount", "note"}, []int{0, 4, 7}},
	} {
		q := s.Queries(scenarios.Read{Kind: "scan", Count: 1, Columns: c.names}, 0, 0)[0]
		if !slices.Equal(q.Columns, c.want) || q.Where != nil {
			t.Errorf("a scan of %v gave %+v", c.names, q)
		}
	}
}
