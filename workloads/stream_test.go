package workloads

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
)

var churn = scenarios.Mix{Insert: 20, Update: 60, Delete: 5, Noop: 15}

func TestMix(t *testing.T) {
	const n = 40_000
	_, batches := play(narrow(1000), oneCommit(n, churn, uniform))
	b := batches[0]
	for _, half := range [][]rows.Op{b.Ops[:n/2], b.Ops[n/2:]} {
		counts := tally(half)
		checkBinomial(t, "inserts", counts[rows.Insert], n/2, 0.20)
		checkBinomial(t, "updates and no-ops", counts[rows.Update], n/2, 0.75)
		checkBinomial(t, "deletes", counts[rows.Delete], n/2, 0.05)
	}
	checkBinomial(t, "no-ops", n-int(b.Altered), n, 0.15)
}

func TestPartsAreShuffledTogether(t *testing.T) {
	peak := oneCommit(3000, inserts, uniform)
	peak.Every = time.Hour
	_, batches := play(narrow(10), oneCommit(1000, updates, uniform), peak)
	ops := batches[0].Ops
	if counts := tally(ops); len(batches) != 1 || counts[rows.Insert] != 3000 || counts[rows.Update] != 1000 {
		t.Fatalf("%d batches, the first with %v", len(batches), counts)
	}
	checkBinomial(t, "updates in the first half", tally(ops[:2000])[rows.Update], 2000, 0.25)
}

func TestChangesWithNoRowAreLeftOut(t *testing.T) {
	_, batches := play(narrow(7),
		oneCommit(10, deletes, uniform), oneCommit(10, updates, uniform), oneCommit(10, noops, uniform), oneCommit(2, inserts, uniform))
	for i, want := range []int{7, 0, 0, 2} {
		if b := batches[i]; b.Rows.Len() != want || len(b.Ops) != want || b.Altered != int64(want) {
			t.Errorf("batch %d has %d rows, %d operations and %d altered, want %d", i, b.Rows.Len(), len(b.Ops), b.Altered, want)
		}
	}
	if got := keysOf(batches[3]); !slices.Equal(got, []int64{8, 9}) {
		t.Errorf("inserted keys %v, want 8 and 9", got)
	}
}

func TestUpdatesAlterARowIfTheColumnsAllow(t *testing.T) {
	for column, want := range map[scenarios.Column]int64{
		{Type: "boolean"}:                        200,
		{Type: "int", Distinct: 1, Nulls: 0.99}:  200,
		{Type: "string", Distinct: 2, Length: 1}: 200,
		{Type: "int", Distinct: 1}:               0,
		{Type: "string", Nulls: 1}:               0,
		{Type: "date"}:                           0,
	} {
		if _, batches := play(oneColumn(3, column), oneCommit(200, updates, uniform)); batches[0].Altered != want {
			t.Errorf("%+v: %d updates altered a row, want %d", column, batches[0].Altered, want)
		}
	}
}

// checksum covers a whole run's rows and operations.
func checksum(keys string, seed int64, withReads bool) uint64 {
	table := scenarios.Table{Rows: 500, Keys: keys, Columns: ordersColumns, Partitions: 5, PartitionBy: "tenant", PartitionSkew: 1}
	hot, skewed := windowed("hot", scenarios.Window{Rows: 9}, 0.9), scenarios.Locality{Kind: "zipf", S: 0.9}
	phases := []scenarios.Phase{oneCommit(4000, churn, uniform), oneCommit(500, churn, skewed), oneCommit(500, churn, hot)}
	s := NewStream(table, phases, seed)
	var sum oracle.Sum
	sum.Add(loadColumns(s))
	for round, c := range timeline.New(phases, 50).Commits {
		if withReads {
			s.Queries(scenarios.Read{Kind: "point", Count: 3, Locality: skewed}, 0, round)
			s.Queries(scenarios.Read{Kind: "range", Count: 3, Locality: hot, Selectivity: 0.1}, 1, round)
		}
		b := s.Next(c)
		order := rows.Column{}
		for i, op := range b.Ops {
			order.AppendInt(int64(i)<<2 | int64(op))
		}
		sum.Add(append(slices.Clone(columnsOf(b)), order))
	}
	return sum.Checksum
}

// The constants tie a seed to its rows on every machine. Changing one changes every saved result.
func TestSeedFixesEverything(t *testing.T) {
	for keys, want := range map[string]uint64{"ordered": 0xe8555fd99933b588, "random": 0x1199ea3d2508d819, "uuid": 0x0e3bcde66cbd6baa} {
		if got := checksum(keys, 1, false); got != want {
			t.Errorf("%s keys: checksum %#x, want %#x", keys, got, want)
		}
		if checksum(keys, 1, true) != want {
			t.Errorf("%s keys: reads disturbed the changes", keys)
		}
		if checksum(keys, 2, false) == want {
			t.Errorf("%s keys: another seed gave the same rows", keys)
		}
	}
}

func TestLoadIsUnmovedByChangesAndConcurrentUse(t *testing.T) {
	phases := []scenarios.Phase{oneCommit(3000, churn, uniform)}
	table := scenarios.Table{Rows: 1000, Keys: "uuid", Columns: ordersColumns}
	want, s := loadColumns(NewStream(table, phases, 1)), NewStream(table, phases, 1)
	backwards := indexes(1000)
	slices.Reverse(backwards)
	compare := func() {
		for i := range want {
			got, expected := rows.Column{Type: want[i].Type}, rows.Column{Type: want[i].Type}
			s.Load().Rows.Take(&got, i, backwards[:300])
			s.Load().Rows.Take(&got, i, backwards[300:])
			want.Take(&expected, i, backwards)
			if !reflect.DeepEqual(got, expected) {
				t.Errorf("column %d differs", i)
			}
		}
	}
	var wg sync.WaitGroup
	wg.Go(compare)
	wg.Go(compare)
	s.Next(timeline.New(phases, 50).Commits[0])
	wg.Wait()
	compare()
}

func TestTakeDoesNotAllocate(t *testing.T) {
	s := NewStream(scenarios.Table{Rows: 1000, Keys: "uuid", Columns: ordersColumns}, nil, 1)
	source, cols, at := s.Load().Rows, loadColumns(s), indexes(1000)
	if n := testing.AllocsPerRun(5, func() {
		for i := range cols {
			cols[i].Reset()
			source.Take(&cols[i], i, at)
		}
	}); n > 2 {
		t.Errorf("%v allocations for 1,000 rows", n)
	}
}

func drawTable(t *rapid.T) scenarios.Table {
	table := scenarios.Table{Rows: rapid.Int64Range(0, 150).Draw(t, "rows"), Keys: rapid.SampledFrom(keyKinds).Draw(t, "keys")}
	for i := range rapid.IntRange(0, 3).Draw(t, "columns") {
		table.Columns = append(table.Columns, scenarios.Column{
			Name:     fmt.Sprint("c", i),
			Type:     rapid.SampledFrom(typeNames).Draw(t, "type"),
			Distinct: rapid.SampledFrom([]int64{0, 1, 2, 1e6, 1e18}).Draw(t, "distinct"),
			Length:   rapid.IntRange(1, 70).Draw(t, "length"),
			Nulls:    rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, "nulls"),
		})
	}
	if table.PartitionBy = rapid.SampledFrom([]string{"", "time", "tenant"}).Draw(t, "by"); table.PartitionBy != "" {
		table.Partitions, table.PartitionEvery, table.PartitionSkew = rapid.IntRange(1, 5).Draw(t, "partitions"), time.Minute, 1
	}
	return table
}

func drawLocality(t *rapid.T) scenarios.Locality {
	return scenarios.Locality{
		Kind:   rapid.SampledFrom([]string{"uniform", "zipf", "recent", "oldest", "hot"}).Draw(t, "locality"),
		S:      rapid.Float64Range(0.01, 20).Draw(t, "s"),
		Window: rapid.SampledFrom([]scenarios.Window{{Share: 0.1}, {Share: 1}, {Rows: 5}, {Age: time.Minute}}).Draw(t, "window"),
		Share:  rapid.Float64Range(0, 1).Draw(t, "share"),
	}
}

func drawPhases(t *rapid.T) []scenarios.Phase {
	phases := make([]scenarios.Phase, rapid.IntRange(1, 3).Draw(t, "phases"))
	for i := range phases {
		m := rapid.SampledFrom([]scenarios.Mix{churn, inserts, updates, deletes, noops, {Insert: 1, Delete: 1}}).Draw(t, "mix")
		phases[i] = oneCommit(rapid.Int64Range(0, 80).Draw(t, "batch"), m, drawLocality(t))
		phases[i].Commits = 2
		if i > 0 && rapid.Bool().Draw(t, "recurs") {
			phases[i].Every, phases[i].CommitEvery = 90*time.Second, 20*time.Second
		}
	}
	return phases
}

// model is a table as plain as can be: each live key's row, printed, and its partition.
type model struct {
	schema     rows.Schema
	rows       map[string]string
	partitions map[string]int
}

// apply returns how many changes altered a row.
func (m *model) apply(t *rapid.T, cols rows.Columns, changes rows.Changes) (altered int64) {
	for i := range cols.Len() {
		key, row, partition := cols[rows.KeyColumn].Key(i), "", 0
		for j := range cols {
			row += fmt.Sprintf("%v %q,", cols[j].IsNull(i), cols[j].Key(i))
		}
		if m.schema.Partitioned {
			partition = int(cols[m.schema.PartitionColumn()].Ints[i])
		}
		if was, ok := m.partitions[key]; ok && (was != partition || changes.Op(i) == rows.Insert) {
			t.Fatalf("key %q was used again, or moved from partition %d to %d", key, was, partition)
		}
		old := m.rows[key]
		m.rows[key], m.partitions[key] = row, partition
		if changes.Op(i) == rows.Delete {
			if row != old {
				t.Fatalf("a delete carried %s, not %s", row, old)
			}
			delete(m.rows, key)
		}
		if m.rows[key] != old {
			altered++
		}
	}
	return altered
}

func TestAnyStreamIsAValidHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		phases := drawPhases(t)
		s := NewStream(drawTable(t), phases, rapid.Int64().Draw(t, "seed"))
		schema := s.Schema()
		filter := rapid.IntRange(0, len(schema.Fields)-1).Draw(t, "filter")
		o := oracle.New(schema, []oracle.View{{Columns: schema.All(), Filter: filter}})
		m := &model{schema: schema, rows: map[string]string{}, partitions: map[string]int{}}
		m.apply(t, loadColumns(s), s.Load())
		if err := o.Apply(s.Load()); err != nil {
			t.Fatal(err)
		}
		read := scenarios.Read{Count: 2, Column: schema.Fields[filter].Name, Locality: drawLocality(t)}
		read.Selectivity = rapid.Float64Range(0, 1).Draw(t, "selectivity")
		for round, c := range timeline.New(phases, 50).Commits {
			b := s.Next(c)
			if err := o.Apply(b.Changes); err != nil {
				t.Fatal(err)
			}
			if altered := m.apply(t, columnsOf(b), b.Changes); b.Altered != altered || b.LiveRows != o.Rows() {
				t.Fatalf("%d altered and %d live, want %d and %d", b.Altered, b.LiveRows, altered, o.Rows())
			}
			for _, read.Kind = range []string{"scan", "point", "range", "filter"} {
				for _, q := range s.Queries(read, 0, round) {
					mayBeAllNull := read.Kind == "filter" && schema.Fields[filter].Nullable
					if got := o.Now().Expect(q).Rows; (got > 0) != (o.Rows() > 0) && !mayBeAllNull {
						t.Fatalf("a %s returned %d of %d rows", read.Kind, got, o.Rows())
					}
					if q.Lookup && o.Rows() > 0 && q.Partition != m.partitions[q.Where.Min] {
						t.Fatalf("a lookup went to partition %d, not %d", q.Partition, m.partitions[q.Where.Min])
					}
				}
			}
		}
		for row := 1; row < s.history.inserted(); row++ {
			if s.history.insertedMicros(row) < s.history.insertedMicros(row-1) {
				t.Fatalf("row %d is older than the one before it", row)
			}
		}
	})
}

func BenchmarkNext(b *testing.B) {
	const batch = 10_000
	recent := windowed("recent", scenarios.Window{Age: 24 * time.Hour}, 0.9)
	for _, l := range []scenarios.Locality{uniform, {Kind: "zipf", S: 1}, recent} {
		b.Run(l.Kind, func(b *testing.B) {
			s := NewStream(scenarios.Table{Rows: 1 << 20, Columns: ordersColumns}, []scenarios.Phase{oneCommit(batch, churn, l)}, 1)
			c := timeline.Commit{Interval: time.Minute, Parts: []timeline.Part{{Changes: batch}}}
			for b.Loop() {
				c.Time += c.Interval
				s.Next(c)
			}
			b.ReportMetric(float64(b.N)*batch/b.Elapsed().Seconds()/1e6, "Mrows/s")
		})
	}
}
