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

var orders = scenarios.Table{Rows: 20_000, Keys: "ordered", Columns: []scenarios.Column{{Name: "n", Type: "bigint"}}}

func phaseOf(mix scenarios.Mix, l scenarios.Locality) []scenarios.Phase {
	return []scenarios.Phase{{Commits: 30, CommitEvery: time.Minute, Batch: 1000, Mix: mix, Locality: l}}
}

// Batches, and the merge of all of them, must hold as many keys as real ones do.
func TestCountsFollowRealRows(t *testing.T) {
	updates, mixed := scenarios.Mix{Update: 1}, scenarios.Mix{Insert: 3, Update: 5, Delete: 2}
	for name, phases := range map[string][]scenarios.Phase{
		"uniform":       phaseOf(mixed, scenarios.Locality{Kind: "uniform"}),
		"zipf":          phaseOf(updates, scenarios.Locality{Kind: "zipf", S: 1.1}),
		"zipf deletes":  phaseOf(mixed, scenarios.Locality{Kind: "zipf", S: 1.1}),
		"hot count":     phaseOf(mixed, scenarios.Locality{Kind: "hot", Window: scenarios.Window{Rows: 300}, Share: 0.9}),
		"hot share":     phaseOf(updates, scenarios.Locality{Kind: "hot", Window: scenarios.Window{Share: 0.05}, Share: 0.9}),
		"recent":        phaseOf(mixed, scenarios.Locality{Kind: "recent", Window: scenarios.Window{Share: 0.05}, Share: 0.99}),
		"recent age":    phaseOf(mixed, scenarios.Locality{Kind: "recent", Window: scenarios.Window{Age: 5 * time.Minute}, Share: 1}),
		"within commit": phaseOf(scenarios.Mix{Insert: 1, Update: 1}, scenarios.Locality{Kind: "recent", Window: scenarios.Window{Rows: 200}, Share: 1}),
		"oldest":        phaseOf(mixed, scenarios.Locality{Kind: "oldest", Window: scenarios.Window{Rows: 400}, Share: 1}),
	} {
		t.Run(name, func(t *testing.T) {
			counted, actual := New(orders, phases, 1), workloads.NewStream(orders, phases, 1)
			counted.Load()
			var merged *Profile
			var gotOld, wantOld float64
			everChanged, inserted := map[int64]bool{}, orders.Rows
			for _, c := range timeline.New(phases, 1).Commits {
				b, _ := counted.Next(c)
				if b.Len() != 1000 {
					t.Fatalf("a batch has %+v", b.Counts)
				}
				gotOld += float64(b.Updates + b.Deletes)
				merged, _ = Stack([]Layer{{b.Place().Profile, 1, 1}, {merged, 1, 1}}, AllAges)

				before, old := inserted, map[int64]bool{}
				for _, key := range actual.Next(c).Rows.(rows.Columns)[rows.KeyColumn].Ints {
					if everChanged[key], inserted = true, max(inserted, key); key <= before {
						old[key] = true
					}
				}
				wantOld += float64(len(old))
			}
			wantNear(t, "old keys in the batches", gotOld, wantOld, 0.07*wantOld)
			wantNear(t, "keys in their merge", merged.Keys(), float64(len(everChanged)), 0.05*float64(len(everChanged)))
		})
	}
}

func TestPartsAddUpToTheBatch(t *testing.T) {
	phases := phaseOf(scenarios.Mix{Insert: 3, Update: 5, Delete: 2}, scenarios.Locality{Kind: "recent", Window: scenarios.Window{Rows: 200}, Share: 0.99})
	for _, by := range []string{"time", "tenant"} {
		table := orders
		table.Partitions, table.PartitionBy, table.PartitionEvery, table.PartitionSkew = 40, by, 7*time.Minute, 1
		s := New(table, phases, 1)
		s.Load()
		for _, c := range timeline.New(phases, 1).Commits {
			b, _ := s.Next(c)
			left := b.Counts
			for _, partition := range b.Partitions() {
				for _, part := range partition.Buckets(8) {
					if part == nil {
						continue
					}
					left = Counts{left.Inserts - part.Inserts, left.Ghosts - part.Ghosts, left.Updates - part.Updates, left.Deletes - part.Deletes, left.Repeats - part.Repeats}
					placed := part.Place()
					if from, to := placed.Ages(); math.Abs(placed.Keys()/float64(part.Keys())-1) > 0.5 || from < part.ages.From || to > part.ages.To {
						t.Fatalf("%+v of ages %v were placed as %v keys from %v to %v", part.Counts, part.ages, placed.Keys(), from, to)
					}
				}
			}
			if left != (Counts{}) {
				t.Fatalf("by %s, the parts leave %+v", by, left)
			}
		}
	}
}

func TestKeysKeepTheirOrderAndPlace(t *testing.T) {
	for _, keys := range []KeySpace{"ordered", "random", "uuid"} {
		last := ""
		for _, place := range []float64{0, 1, 255, 256, 1 << 30, RandomPlaces - 1} {
			key := keys.Key(place)
			if low, _ := keys.Bounds(place, place); key <= last || keys.Place(key) != place || string(low) != key {
				t.Errorf("%s: place %v is key %q, and then place %v", keys, place, key, keys.Place(key))
			}
			last = key
		}
	}
}
