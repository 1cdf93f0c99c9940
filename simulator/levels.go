package simulator

import (
	"math"
	"slices"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/health"
	"github.com/wabench/wabench/internal/table/layout"
)

// lsmLevels are the levels that only an LSM has.
var lsmLevels = []string{"l0_files", "sorted_runs"}

// levels measures a table's state over time. It measures again only the shards that changed.
type levels struct {
	measured *layout.Snapshot
	shards   health.Table
	stale    map[formats.Shard]bool
	series   recorder
	// lateStored is the stored bytes of the run's last quarter, which is nearest to a steady state.
	lateStored series.Track
}

func newLevels(empty *layout.Snapshot, end time.Duration) levels {
	return levels{measured: empty, stale: map[formats.Shard]bool{}, lateStored: series.Track{From: 0.75 * end.Seconds()}}
}

// touch has a shard measured again, although its files may be the same.
func (l *levels) touch(shard formats.Shard) { l.stale[shard] = true }

// sample adds the table's present state to the series.
func (t *table) sample() {
	l, snap := &t.levels, t.layout.Current()
	for _, shard := range snap.Changed(l.measured) {
		l.touch(shard)
	}
	for shard := range l.stale {
		var s health.Shard
		snap.Lend(shard, func(view formats.Snapshot) { s = health.Measure(view, shard, t.parts.Strategy, t.lab.keyBytes()) })
		s.DebtBytes = t.debt(shard)
		l.shards.Set(shard, s)
	}
	l.measured = snap
	clear(l.stale)

	all := l.shards.Total()
	// Every row of a clean split is live, so the rest of the live rows are what settling writes.
	var settleBytes float64
	if all.UncleanRows > 0 {
		settleBytes = math.Round(float64(max(t.liveRows-all.CleanRows, 0)) * float64(all.UncleanBytes) / float64(all.UncleanRows))
	}
	cleanBytes := float64(t.liveRows) * t.lab.sizes.RowBytes
	l.lateStored.Add(t.now.Seconds(), float64(t.store.StoredBytes()))
	l.series.at(t.now, t.lab.timeline.End)
	add := l.series.add
	add("debt_bytes", float64(all.DebtBytes))
	add("settle_bytes", settleBytes)
	add("space_amp", ratio(float64(t.layout.LiveBytes()), cleanBytes))
	add("stored_amp", ratio(float64(t.store.StoredBytes()), cleanBytes))
	add("stored_bytes", float64(t.store.StoredBytes()))
	metadataBytes := t.store.StoredBytesOf(ledger.Metadata) - t.layout.InlinedBytes()
	add("stored_live_bytes", float64(t.layout.LiveBytes()))
	add("stored_retained_bytes", float64(t.store.StoredBytes()-t.layout.LiveBytes()-metadataBytes))
	add("stored_metadata_bytes", float64(metadataBytes))
	add("merge_width", float64(all.MergeWidth))
	add("data_files", float64(snap.DataFiles))
	add("delete_files", float64(snap.DeleteFiles))
	add("delete_memory_bytes", float64(all.DeleteMemoryBytes))
	add("lag_s", t.lag.Seconds())
	add("freshness_s", t.freshness.Seconds())
	add("bytes_ingest", float64(t.account.total.bytesBy[ingest]))
	add("bytes_compaction", float64(t.account.total.bytesBy[compaction]))
	if t.parts.HasLevels {
		add("l0_files", float64(all.L0Files))
		add("sorted_runs", float64(all.SortedRuns))
	}
}

func (l *Lab) keyBytes() int64 {
	if l.trace != nil {
		return l.trace.KeyBytes
	}
	if l.table.Keys == "uuid" {
		return 36
	}
	return 8
}

// debt is the input of a shard's job and of what would be picked now, each file counted once.
func (t *table) debt(shard formats.Shard) int64 {
	switch upkeep := t.parts.Upkeep(); {
	case upkeep == nil:
		return 0
	case t.parts.Compactor == nil:
		return health.Debt(shard, upkeep.Pick(t.layout.Current(), shard, formats.Tick{}))
	}
	picks := t.pick(shard)
	if j := t.jobs.busy[shard]; j != nil {
		picks = append(slices.Clip(picks), j.picksIn(shard)...)
	}
	return health.Debt(shard, picks)
}
