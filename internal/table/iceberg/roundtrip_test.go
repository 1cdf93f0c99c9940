package iceberg

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/storage/store/storetest"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/workload/timeline"
)

func randomEdit(t *rapid.T, l *lab) (add, remove []*formats.File) {
	partitions := 0
	if l.partitionColumn != "" {
		partitions = 2
	}
	for _, f := range allFiles(l.Current()) {
		if f.Kind != formats.Data {
			continue
		}
		switch rapid.IntRange(0, 4).Draw(t, "fate") {
		case 1:
			remove = append(remove, f)
		case 2:
			add, remove = append(add, l.marks(f)), append(remove, l.Current().DeletesOf(f)...)
		}
	}
	for range rapid.IntRange(0, 3).Draw(t, "new") {
		partition, lower := rapid.IntRange(0, partitions).Draw(t, "partition"), rapid.Int64Range(-40000, 40000).Draw(t, "key")
		f := l.data(partition, lower, lower+300)
		f.Columns[1].Min, f.Columns[1].Max = formats.Key(rapid.String().Draw(t, "min")), formats.Key(rapid.String().Draw(t, "max"))
		switch add = append(add, f); rapid.IntRange(0, 5).Draw(t, "with") {
		case 1:
			add = append(add, l.keys(partition, lower, lower+30000))
		case 2:
			add = append(add, l.marks(f))
		case 3:
			f.Columns[1].Nulls = f.Rows
		case 4:
			if l.options.Version == 2 {
				add = append(add, l.file(formats.PositionDeletes, partition))
			}
		}
	}
	return add, remove
}

func TestReaderGivesBackWhatWasCommitted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := defaults(rapid.IntRange(2, 3).Draw(t, "version"))
		options.MinCountToMerge = rapid.SampledFrom([]int{100, 3}).Draw(t, "merge at")
		options.ManifestBytes = rapid.SampledFrom([]int64{8 << 20, 30 << 10}).Draw(t, "manifest bytes")
		l := newLab(t, rapid.Bool().Draw(t, "partitioned"), options)
		want, times := map[int64]map[string]described{}, map[int64]time.Duration{}
		for range rapid.IntRange(1, 8).Draw(t, "commits") {
			l.now += time.Duration(rapid.IntRange(0, 1).Draw(t, "minutes")) * time.Minute
			add, remove := randomEdit(t, l)
			l.edit(add, remove, len(want) > 0 && rapid.IntRange(0, 3).Draw(t, "compaction") == 3)
			want[l.Current().Number], times[l.Current().Number] = contents(l.Current()), l.now
			if rapid.IntRange(0, 3).Draw(t, "expire") == 3 {
				must(t, l.Expire(new(ledger.Task), l.now, time.Minute, math.MaxInt64))
			}
		}
		checkPlanning(t, l, layout.Partitions{})
		checkPlanning(t, l, layout.Partitions{One: true, Partition: 1})
		checkOnlyReferencedFilesRemain(t, l)

		r := l.open()
		versions, err := r.Versions()
		must(t, err)
		equal(t, "oldest", versions[0].Number, l.Oldest())
		equal(t, "latest", r.Latest(), l.Current().Number)
		equal(t, "complete", r.Info().Complete, l.Oldest() == 1)
		equal(t, "uncounted", len(r.Uncounted()), 0)
		var before *layout.Snapshot
		for _, v := range versions {
			equal(t, "time", v.Time, timeline.Epoch.Add(times[v.Number]))
			s, err := r.Snapshot(v.Number, layout.Partitions{})
			must(t, err)
			equal(t, "snapshot", contents(s), want[v.Number])
			change, err := r.Change(v.Number)
			must(t, err)
			if before != nil {
				replayed, err := before.With(change.Add, change.Remove)
				must(t, err)
				equal(t, "replayed change", contents(replayed), want[v.Number])
			}
			before = s
		}
	})
}

func checkPlanning(t failer, l *lab, only layout.Partitions) {
	var charged ledger.Task
	cold := store.New(l.memory)
	r, err := Open(cold)
	must(t, err)
	s, err := r.Snapshot(r.Latest(), only)
	must(t, err)
	l.ChargePlanning(&charged, only)
	equal(t, "planning", storetest.Requests(charged.Total()), cold.Fetched())

	want := contents(l.Current())
	maps.DeleteFunc(want, func(_ string, d described) bool {
		return only.One && l.partitionColumn != "" && d.Shard.Partition != only.Partition
	})
	equal(t, "planned files", contents(s), want)
}

func checkOnlyReferencedFilesRemain(t failer, l *lab) {
	r := l.open().(*reader)
	referenced := map[string]bool{}
	for _, s := range r.ancestry {
		list, err := r.readList(s)
		must(t, err)
		referenced[list.path] = true
		for _, m := range list.manifests {
			referenced[m.Path] = true
		}
		snapshot, err := r.Snapshot(s.number, layout.Partitions{})
		must(t, err)
		for _, f := range allFiles(snapshot) {
			referenced[f.Path] = true
		}
	}
	stored := slices.DeleteFunc(l.paths(""), func(path string) bool { return strings.HasPrefix(path, "metadata/v") })
	equal(t, "stored files", stored, slices.Sorted(maps.Keys(referenced)))
	var sizeBytes int64
	for _, file := range l.memory {
		sizeBytes += int64(file.Len())
	}
	equal(t, "stored bytes", l.config.Store.StoredBytes(), sizeBytes)
}

// sample is a partitioned table with four commits and every kind of file that its version has.
func sample(t failer, version int) *lab {
	l := newLab(t, true, defaults(version))
	a, b := l.data(0, 0, 99), l.data(1, 100, 199)
	l.add(a, b)
	l.add(l.data(0, 5, 6), l.marks(a), l.marks(b))
	l.add(l.keys(1, 100, 110))
	l.edit(files(l.data(0, 0, 99)), files(a), true)
	return l
}

func TestBytesRepeat(t *testing.T) {
	for version := 2; version <= 3; version++ {
		first := sample(t, version)
		for range 5 {
			again := sample(t, version)
			equal(t, "paths", again.paths(""), first.paths(""))
			for path, file := range first.memory {
				equal(t, path, again.memory[path].Bytes(), file.Bytes())
			}
		}
	}
}

func TestChangesAccountForAllMetadata(t *testing.T) {
	l := sample(t, 3)
	r := l.open()
	var got, want int64
	var changed []int64
	for number := range r.Latest() {
		change, err := r.Change(number + 1)
		must(t, err)
		metadataBytes, err := change.MetadataBytes()
		must(t, err)
		got, changed = got+metadataBytes, append(changed, change.ChangedRows)
	}
	for _, path := range slices.Concat(l.paths(".json"), l.paths(".avro")) {
		want += int64(l.memory[path].Len())
	}
	equal(t, "metadata bytes", got, want)
	equal(t, "changed rows", changed, []int64{20, -1, -1, 0})
}

func BenchmarkPlan120Manifests(b *testing.B) {
	options := defaults(2)
	options.MergeManifests = false
	l := newLab(b, false, options)
	for i := range int64(120) {
		l.add(l.data(0, i, i))
	}
	must(b, l.Expire(new(ledger.Task), 0, 0, math.MaxInt64))
	for b.Loop() {
		l.stored()
	}
}

func BenchmarkOpen120Snapshots(b *testing.B) {
	l := newLab(b, false, defaults(2))
	for i := range int64(120) {
		l.add(l.data(0, i, i))
	}
	for b.Loop() {
		l.open()
	}
}

func BenchmarkCommit120(b *testing.B) {
	for b.Loop() {
		l := newLab(b, false, defaults(2))
		for i := range int64(120) {
			l.add(l.data(0, i, i))
		}
	}
}
