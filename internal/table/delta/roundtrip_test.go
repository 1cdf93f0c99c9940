package delta

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/storage/store/storetest"
	"github.com/wabench/wabench/internal/table/layout"
)

// step makes one random commit or VACUUM.
func (x *fixture) step(t *rapid.T) {
	x.now += time.Duration(rapid.IntRange(0, 2).Draw(t, "wait")) * 12 * time.Hour
	if rapid.IntRange(0, 5).Draw(t, "vacuum") == 0 {
		x.vacuum(24 * time.Hour)
		return
	}
	c := layout.Commit{Base: x.Current(), Time: x.now}
	var marked, removed []*formats.File
	for _, f := range filesOf(x.Current()) {
		switch fate := rapid.IntRange(0, 3).Draw(t, "fate"); {
		case f.Kind != formats.Data:
		case fate == 1 && x.options.DeletionVectors:
			marked = append(marked, f)
		case fate == 2:
			removed = append(removed, f)
		}
	}
	if len(marked) > 0 {
		c.Edit = x.mark(rapid.Int64Range(1, 10).Draw(t, "deleted"), marked...)
	}
	c.Remove = append(c.Remove, removed...)
	if len(marked) == 0 && len(removed) > 0 && rapid.Bool().Draw(t, "compaction") {
		c.Operation = layout.Compaction
	}
	for _, partition := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 3).Draw(t, "partitions") {
		c.Add = append(c.Add, x.data(partition))
	}
	if len(marked) > 0 {
		c.Add = append(c.Add, x.file(formats.Changelog, 1, 7))
	}
	must(t, x.Commit(new(ledger.Task), c))
}

func TestReaderGivesBackWhatWasCommitted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := defaults(rapid.SampledFrom([]Writer{Spark, DeltaRS}).Draw(t, "writer"))
		o.CheckpointInterval, o.IndexedColumns = rapid.IntRange(3, 6).Draw(t, "interval"), rapid.IntRange(-1, 8).Draw(t, "indexed")
		o.LogRetention, o.StatsAsStruct = 48*time.Hour, rapid.Bool().Draw(t, "struct")
		x := newFixture(t, o)
		x.add(x.data(0), x.data(1))
		want := map[int64][]formats.File{1: content(x.Current())}
		for range rapid.IntRange(0, 10).Draw(t, "steps") {
			before := x.Current().Number
			x.step(t)
			for n := before + 1; n <= x.Current().Number; n++ {
				want[n] = content(x.Current())
			}
		}

		var charged ledger.Task
		cold := store.New(x.backend)
		r, err := Open(cold)
		must(t, err)
		latest, err := r.Snapshot(r.Latest(), layout.Partitions{})
		must(t, err)
		x.ChargePlanning(&charged, layout.Partitions{})
		equal(t, "latest number", latest.Number, x.Current().Number)
		equal(t, "planning work", storetest.Requests(charged.Total()), cold.Fetched())

		var replayed *layout.Snapshot
		for n := x.Oldest(); n <= r.Latest(); n++ {
			// With the log before it cleaned up, the oldest commit's removes may lack statistics,
			// which its reader rightly reports.
			changes := r
			if replayed == nil {
				changes = x.open()
			}
			change, err := changes.Change(n)
			must(t, err)
			s, err := r.Snapshot(n, layout.Partitions{})
			must(t, err)
			equal(t, "snapshot", content(s), want[n])
			for _, path := range pathsOf(slices.Concat(filesOf(s), change.Add)...) {
				equal(t, path+" is stored", x.backend[path] != nil, true)
			}
			if replayed != nil {
				add := slices.DeleteFunc(change.Add, func(f *formats.File) bool { return f.Kind == formats.Changelog })
				replayed, err = replayed.With(add, change.Remove)
				must(t, err)
				equal(t, "snapshot after its change", slices.SortedFunc(slices.Values(content(replayed)), comparePaths), slices.SortedFunc(slices.Values(want[n]), comparePaths))
			}
			replayed = s
		}
		equal(t, "uncounted", r.Uncounted(), nil)

		x.add()
		x.vacuum(0)
		equal(t, "files after VACUUM", x.outsideLog(), pathsOf(filesOf(x.Current())...))
		counted := 0
		for _, n := range x.directory.files {
			counted += *n
		}
		equal(t, "files that VACUUM would list", counted, len(x.outsideLog()))
	})
}

// busy has a checkpoint with vectors and tombstones, and a commit after it.
func busy(t tester, w Writer) *fixture {
	o := defaults(w)
	o.CheckpointInterval, o.DeletionVectors = 3, true
	x := newFixture(t, o)
	a, b := x.data(0), x.data(1)
	x.add(a, b, x.data(2))
	for range 7 {
		x.commit(x.mark(1, a, b))
	}
	return x
}

func TestBytesRepeat(t *testing.T) {
	for _, w := range []Writer{Spark, DeltaRS} {
		first, second := busy(t, w).backend, busy(t, w).backend
		equal(t, "files", len(first), len(second))
		for path, file := range first {
			equal(t, path, second[path].String() == file.String(), true)
		}
	}
}

func TestVersionsAndChangesAddUpToTheLog(t *testing.T) {
	x := newFixture(t, defaults(Spark))
	a, b := x.data(0), x.data(0)
	x.add(a)
	x.add(b)
	x.commit(x.mark(1, a))
	x.now = time.Minute
	must(t, x.Commit(new(ledger.Task), layout.Commit{
		Edit: formats.Edit{Add: []*formats.File{x.data(0)}, Remove: []*formats.File{a, b}}, Base: x.Current(), Operation: layout.Compaction, Time: x.now,
	}))
	for range 4 {
		x.vacuum(time.Hour)
	}
	r := x.open()
	versions, err := r.Versions()
	must(t, err)
	var causes []layout.Cause
	var changed []int64
	sizeBytes := int64(x.backend[lastCheckpoint].Len() + x.backend[lastVacuumInfo].Len())
	for _, v := range versions {
		change, err := r.Change(v.Number)
		must(t, err)
		metadataBytes, err := change.MetadataBytes()
		must(t, err)
		causes, changed, sizeBytes = append(causes, v.Cause), append(changed, change.ChangedRows), sizeBytes+metadataBytes
	}
	equal(t, "causes", causes[:5], []layout.Cause{layout.ByIngest, layout.ByIngest, layout.ByIngest, layout.ByCompaction, layout.ByExpiry})
	equal(t, "changed rows", changed[:5], []int64{10, 10, -1, 0, 0})
	equal(t, "time", versions[3].Time.Sub(versions[0].Time), time.Minute)
	equal(t, "metadata", sizeBytes, x.store.StoredBytes()-3*100-43)
	equal(t, "complete", r.Info().Complete, true)
	one, err := r.Snapshot(2, layout.Partitions{One: true, Partition: 1})
	must(t, err)
	equal(t, "files in an empty partition", one.DataFiles, 0)
}
