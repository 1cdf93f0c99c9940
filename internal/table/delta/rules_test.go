package delta

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/layout"
)

func (x *fixture) entry(version int64) *actions {
	path := logPath(version, commitEnding)
	a, err := decode(path, x.backend[path].Bytes())
	must(x.t, err)
	return a
}

func TestVectors(t *testing.T) {
	x := newFixture(t, defaults(Spark))
	a, b := x.data(0), x.data(0)
	x.add(a, b)
	x.commit(x.mark(1, a, b))
	x.commit(x.mark(1, a))
	first, second := x.entry(1), x.entry(2)
	equal(t, "the remove names the old vector", second.removes[0].DeletionVector, first.adds[0].DeletionVector)
	equal(t, "offset and size", [2]int64{first.adds[1].DeletionVector.Offset, first.adds[1].DeletionVector.SizeInBytes}, [2]int64{43, 34})
	equal(t, "bounds are loose", strings.HasSuffix(second.adds[0].Stats, `"tightBounds":false}`), true)

	x.commit(x.mark(10, a))
	equal(t, "adds and removes for a file with no rows left", [2]int{len(x.entry(3).adds), len(x.entry(3).removes)}, [2]int{0, 1})
	x.commit(formats.Edit{Remove: []*formats.File{b}})
	equal(t, "a removed file takes its vector along", len(filesOf(x.Current())), 0)
	equal(t, "live bytes", x.LiveBytes(), 0)
}

// The pair is the test vector of ZeroMQ's specification, twice.
func TestVectorNamesAreZ85(t *testing.T) {
	const path = "deletion_vector_864fd26f-b559-f75b-864f-d26fb559f75b.bin"
	d := describeVector(&formats.File{Path: path})
	equal(t, "encoded", d.PathOrInlineDv, "HelloWorldHelloWorld")
	d.PathOrInlineDv = "ab" + d.PathOrInlineDv
	uri, err := d.uri()
	must(t, err)
	equal(t, "decoded", uri, "ab/"+path)
}

func TestConflicts(t *testing.T) {
	type commit func(x *fixture, files []*formats.File) layout.Commit
	merge := func(i int) commit {
		return func(x *fixture, f []*formats.File) layout.Commit { return layout.Commit{Edit: x.mark(1, f[i])} }
	}
	optimize := func(x *fixture, f []*formats.File) layout.Commit {
		return layout.Commit{Edit: formats.Edit{Add: []*formats.File{x.data(0)}, Remove: f[:2]}, Operation: layout.Compaction}
	}
	insert := func(x *fixture, _ []*formats.File) layout.Commit {
		return layout.Commit{Edit: formats.Edit{Add: []*formats.File{x.data(0)}}}
	}
	for name, c := range map[string]struct {
		winner, later commit
		conflict      bool
	}{
		"OPTIMIZE after a vector on its input":      {merge(0), optimize, true},
		"OPTIMIZE after a vector on another file":   {merge(2), optimize, false},
		"OPTIMIZE after an insert":                  {insert, optimize, false},
		"OPTIMIZE after OPTIMIZE":                   {optimize, optimize, true},
		"MERGE after OPTIMIZE of a file it read":    {optimize, merge(2), true},
		"MERGE after OPTIMIZE of another partition": {optimize, merge(3), false},
		"MERGE after an insert in its partition":    {insert, merge(0), true},
	} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t, defaults(Spark))
			files := []*formats.File{x.data(0), x.data(0), x.data(0), x.data(1)}
			x.add(files...)
			winner, later := c.winner(x, files), c.later(x, files)
			winner.Base, later.Base = x.Current(), x.Current()
			must(t, x.Commit(new(ledger.Task), winner))
			x.vacuum(time.Hour)
			storedBytes := x.store.StoredBytes()
			err := x.Commit(new(ledger.Task), later)
			if c.conflict && (!errors.Is(err, layout.ErrConflict) || x.store.StoredBytes() != storedBytes) || !c.conflict && err != nil {
				t.Errorf("got %v, and %d bytes more", err, x.store.StoredBytes()-storedBytes)
			}
		})
	}
}

func TestBadEditsLogNothing(t *testing.T) {
	x := newFixture(t, defaults(Spark))
	a := x.data(0)
	x.add(a)
	x.commit(x.mark(1, a))
	for name, edit := range map[string]formats.Edit{
		"a bucket":         {Add: []*formats.File{{ID: 99, Shard: formats.Shard{Bucket: 1}}}},
		"position deletes": {Add: []*formats.File{{ID: 99, Kind: formats.PositionDeletes}}},
		"a file twice":     {Add: []*formats.File{a}},
		"a lost vector":    {Remove: x.Current().DeletesOf(a)},
		"a stray vector":   {Add: x.mark(1, x.data(0)).Add},
	} {
		err := x.Commit(new(ledger.Task), layout.Commit{Edit: edit, Base: x.Current()})
		if err == nil || x.backend[logPath(2, commitEnding)] != nil {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestVacuumGoesByTheTimeOfRemoval(t *testing.T) {
	x := newFixture(t, defaults(DeltaRS))
	a, b := x.data(0), x.data(0)
	x.add(a)
	x.now = 10 * time.Hour
	x.commit(formats.Edit{Add: []*formats.File{b}, Remove: []*formats.File{a}})
	x.now += time.Hour - time.Second
	x.vacuum(time.Hour)
	x.now += time.Second
	must(t, x.Expire(new(ledger.Task), x.now, time.Hour, 1))
	equal(t, "too young, and then pinned", x.outsideLog(), pathsOf(a, b))
	equal(t, "delta-rs logs no idle VACUUM", x.Current().Number, 2)
	x.vacuum(time.Hour)
	equal(t, "left", x.outsideLog(), pathsOf(b))
	equal(t, "oldest and latest", [2]int64{x.Oldest(), x.Current().Number}, [2]int64{2, 4})
	metrics := x.entry(2).provenance().OperationMetrics
	equal(t, "logged", string(metrics["numFilesToDelete"])+" "+string(metrics["sizeOfDataToDelete"]), "1 100")
}

func TestCheckpointsKeepUnexpiredTombstones(t *testing.T) {
	for w, version := range map[Writer]int64{Spark: 10, DeltaRS: 99} {
		x := newFixture(t, defaults(w))
		var last []*formats.File
		for range version + 1 {
			equal(t, "an early checkpoint", x.backend[lastCheckpoint] != nil, false)
			x.now += 20 * time.Minute
			next := []*formats.File{x.data(0)}
			x.commit(formats.Edit{Add: next, Remove: last})
			last = next
		}
		file, err := openParquet(x.backend[logPath(version, checkpointEnding)].Bytes())
		must(t, err)
		equal(t, "protocol, metaData, an add and an hour of removes", file.NumRows(), 3+3)
	}
}

func TestLogCleanUpKeepsACheckpointToStartFrom(t *testing.T) {
	x := newFixture(t, defaults(Spark))
	for day := range 51 {
		x.now = time.Duration(day) * 24 * time.Hour
		x.add(x.data(0))
	}
	equal(t, "oldest", x.Oldest(), 21)
	entries, _ := x.backend.List(logFolder)
	equal(t, "first file", entries[0].Path, logPath(20, checkpointEnding))
	r := x.open()
	equal(t, "complete", r.Info().Complete, false)
	versions, err := r.Versions()
	must(t, err)
	equal(t, "versions", len(versions), 31)
	if _, err := r.Snapshot(20, layout.Partitions{}); err == nil || !strings.Contains(err.Error(), logPath(19, commitEnding)) {
		t.Errorf("reading a version that is gone: %v", err)
	}
}

func TestSparkReplaysOnceChecksumsStopListingFiles(t *testing.T) {
	x := newFixture(t, defaults(Spark))
	var files []*formats.File
	for range checksumFiles {
		files = append(files, x.data(0))
	}
	x.add(files...)
	equal(t, "reads of a small table", x.add(x.data(0)).Total().Gets, 0)
	equal(t, "reads of a larger one", x.add(x.data(0)).Total().Gets, 2)
	for version, want := range []int{checksumFiles, 0} {
		equal(t, "files in the checksum", strings.Count(x.backend[logPath(int64(version), checksumEnding)].String(), `"path"`), want)
	}
	equal(t, "bins", len(sizeBins), 95)
}

func TestStatisticsKeepWhatTheLogKeeps(t *testing.T) {
	x := newFixture(t, defaults(Spark))
	f := x.data(4)
	x.add(f)
	want := append(f.Columns[:7:7], bounds(rows.Int, 4, 4))
	want[1].Max = formats.Key(strings.Repeat("é", 32) + "\U0010FFFF")
	want[2] = bounds(rows.Timestamp, -2000, 1999)
	want[5] = formats.ColumnStats{Min: lowestNumber, Max: highest}
	equal(t, "columns", filesOf(x.Current())[0].Columns, want)
}

func TestBoundsNeverNarrow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := newFixture(t, defaults(rapid.SampledFrom([]Writer{Spark, DeltaRS}).Draw(t, "writer")))
		f := x.data(0)
		note := formats.Key(rapid.OneOf(rapid.StringN(0, 80, -1), rapid.StringN(30, 80, -1), rapid.Just(string(highest))).Draw(t, "note"))
		f.Columns[1].Min, f.Columns[1].Max = note, note
		for i, v := range map[int]int64{
			2: rapid.Int64().Draw(t, "at"), 3: rapid.Int64Range(-999_999_999_999, 999_999_999_999).Draw(t, "price"),
			4: int64(math.Float64bits(rapid.Float64Range(math.Inf(-1), math.Inf(1)).Draw(t, "score"))), 6: int64(rapid.Int32().Draw(t, "day")),
		} {
			f.Columns[i] = bounds(testSchema.Fields[i].Type, v, v)
		}
		x.add(f)
		for i, given := range f.Columns {
			if kept := filesOf(x.Current())[0].Columns[i]; kept.Min > given.Min || kept.Max < given.Max {
				t.Fatalf("column %d: %q to %q became %q to %q", i, given.Min, given.Max, kept.Min, kept.Max)
			}
		}
	})
}

func TestEncodingFollowsTheWriter(t *testing.T) {
	for w, want := range map[Writer]int{Spark: 8, DeltaRS: 7} {
		e := Encoding(testSchema, defaults(w))
		equal(t, "columns", [3]int{len(e.Sources), len(e.Data.Fields), len(e.Changelog.Fields)}, [3]int{want, want, want + 1})
		equal(t, "Spark's footer", len(e.Data.Options.Metadata) > 0, w == Spark)
	}
}
