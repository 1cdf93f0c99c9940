package sim

import (
	"math"
	"slices"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/sim/queue"
	"github.com/wabench/wabench/internal/sim/scheduler"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/health"
	"github.com/wabench/wabench/internal/table/layout"
)

// gauges measures a table's state over time. It measures again only the shards that changed.
type gauges struct {
	t        *Table
	measured *layout.Snapshot
	shards   health.Table
	// stale holds further shards to measure again, although their files may be the same.
	stale map[formats.Shard]bool
	// sizes has the files of each large shard when it was last measured. It is nil where no short cut is taken.
	sizes  map[formats.Shard]int
	series series.Recorder
	// billed is the stored bytes of a whole horizon, or of a run's last quarter, which is nearest to a steady state.
	billed series.Track

	liveRows       int64
	lag, freshness time.Duration
	// lastStart is that of the last commit.
	lastStart time.Duration
	// unseenSince is when the oldest change that a stale reader lacks was made, or [queue.Never].
	unseenSince time.Duration
	// These have an entry for each commit.
	commitSeconds, lagSeconds, freshnessSeconds []float64
}

func newGauges(t *Table) gauges {
	g := gauges{t: t, measured: t.Current(), stale: map[formats.Shard]bool{}, unseenSince: queue.Never}
	if t.takesShortCuts {
		g.sizes = map[formats.Shard]int{}
	}
	if !t.spec.IsHorizon {
		g.billed.From = 0.75 * t.spec.Timeline.End.Seconds()
	}
	return g
}

func (g *gauges) published(c layout.Commit) {
	if c.IsCompaction() {
		g.unseenSince = queue.Never
	}
}

func (g *gauges) committed(c scheduler.Commit) {
	oldest := min(c.Batch.Oldest, g.unseenSince)
	if g.t.Parts.FreshStrategy != nil && slices.ContainsFunc(c.Edit.Add, func(f *formats.File) bool { return f.Kind == formats.Log }) {
		g.unseenSince = oldest
	}
	g.lag, g.freshness, g.lastStart = c.Start-c.Due, c.End-oldest, c.Start
	g.commitSeconds = append(g.commitSeconds, (c.End - c.Start).Seconds())
	g.lagSeconds = append(g.lagSeconds, g.lag.Seconds())
	g.freshnessSeconds = append(g.freshnessSeconds, g.freshness.Seconds())
}

// largeShard is the files from which walking a shard costs more than a commit to it.
const largeShard = 512

// isAlmostAsMeasured spares a large shard its measuring until its files have changed by 2%, or a job comes by.
func (g *gauges) isAlmostAsMeasured(shard formats.Shard) bool {
	was, is := g.sizes[shard], g.t.Current().Size(shard)
	return was > 0 && max(is-was, was-is) < was/50
}

func (g *gauges) measure() {
	t, snap := g.t, g.t.Current()
	if t.scheduler.Now() >= t.spec.Timeline.End {
		for shard := range g.sizes {
			g.stale[shard] = true
		}
		g.sizes = nil
	}
	for _, shard := range snap.Changed(g.measured) {
		if !g.isAlmostAsMeasured(shard) {
			g.stale[shard] = true
		}
	}
	for shard := range g.stale {
		if size := snap.Size(shard); g.sizes != nil && size >= largeShard {
			g.sizes[shard] = size
		}
		var s health.Shard
		snap.Lend(shard, func(view formats.Snapshot) { s = health.Measure(view, shard, t.Parts.Strategy, t.spec.KeyBytes) })
		s.DebtBytes = t.scheduler.Debt(shard)
		g.shards.Set(shard, s)
	}
	g.measured = snap
	clear(g.stale)
}

// sample adds the table's present state to the series.
func (g *gauges) sample() {
	g.measure()
	t, all, weight := g.t, g.shards.Total(), &g.t.Store.Weight
	now := min(t.scheduler.Now(), t.spec.Timeline.End) // what is left to do then shows at that last instant
	// Every row of a clean split is live, so the rest of the live rows are what settling writes.
	var settleBytes float64
	if all.UncleanRows > 0 {
		settleBytes = math.Round(float64(max(g.liveRows-weight.Of(all.CleanRows), 0)) * float64(all.UncleanBytes) / float64(all.UncleanRows))
	}
	cleanBytes := float64(g.liveRows) * t.spec.Sizes.RowBytes
	storedBytes, liveBytes := float64(t.Store.StoredBytes()), float64(weight.Of(t.Layout.LiveBytes()))
	metadataBytes := float64(t.Store.StoredBytesOf(ledger.Metadata) - t.Layout.InlinedBytes())

	g.billed.Add(now.Seconds(), storedBytes)
	g.series.At(now, t.spec.Timeline.End)
	add := g.series.Add
	add("debt_bytes", float64(weight.Of(all.DebtBytes)))
	add("settle_bytes", settleBytes)
	add("space_amp", series.Ratio(liveBytes, cleanBytes))
	add("stored_amp", series.Ratio(storedBytes, cleanBytes))
	add("stored_bytes", storedBytes)
	add("stored_live_bytes", liveBytes)
	add("stored_retained_bytes", storedBytes-liveBytes-metadataBytes)
	add("stored_metadata_bytes", metadataBytes)
	add("stored_files", float64(t.Store.StoredFiles()))
	add("merge_width", float64(all.MergeWidth))
	add("data_files", float64(weight.Of(g.measured.DataFiles)))
	add("delete_files", float64(weight.Of(g.measured.DeleteFiles)))
	add("delete_memory_bytes", float64(all.DeleteMemoryBytes))
	add("lag_s", g.lag.Seconds())
	add("freshness_s", g.freshness.Seconds())
	add("bytes_ingest", float64(t.account.total.bytesBy[ingest]))
	add("bytes_compaction", float64(t.account.total.bytesBy[compaction]))
	if tiered, ok := t.Layout.(layout.Tiered); ok {
		add("tiering_lag_s", (now - min(tiered.UntieredSince(), now)).Seconds())
	}
	if t.Parts.HasLevels {
		add("l0_files", float64(all.L0Files))
		add("sorted_runs", float64(all.SortedRuns))
	}
}
