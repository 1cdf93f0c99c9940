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
	// commits has an entry for each.
	commits []commitTimes

	// further lists the gauges that only some tables have, and last is the last reading in the series.
	further []int
	last    reading
	// waiting holds readings until the gaps before them can be filled, and filled counts those gaps.
	waiting []reading
	filled  int
}

func newGauges(t *Table) gauges {
	g := gauges{t: t, measured: t.Current(), stale: map[formats.Shard]bool{}, unseenSince: queue.Never}
	if _, ok := t.Layout.(layout.Tiered); ok {
		g.further = append(g.further, tieringLagSeconds)
	}
	if t.Parts.HasLevels {
		g.further = append(g.further, l0Files, sortedRuns)
		for level := range health.Levels {
			g.further = append(g.further, levelFiles+level)
		}
	}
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
	times := commitTimes{(c.End - c.Start).Seconds(), g.lag.Seconds(), g.freshness.Seconds()}
	s, gap := g.t.leaper.at(c.Start)
	if gap != nil {
		gap.commits++
		return
	}
	if g.commits = append(g.commits, times); s != nil {
		s.commits, s.readings.commits = s.commits+1, append(s.readings.commits, times)
	}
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
	if g.t.leaper.leaping() == nil {
		g.measure()
	}
	t, all, weight := g.t, g.shards.Total(), &g.t.Store.Weight
	now := min(t.scheduler.Now(), t.spec.Timeline.End) // what is left to do then shows at that last instant
	r := reading{at: now}
	v := &r.values
	// Every row of a clean split is live, so the rest of the live rows are what settling writes.
	if all.UncleanRows > 0 {
		v[settleBytes] = math.Round(float64(max(g.liveRows-weight.Of(all.CleanRows), 0)) * float64(all.UncleanBytes) / float64(all.UncleanRows))
	}
	cleanBytes := float64(g.liveRows) * t.spec.Sizes.RowBytes
	v[storedBytes], v[storedLiveBytes] = float64(t.Store.StoredBytes()), float64(weight.Of(t.Layout.LiveBytes()))
	v[storedMetadataBytes] = float64(t.Store.StoredBytesOf(ledger.Metadata) - t.Layout.InlinedBytes())
	v[storedRetainedBytes], v[storedFiles] = v[storedBytes]-v[storedLiveBytes]-v[storedMetadataBytes], float64(t.Store.StoredFiles())
	v[spaceAmp], v[storedAmp] = series.Ratio(v[storedLiveBytes], cleanBytes), series.Ratio(v[storedBytes], cleanBytes)
	v[debtBytes], v[mergeWidth], v[deleteMemoryBytes] = float64(weight.Of(all.DebtBytes)), float64(all.MergeWidth), float64(all.DeleteMemoryBytes)
	v[dataFiles], v[deleteFiles] = float64(weight.Of(g.measured.DataFiles)), float64(weight.Of(g.measured.DeleteFiles))
	v[lagSeconds], v[freshnessSeconds] = g.lag.Seconds(), g.freshness.Seconds()
	v[bytesIngest], v[bytesCompaction] = float64(t.account.total.bytesBy[ingest]), float64(t.account.total.bytesBy[compaction])
	v[l0Files], v[sortedRuns] = float64(all.L0Files), float64(all.SortedRuns)
	for level, files := range all.FilesByLevel {
		v[levelFiles+level] = float64(weight.Of(files))
	}
	if tiered, ok := t.Layout.(layout.Tiered); ok {
		v[tieringLagSeconds] = (now - min(tiered.UntieredSince(), now)).Seconds()
	}
	switch s, gap := t.leaper.at(now); {
	case t.leaper == nil:
		g.record(r)
	case gap != nil:
		gap.readings.all = append(gap.readings.all, r)
	case s != nil:
		s.readings.all = append(s.readings.all, r)
		fallthrough
	default:
		g.waiting = append(g.waiting, r)
	}
}
