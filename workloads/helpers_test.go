package workloads

import (
	"math"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
)

var ordersColumns = []scenarios.Column{
	{Name: "user_id", Type: "bigint", Distinct: 100_000},
	{Name: "product_id", Type: "int", Distinct: 10_000},
	{Name: "quantity", Type: "int", Distinct: 10},
	{Name: "amount", Type: "decimal"},
	{Name: "status", Type: "string", Distinct: 6, Length: 8},
	{Name: "updated_at", Type: "timestamp"},
	{Name: "note", Type: "string", Length: 64, Nulls: 0.3},
}

var (
	keyKinds  = []string{"ordered", "random", "uuid"}
	typeNames = []string{"int", "bigint", "double", "decimal", "boolean", "string", "date", "timestamp"}

	inserts = scenarios.Mix{Insert: 1}
	updates = scenarios.Mix{Update: 1}
	deletes = scenarios.Mix{Delete: 1}
	noops   = scenarios.Mix{Noop: 1}
	uniform = scenarios.Locality{Kind: "uniform"}
)

// oneColumn is a table of ordered keys and one column, named "c".
func oneColumn(loadRows int64, c scenarios.Column) scenarios.Table {
	c.Name = "c"
	return scenarios.Table{Rows: loadRows, Keys: "ordered", Columns: []scenarios.Column{c}}
}

func narrow(loadRows int64) scenarios.Table {
	return oneColumn(loadRows, scenarios.Column{Type: "bigint"})
}

// oneCommit is a phase of a minute.
func oneCommit(changes int64, m scenarios.Mix, l scenarios.Locality) scenarios.Phase {
	return scenarios.Phase{Commits: 1, CommitEvery: time.Minute, Batch: changes, Mix: m, Locality: l}
}

// play runs the phases to their end.
func play(table scenarios.Table, phases ...scenarios.Phase) (*Stream, []Batch) {
	s := NewStream(table, phases, 1)
	var batches []Batch
	for _, c := range timeline.New(phases, 50).Commits {
		batches = append(batches, s.Next(c))
	}
	return s, batches
}

func indexes(n int) []int32 {
	at := make([]int32, n)
	for i := range at {
		at[i] = int32(i)
	}
	return at
}

func loadColumns(s *Stream) rows.Columns {
	source := s.Load().Rows
	cols := rows.NewColumns(s.Schema().Fields)
	for i := range cols {
		source.Take(&cols[i], i, indexes(source.Len()))
	}
	return cols
}

func columnsOf(b Batch) rows.Columns { return b.Rows.(rows.Columns) }

func keysOf(b Batch) []int64 { return columnsOf(b)[rows.KeyColumn].Ints }

func tally[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, v := range values {
		counts[v]++
	}
	return counts
}

func countBetween(values []int64, lo, hi int64) int {
	n := 0
	for _, v := range values {
		if lo <= v && v <= hi {
			n++
		}
	}
	return n
}

// checkBinomial allows four standard deviations, which a right generator exceeds once in 16,000.
func checkBinomial(t *testing.T, what string, got, trials int, p float64) {
	t.Helper()
	want, deviation := float64(trials)*p, math.Sqrt(float64(trials)*p*(1-p))
	if math.Abs(float64(got)-want) > 4*deviation+0.5 {
		t.Errorf("%s: %d of %d, want %.0f ± %.0f", what, got, trials, want, 4*deviation)
	}
}

func checkWithin(t *testing.T, what string, got, lo, hi float64) {
	t.Helper()
	t.Logf("%s = %.4g", what, got)
	if !(lo <= got && got <= hi) {
		t.Errorf("%s = %.4g, want %.4g to %.4g", what, got, lo, hi)
	}
}
