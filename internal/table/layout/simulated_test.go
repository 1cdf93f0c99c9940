package layout_test

import (
	"math"
	"testing"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/delta"
	"github.com/wabench/wabench/internal/table/iceberg"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/table/paimon"
)

var (
	tinyCommits = shape{name: "tiny", partitions: 1, buckets: 2, files: 1, busy: 1, share: 0.8, upkeep: 30, retain: 20 * time.Minute}
	recentDays  = shape{name: "recent", partitions: 24, buckets: 2, files: 3, busy: 2, tail: 3, share: 0.8, upkeep: 20, retain: 15 * time.Minute}
	manyFiles   = shape{name: "many", partitions: 1, buckets: 4, files: 150, busy: 1, share: 0.25, upkeep: 15, retain: 10 * time.Minute}
)

// outcome is what a run has cost, with the levels and the readers' work summed over its commits.
type outcome struct {
	// near has the figures that depend on the size of metadata, and exact the others.
	near, exact map[string]int64
}

func run(t *testing.T, sys system, sh shape, commits int, simulated bool) outcome {
	d := newDriver(t, sys, sh, simulated)
	var planning, following ledger.Task
	d.ingested = func() { d.ChargeChange(&following) }
	o := outcome{map[string]int64{}, map[string]int64{}}
	for range commits {
		d.step()
		d.ChargePlanning(&planning, layout.Partitions{})
		d.ChargePlanning(&planning, layout.Partitions{One: true})
		o.near["metadata stored"] += d.store.StoredBytesOf(ledger.Metadata)
		o.exact["data stored"] += d.store.StoredBytesOf(ledger.Data)
		o.exact["deletes stored"] += d.store.StoredBytesOf(ledger.Deletes)
		o.exact["changelog stored"] += d.store.StoredBytesOf(ledger.Changelog)
		o.exact["live bytes"] += d.LiveBytes()
		o.exact["delete files"] += d.Current().DeleteFiles
		o.exact["oldest"] += d.Oldest()
	}
	o.near["metadata written"], o.near["metadata encoded"] = d.metadataBytes, d.spent.EncodeBytes
	for who, work := range map[string]ledger.Work{"writer": d.spent, "planner": planning.Total(), "follower": following.Total()} {
		o.near[who+" read"], o.near[who+" decoded"] = work.ReadBytes, work.DecodeBytes
		o.exact[who+" gets"], o.exact[who+" puts"], o.exact[who+" lists"] = work.Gets, work.Puts, work.Lists
	}
	for _, shard := range d.Current().Shards() {
		for _, f := range append(d.Current().AllDeletes(shard), d.Current().Files(shard)...) {
			if f.Contents != f.ID || simulated && f.Columns != nil {
				t.Fatalf("a snapshot has the descriptor %+v", f)
			}
		}
	}
	return o
}

func compare(t *testing.T, sys system, sh shape, commits int) {
	want, got := run(t, sys, sh, commits, false), run(t, sys, sh, commits, true)
	for name, n := range want.exact {
		if got.exact[name] != n {
			t.Errorf("%s: simulated %d, real %d", name, got.exact[name], n)
		}
	}
	for name, n := range want.near {
		if miss := float64(got.near[name]-n) / float64(n); math.Abs(miss) > 0.03 {
			t.Errorf("%s: simulated %d, real %d (%+.1f%%)", name, got.near[name], n, 100*miss)
		}
	}
}

func TestSimulatedTablesCostWhatRealOnesDo(t *testing.T) {
	for _, sys := range allSystems {
		t.Run(sys.name+"/tiny", func(t *testing.T) { compare(t, sys, tinyCommits, 130) })
		t.Run(sys.name+"/recent", func(t *testing.T) { compare(t, sys, recentDays, 45) })
		t.Run(sys.name+"/many", func(t *testing.T) { compare(t, sys, manyFiles, 21) })
	}
}

func TestSimulatedTablesFollowTheirOptions(t *testing.T) {
	for _, sys := range []system{
		icebergSystem("iceberg that tidies up", formats.EqualityDeletes, func(o *iceberg.Options) {
			o.RemoveDangling, o.DeleteAfterCommit, o.PreviousVersions, o.MinCountToMerge = true, true, 3, 8
		}),
		paimonSystem("paimon that merges fully", func(o *paimon.Options) { o.ManifestFullMergeBytes = 1 }),
		deltaSystem("delta with a change feed", delta.Spark, formats.Vector, func(o *delta.Options) {
			o.Codec, o.ChangeFeed, o.LogVacuum, o.FileRetention = "snappy", true, true, 15*time.Minute
		}),
		deltaSystem("delta without checksums", delta.Spark, formats.Data, func(o *delta.Options) {
			o.Checksums, o.StatsAsStruct, o.IndexedColumns = false, false, 0
		}),
		deltaSystem("delta-rs that cleans its log", delta.DeltaRS, formats.Data, func(o *delta.Options) {
			o.LogRetention, o.FileRetention = 15*time.Minute, 15*time.Minute
		}),
	} {
		t.Run(sys.name, func(t *testing.T) { compare(t, sys, recentDays, 45) })
	}
}

func TestALargeCommitRollsIntoAsManyManifests(t *testing.T) {
	load := shape{partitions: 1, buckets: 4, files: 700, busy: 1, upkeep: 9}
	compare(t, icebergSystem("iceberg", formats.Data, func(o *iceberg.Options) { o.ManifestBytes = 70 << 10 }), load, 1)
	compare(t, paimonSystem("paimon", func(o *paimon.Options) { o.ManifestTargetBytes = 40 << 10 }), load, 1)
}

func TestIcebergExpiryReadsEveryListOfALongHistory(t *testing.T) {
	const commits = 1500
	d := newDriver(t, icebergCoW, shape{partitions: 1, buckets: 1, files: 1, busy: 1, share: 1, upkeep: math.MaxInt}, true)
	for range commits {
		d.step()
	}
	var task ledger.Task
	d.must(d.Expire(&task, d.now(), d.now(), math.MaxInt64))
	// Beside the lists: the metadata file, the probe for its successor, and the first manifest.
	if got := task.Total(); got.Gets != commits+1+3 || d.Oldest() != 2 {
		t.Errorf("expiring up to snapshot %d took %+v", d.Oldest(), got)
	}
}
