package paimon

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/storage/store/storetest"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/workload/timeline"
)

func drawBounds(t *rapid.T, of rows.Type) (lower, upper formats.Key) {
	limit := map[rows.Type]int64{rows.Int: math.MaxInt32, rows.Date: math.MaxInt32, rows.TinyInt: math.MaxInt8}[of]
	draw := func() formats.Key {
		switch {
		case of == rows.String:
			return formats.Key(rapid.StringN(0, 24, -1).Draw(t, "text"))
		case of == rows.Boolean:
			return formats.Key(of.Key(rapid.Int64Range(0, 1).Draw(t, "flag")))
		case limit > 0:
			return formats.Key(of.Key(rapid.Int64Range(-limit-1, limit).Draw(t, "narrow")))
		}
		return formats.Key(of.Key(rapid.Int64Range(-1<<62, 1<<62).Draw(t, "wide")))
	}
	a, b := draw(), draw()
	return min(a, b), max(a, b)
}

func drawFile(t *rapid.T, x *fixture) *formats.File {
	partition := 0
	if x.schema.Partitioned {
		partition = rapid.IntRange(0, 3).Draw(t, "partition")
	}
	f := x.newFile(partition, rapid.IntRange(0, 1).Draw(t, "bucket"))
	f.Level = rapid.IntRange(0, 2).Draw(t, "level")
	f.MinKey, f.MaxKey = drawBounds(t, x.schema.Fields[0].Type)
	i := rapid.IntRange(0, len(f.Columns)-1).Draw(t, "column")
	c, of := &f.Columns[i], x.schema.Fields[i].Type
	c.Min, c.Max = drawBounds(t, of)
	if c.Nulls = rapid.SampledFrom([]int64{0, 3, f.Rows}).Draw(t, "nulls"); c.Nulls == 3 && of == rows.String {
		c.Min, c.Max = "", noUpperBound
	}
	return f
}

func drawEdit(t *rapid.T, x *fixture) (edit formats.Edit) {
	if rapid.Bool().Draw(t, "compaction") {
		for _, f := range filesOf(x.Current()) {
			switch rapid.IntRange(0, 3).Draw(t, "fate") {
			case 1:
				edit.Remove = append(edit.Remove, f)
			case 2:
				edit.Remove, edit.Add = append(edit.Remove, f), append(edit.Add, movedTo(f, f.Level+rapid.IntRange(0, 1).Draw(t, "step")))
			}
		}
	}
	for range rapid.IntRange(0, 3).Draw(t, "files") {
		edit.Add = append(edit.Add, drawFile(t, x))
	}
	return edit
}

// committed is what a test remembers of a snapshot.
type committed struct {
	files         []formats.File
	version       layout.Version
	metadataBytes int64
	addedRows     int64
}

func TestReaderGivesBackWhatWasCommitted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := defaults()
		options.Thin = rapid.Bool().Draw(t, "thin")
		options.MinSnapshots = rapid.IntRange(1, 6).Draw(t, "min snapshots")
		options.ManifestMergeMinCount = rapid.IntRange(1, 6).Draw(t, "merge count")
		options.ManifestTargetBytes = rapid.SampledFrom([]int64{1, 2200, 5000, 8 << 20}).Draw(t, "target")
		options.ManifestFullMergeBytes = rapid.SampledFrom([]int64{1, 7000, 16 << 20}).Draw(t, "full")
		key := rapid.SampledFrom([]rows.Type{rows.BigInt, rows.String}).Draw(t, "key")
		x := newFixture(t, everyType(key, rapid.Bool().Draw(t, "partitioned")), options)
		history := map[int64]committed{}
		for range rapid.IntRange(1, 14).Draw(t, "commits") {
			x.now += time.Duration(rapid.IntRange(0, 2).Draw(t, "minutes")) * time.Minute
			edit := drawEdit(t, x)
			task, number := x.commit(edit), x.Current().Number
			c := committed{
				files: contents(x.Current()), metadataBytes: task.Written[ledger.Metadata] - int64(len(hintText(number))),
				version: layout.Version{Number: number, Time: timeline.Epoch.Add(x.now), Operation: "COMPACT", Cause: layout.ByCompaction},
			}
			if len(edit.Remove) == 0 {
				c.version.Operation, c.version.Cause, c.addedRows = "APPEND", layout.ByIngest, 10*int64(len(edit.Add))
			}
			if history[number] = c; rapid.Bool().Draw(t, "expire") {
				x.expire(2*time.Minute, math.MaxInt64)
			}
		}
		checkHistory(t, x, history)
		checkOnlyReferencedFilesRemain(t, x)
		checkPlanning(t, x, layout.Partitions{One: rapid.Bool().Draw(t, "one"), Partition: rapid.IntRange(0, 4).Draw(t, "asked")})
	})
}

func checkHistory(t *rapid.T, x *fixture, history map[int64]committed) {
	r := open(t, x.backend)
	versions, err := r.Versions()
	check(t, err)
	equal(t, "snapshots", int64(len(versions)), x.Current().Number-x.Oldest()+1)
	equal(t, "complete", r.Info().Complete, x.Oldest() == 1)
	equal(t, "uncounted", r.Uncounted(), nil)
	var replayed *layout.Snapshot
	for _, v := range versions {
		want := history[v.Number]
		equal(t, "version", v, want.version)
		equal(t, "files", readFiles(t, r, v.Number), want.files)
		equal(t, "total records", r.snapshots[v.Number].TotalRecords, 10*int64(len(want.files)))
		change, err := r.Change(v.Number)
		check(t, err)
		equal(t, "changed rows", change.ChangedRows, want.addedRows)
		if replayed != nil || v.Number == 1 {
			metadataBytes, err := change.MetadataBytes()
			check(t, err)
			equal(t, "metadata bytes", metadataBytes, want.metadataBytes)
		}
		if replayed == nil {
			replayed, err = r.Snapshot(v.Number, layout.Partitions{})
		} else {
			replayed, err = replayed.With(change.Add, change.Remove)
		}
		check(t, err)
		equal(t, "replayed files", contents(replayed), want.files)
	}
}

func checkOnlyReferencedFilesRemain(t tester, x *fixture) {
	r := open(t, x.backend)
	referenced := map[string]bool{schemaPath(0): true, latestHint: true}
	if x.hasEarliestHint {
		referenced[earliestHint] = true
		equal(t, "earliest hint", x.backend[earliestHint].Bytes(), hintText(x.Oldest()))
	}
	for id := x.Oldest(); id <= r.Latest(); id++ {
		l, err := r.readLists(id)
		check(t, err)
		paths := []string{snapshotPath(id), manifestPath(r.snapshots[id].BaseList), manifestPath(r.snapshots[id].DeltaList)}
		for _, m := range l.all() {
			paths = append(paths, manifestPath(m.Name))
		}
		for _, f := range readFiles(t, r, id) {
			paths = append(paths, f.Path)
		}
		for _, path := range paths {
			referenced[path] = true
		}
	}
	equal(t, "stored files", slices.Sorted(maps.Keys(x.backend)), slices.Sorted(maps.Keys(referenced)))
}

func checkPlanning(t tester, x *fixture, only layout.Partitions) {
	var charged ledger.Task
	x.ChargePlanning(&charged, only)
	cold := store.New(x.backend)
	r, err := Open(cold)
	check(t, err)
	snapshot, err := r.Snapshot(r.Latest(), only)
	check(t, err)
	equal(t, "planning work", storetest.Requests(charged.Total()), cold.Fetched())
	elsewhere := func(f formats.File) bool { return only.One && f.Shard.Partition != only.Partition }
	equal(t, "the partition's files", append([]formats.File{}, contents(snapshot)...),
		append([]formats.File{}, slices.DeleteFunc(contents(x.Current()), elsewhere)...))
}

func BenchmarkColdPlan(b *testing.B) {
	x := plainFixture(b, defaults())
	var flushed []*formats.File
	for len(x.manifests) < 30 {
		if flushed = append(flushed, x.add(0, 4)...); len(flushed) == 12 {
			x.commit(formats.Edit{Remove: flushed, Add: []*formats.File{x.newFile(0, 0), x.newFile(0, 0)}})
			flushed = nil
		}
	}
	for b.Loop() {
		r := open(b, x.backend)
		_, err := r.Snapshot(r.Latest(), layout.Partitions{})
		check(b, err)
	}
}

func BenchmarkCommit(b *testing.B) {
	x := plainFixture(b, defaults())
	old := x.add(0, 1)
	for b.Loop() {
		next := []*formats.File{x.newFile(0, 0), x.newFile(0, 1), x.newFile(1, 0), x.newFile(1, 1)}
		x.commit(formats.Edit{Add: next, Remove: old})
		x.expire(0, math.MaxInt64)
		old = next
	}
}
