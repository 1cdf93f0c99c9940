package paimon

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// shape gives the added and deleted files of each manifest of the stored latest snapshot.
func (x *fixture) shape() (counts []string) {
	r := open(x.t, x.backend)
	l, err := r.readLists(r.Latest())
	check(x.t, err)
	for _, m := range l.all() {
		counts = append(counts, fmt.Sprintf("+%d-%d", m.Added, m.Deleted))
	}
	return counts
}

func TestSmallManifestsMergeAtThirty(t *testing.T) {
	x := plainFixture(t, defaults())
	x.commit(formats.Edit{Remove: x.add(0, 2)[:1]})
	for range 28 {
		x.add(0, 1)
	}
	equal(t, "manifests", len(x.shape()), 30)
	x.add(0, 1)
	equal(t, "manifests", x.shape(), []string{"+29-0", "+1-0"})
}

// largeManifests makes a manifest of 200 files reach the target, and one of a few files not.
func largeManifests(t *testing.T) *fixture {
	options := defaults()
	options.ManifestTargetBytes = 3500
	return plainFixture(t, options)
}

func TestMinorMergeKeepsDeletesOfEarlierGroups(t *testing.T) {
	x := largeManifests(t)
	x.commit(formats.Edit{Remove: x.add(0, 200)[:1]})
	x.add(0, 1)
	equal(t, "before the group is full", x.shape(), []string{"+200-0", "+0-1", "+1-0"})
	x.add(0, 1)
	equal(t, "after", x.shape(), []string{"+200-0", "+1-1", "+1-0"})
}

func TestFullMergeRewritesOnlyWhatItMust(t *testing.T) {
	x := largeManifests(t)
	hit := x.add(0, 200)
	x.add(0, 201) // read, and found to have no deleted file
	x.add(1, 202) // passed over by its partition
	x.commit(formats.Edit{Remove: hit[:2]})
	x.options.ManifestFullMergeBytes = x.manifests[3].sizeBytes + 1
	quiet := x.commit(formats.Edit{})
	equal(t, "below the threshold", x.shape(), []string{"+200-0", "+201-0", "+202-0", "+0-2"})
	x.options.ManifestFullMergeBytes--
	merging := x.commit(formats.Edit{})
	equal(t, "at the threshold", x.shape(), []string{"+202-0", "+201-0", "+198-0"})
	equal(t, "manifests read", merging.Total().Gets-quiet.Total().Gets, 1+3)
}

func TestManifestsRollAtThousandsOfEntries(t *testing.T) {
	x := largeManifests(t)
	x.add(0, 2100)
	equal(t, "manifests", x.shape(), []string{"+1000-0", "+1000-0", "+100-0"})
}

func TestRequestsOfACommit(t *testing.T) {
	x := plainFixture(t, defaults())
	old := x.add(0, 1)
	x.add(1, 1)
	requests := func(task *ledger.Task) [3]int64 {
		w := task.Total()
		return [3]int64{w.Gets, w.Lists, w.Puts}
	}
	// The hint, its successor, the snapshot, two lists, the schema, and the new snapshot's name.
	equal(t, "an append", requests(x.commit(formats.Edit{Add: []*formats.File{x.newFile(0, 0)}})), [3]int64{7, 1, 5})
	// The lists again, and the two manifests of partition 0.
	equal(t, "a compaction", requests(x.commit(formats.Edit{Remove: old})), [3]int64{11, 1, 5})
	equal(t, "an empty commit", requests(x.commit(formats.Edit{})), [3]int64{7, 1, 4})
	equal(t, "the first expiry, which writes the hint", requests(x.expire(0, math.MaxInt64)), [3]int64{4, 2, 1})
	equal(t, "an idle expiry", requests(x.expire(0, math.MaxInt64)), [3]int64{5, 1, 0})
	x.options.MinSnapshots = 4
	// One age, two snapshots with their lists, and the successor's delta list and manifest.
	equal(t, "an expiry of one snapshot", requests(x.expire(0, math.MaxInt64)), [3]int64{4 + 1 + 6 + 2, 2, 1})
}

func TestExpiry(t *testing.T) {
	for _, c := range []struct {
		name                   string
		least, most, limit     int
		retain                 time.Duration
		pinned, oldestRetained int64
	}{
		{"by the successor's age", 1, 99, 50, 5 * time.Minute, 99, 15},
		{"not yet", 1, 99, 50, time.Hour, 99, 1},
		{"the minimum stays", 10, 99, 50, 0, 99, 11},
		{"the maximum beats the age", 1, 4, 50, time.Hour, 99, 17},
		{"the limit beats the maximum", 1, 4, 3, 0, 99, 4},
		{"a pin beats all", 1, 4, 50, 0, 7, 7},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := defaults()
			options.MinSnapshots, options.MaxSnapshots, options.ExpireLimit, options.ManifestMergeMinCount = c.least, c.most, c.limit, 4
			x := plainFixture(t, options)
			for range 20 {
				x.now += time.Minute
				x.commit(formats.Edit{Add: []*formats.File{x.newFile(0, 0)}, Remove: filesOf(x.Current())})
			}
			x.expire(c.retain, c.pinned)
			equal(t, "oldest snapshot", x.Oldest(), c.oldestRetained)
			checkOnlyReferencedFilesRemain(t, x)
		})
	}
}

func (x *fixture) stored() map[string]string {
	files := map[string]string{}
	for path, data := range x.backend {
		files[path] = data.String()
	}
	return files
}

func TestSeedGivesEveryByte(t *testing.T) {
	build := func(seed int64) map[string]string {
		options := defaults()
		options.ManifestMergeMinCount, options.MinSnapshots = 3, 2
		options.Properties = map[string]string{"a": "1", "b": "2", "c": "3"}
		x := plainFixture(t, options)
		x.Table = New(layout.Config{Store: x.store, Schema: x.schema, Seed: seed}, options)
		for i := range 8 {
			x.commit(formats.Edit{Remove: x.add(i%3, 5)[:3], Add: []*formats.File{x.newFile(2, 1), x.newFile(1, 1)}})
			x.expire(0, math.MaxInt64)
		}
		return x.stored()
	}
	if !maps.Equal(build(1), build(1)) {
		t.Error("one seed gave two tables")
	}
	if maps.Equal(build(1), build(2)) {
		t.Error("two seeds gave one table")
	}
}

// failing refuses one write, when its countdown reaches zero.
type failing struct {
	store.Memory
	countdown int
}

var errFull = errors.New("the disk is full")

func (f *failing) Create(path string) (io.WriteCloser, error) {
	if f.countdown--; f.countdown == 0 {
		return nil, errFull
	}
	return f.Memory.Create(path)
}

func (f *failing) Replace(path string, data []byte) error {
	if f.countdown--; f.countdown == 0 {
		return errFull
	}
	return f.Memory.Replace(path, data)
}

func TestFailedWriteLeavesTheLastCommit(t *testing.T) {
	options := defaults()
	options.ManifestMergeMinCount = 2
	x := plainFixture(t, options)
	backend := &failing{Memory: x.backend}
	x.Table = New(layout.Config{Store: store.New(backend), Schema: x.schema}, options)
	// The first commit also writes the schema, and the third a merged manifest.
	for _, writes := range []int{6, 5, 6} {
		edit := formats.Edit{Add: []*formats.File{x.newFile(0, 0)}}
		before, snapshot := x.stored(), x.Current()
		for n := 1; n <= writes; n++ {
			backend.countdown = n
			wantError(t, x.Commit(new(ledger.Task), layout.Commit{Edit: edit}), errFull.Error())
			if !maps.Equal(x.stored(), before) || x.Current() != snapshot {
				t.Fatalf("a failure of write %d changed the table", n)
			}
		}
		backend.countdown = writes + 1
		x.commit(edit)
		backend.countdown = 0
		checkOnlyReferencedFilesRemain(t, x)
	}
}

func TestRefusedEditsWriteNothing(t *testing.T) {
	x := plainFixture(t, defaults())
	old := x.add(0, 1)[0]
	moved := movedTo(old, 3)
	x.commit(formats.Edit{Remove: []*formats.File{old}, Add: []*formats.File{moved}})
	before := x.stored()
	for naming, edit := range map[string]formats.Edit{
		"conflict":        {Remove: []*formats.File{old}},
		"twice":           {Add: []*formats.File{moved}},
		"only data files": {Add: []*formats.File{{ID: 9, Kind: formats.Vector}}},
		"back to level 0": {Remove: []*formats.File{moved}, Add: []*formats.File{old}},
	} {
		wantError(t, x.Commit(new(ledger.Task), layout.Commit{Edit: edit}), naming)
		equal(t, "files", x.stored(), before)
	}
}

func TestUpgradeKeepsAFilesOrigin(t *testing.T) {
	x := plainFixture(t, defaults())
	old := x.add(0, 1)
	x.now = time.Hour
	x.commit(formats.Edit{Remove: old, Add: []*formats.File{movedTo(old[0], 5), x.newFile(0, 0)}})
	var got [][4]int64
	for _, e := range recordsOf[entryRecord](t, x.backend, x.manifests[1].path) {
		got = append(got, [4]int64{int64(e.Kind), int64(e.File.Level), int64(e.File.Source), e.File.CreatedMillis})
	}
	equal(t, "kind, level, source and time", got, [][4]int64{
		{kindDelete, 0, sourceAppend, millis(0)}, {kindAdd, 5, sourceAppend, millis(0)}, {kindAdd, 0, sourceCompact, millis(time.Hour)},
	})
}

func TestDescriptorsKeepWhatAManifestKeeps(t *testing.T) {
	x := plainFixture(t, defaults())
	f := x.add(0, 1)[0]
	text := slices.IndexFunc(f.Columns, func(c formats.ColumnStats) bool { return c.Min == "a" })
	equal(t, "a string's statistics", filesOf(x.Current())[0].Columns[text], formats.ColumnStats{Min: "a", Max: "a string that it"})
}
