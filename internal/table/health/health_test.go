package health

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
)

func TestTotalEqualsAWalkOverAllShards(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table Table
		latest := map[formats.Shard]Shard{}
		draw := func() int64 { return rapid.Int64Range(0, 4).Draw(t, "level") }
		for range 20 {
			shard := formats.Shard{Bucket: int(draw())}
			latest[shard] = Shard{draw(), draw(), draw(), draw(), draw(), draw(), draw(), draw(), [Levels]int64{2: draw()}}
			table.Set(shard, latest[shard])
			var want Shard
			for _, s := range latest {
				want = Shard{
					max(want.L0Files, s.L0Files), max(want.SortedRuns, s.SortedRuns),
					max(want.MergeWidth, s.MergeWidth), max(want.DeleteMemoryBytes, s.DeleteMemoryBytes),
					want.DebtBytes + s.DebtBytes, want.CleanRows + s.CleanRows,
					want.UncleanRows + s.UncleanRows, want.UncleanBytes + s.UncleanBytes, [Levels]int64{2: want.FilesByLevel[2] + s.FilesByLevel[2]},
				}
			}
			if got := table.Total(); got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestDebtCountsAFileOnce(t *testing.T) {
	a, b := &formats.File{ID: 1, SizeBytes: 10}, &formats.File{ID: 2, SizeBytes: 5}
	elsewhere := formats.Job{Shard: formats.Shard{Bucket: 1}, Inputs: []*formats.File{{ID: 3, SizeBytes: 100}}}
	if got := Debt(formats.Shard{}, []formats.Job{{Inputs: []*formats.File{a}}, {Inputs: []*formats.File{a, b}}, elsewhere}); got != 15 {
		t.Errorf("got %d, want 15", got)
	}
}
