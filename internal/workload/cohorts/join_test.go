package cohorts

import (
	"math"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// countKeys sorts the keys of real batches as one batch's Counts does. Ordered keys count up from one.
func countKeys(batches []workloads.Batch, lastOld int64) (c Counts) {
	last := map[int64]rows.Op{}
	for _, b := range batches {
		for i, key := range b.Rows.(rows.Columns)[rows.KeyColumn].Ints {
			last[key] = b.Op(i)
			c.Repeats++
		}
	}
	for key, op := range last {
		switch isNew := key > lastOld; {
		case isNew && op == rows.Delete:
			c.Ghosts++
		case isNew:
			c.Inserts++
		case op == rows.Delete:
			c.Deletes++
		default:
			c.Updates++
		}
	}
	c.Repeats -= c.Keys()
	return c
}

func TestAJoinedBatchHasTheKeysOfARealOne(t *testing.T) {
	mixed := scenarios.Mix{Insert: 3, Update: 5, Delete: 2}
	for name, l := range map[string]scenarios.Locality{
		"uniform": {Kind: "uniform"},
		"zipf":    {Kind: "zipf", S: 1.1},
		"hot":     {Kind: "hot", Window: scenarios.Window{Rows: 300}, Share: 0.9},
		"recent":  {Kind: "recent", Window: scenarios.Window{Share: 0.05}, Share: 0.99},
		"oldest":  {Kind: "oldest", Window: scenarios.Window{Rows: 400}, Share: 1},
	} {
		for _, by := range []string{"", "time", "tenant"} {
			t.Run(name+" "+by, func(t *testing.T) {
				table, phases := orders, phaseOf(mixed, l)
				if by != "" {
					table.Partitions, table.PartitionBy, table.PartitionEvery, table.PartitionSkew = 40, by, 7*time.Minute, 1
				}
				counted, actual := New(table, phases, 1), workloads.NewStream(table, phases, 1)
				counted.Load()
				var batches []*Changes
				var drawn []workloads.Batch
				for _, c := range timeline.New(phases, 1).Commits {
					b, _ := counted.Next(c)
					batches, drawn = append(batches, b), append(drawn, actual.Next(c))
				}
				for _, n := range []int{2, 5, 30} {
					got, want := Join(batches[:n]), countKeys(drawn[:n], table.Rows)
					near := func(what string, got, want int64) {
						wantNear(t, what, float64(got), float64(want), 0.07*float64(want)+4*math.Sqrt(float64(want)+4))
					}
					near("inserts", got.Inserts, want.Inserts)
					near("ghosts", got.Ghosts, want.Ghosts)
					near("old keys", got.Updates+got.Deletes, want.Updates+want.Deletes)
					near("deletes", got.Deletes, want.Deletes)
					checkPartitions(t, got, batches[:n])
				}
			})
		}
	}
}

// checkPartitions holds each partition to the changes and the growth that it has in the separate batches.
func checkPartitions(t *testing.T, joined *Changes, batches []*Changes) {
	changes, growth := map[int]int64{}, map[int]int64{}
	for _, b := range batches {
		for _, part := range b.Partitions() {
			changes[part.Partition] += part.Len()
			growth[part.Partition] += part.Inserts - part.Deletes
		}
	}
	var sum Counts
	for _, part := range joined.Partitions() {
		sum.add(part.Counts)
		if p := part.Partition; part.Len() != changes[p] || part.Inserts-part.Deletes != growth[p] || min(part.Inserts, part.Ghosts, part.Repeats) < 0 {
			t.Errorf("partition %d has %+v, after %d changes that add %d rows", p, part.Counts, changes[p], growth[p])
		}
	}
	if len(joined.Partitions()) != len(changes) || sum != joined.Counts {
		t.Errorf("%d of %d partitions add up to %+v of %+v", len(joined.Partitions()), len(changes), sum, joined.Counts)
	}
}
