package delta

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// tester is what a *testing.T and a *rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

var testSchema = rows.Schema{Partitioned: true, Fields: []rows.Field{
	{Name: "id", Type: rows.BigInt}, {Name: "note", Type: rows.String, Nullable: true}, {Name: "at", Type: rows.Timestamp},
	{Name: "price", Type: rows.Decimal}, {Name: "score", Type: rows.Double}, {Name: "paid", Type: rows.Boolean},
	{Name: "day", Type: rows.Date}, {Name: "the part:", Type: rows.Int},
}}

func defaults(w Writer) Options {
	return Options{
		Writer: w, Codec: "snappy", DeletionVectors: w == Spark, ChangeFeed: true, StorePartitionColumn: w == Spark,
		IndexedColumns: DefaultIndexedColumns, PrefixRunes: DefaultPrefixRunes, CheckpointInterval: w.DefaultCheckpointInterval(),
		StatsAsStruct: w == Spark, FileRetention: time.Hour, LogRetention: DefaultLogRetention, CleanLog: true,
		Checksums: w == Spark, LogVacuum: true,
	}
}

// fixture is a table whose files hold nothing but have their sizes.
type fixture struct {
	*Table
	t       tester
	backend store.Memory
	lastID  formats.FileID
	now     time.Duration
}

func newFixture(t tester, o Options) *fixture {
	backend := store.Memory{}
	return &fixture{Table: New(layout.Config{Store: store.New(backend), Schema: testSchema, Seed: 1}, o), t: t, backend: backend}
}

func (x *fixture) file(kind formats.Kind, partition int, sizeBytes int64) *formats.File {
	x.lastID++
	f := &formats.File{ID: x.lastID, Kind: kind, Shard: formats.Shard{Partition: partition}, SizeBytes: sizeBytes}
	f.Path = x.options.filePath(plane.Name{Kind: kind, PartitionFolder: fmt.Sprint("the part:=", partition), Count: int(f.ID)})
	must(x.t, x.store.Put(f.Path, make([]byte, sizeBytes), ledger.Data, new(ledger.Task), new(ledger.Work)))
	return f
}

func bounds(kind rows.Type, lower, upper int64) formats.ColumnStats {
	return formats.ColumnStats{Min: formats.Key(kind.Key(lower)), Max: formats.Key(kind.Key(upper))}
}

// data makes a file of 10 rows.
func (x *fixture) data(partition int) *formats.File {
	f := x.file(formats.Data, partition, 100)
	n := int64(f.ID)
	f.Rows, f.Columns = 10, []formats.ColumnStats{
		bounds(rows.BigInt, n, math.MaxInt64-n), {Min: `<"a`, Max: formats.Key(strings.Repeat("é", 40)), Nulls: 3},
		bounds(rows.Timestamp, -1500, 1500), bounds(rows.Decimal, -1, 999_999_999_999),
		bounds(rows.Double, int64(math.Float64bits(-0.1)), int64(math.Float64bits(1e300))),
		bounds(rows.Boolean, 1, 1), bounds(rows.Date, -1, 20_000),
	}
	return f
}

// mark deletes more rows of some files, with vectors that share a stored file.
func (x *fixture) mark(deleted int64, targets ...*formats.File) (edit formats.Edit) {
	const blobBytes = 42
	container := x.file(formats.Vector, 0, 1+blobBytes*int64(len(targets)))
	for i, target := range targets {
		x.lastID++
		edit.Add = append(edit.Add, &formats.File{
			ID: x.lastID, Target: target.ID, Kind: formats.Vector, Shard: target.Shard, Path: container.Path,
			Offset: 1 + blobBytes*int64(i), SizeBytes: blobBytes, ContainerBytes: container.SizeBytes,
			Rows: min(x.Current().Deletes(target).OwnPositions+deleted, target.Rows),
		})
		edit.Remove, edit.DependsOn = append(edit.Remove, x.Current().DeletesOf(target)...), append(edit.DependsOn, target)
	}
	return edit
}

func (x *fixture) commit(edit formats.Edit) *ledger.Task {
	x.t.Helper()
	task := new(ledger.Task)
	must(x.t, x.Commit(task, layout.Commit{Edit: edit, Base: x.Current(), Time: x.now}))
	return task
}

func (x *fixture) add(files ...*formats.File) *ledger.Task { return x.commit(formats.Edit{Add: files}) }

func (x *fixture) vacuum(retain time.Duration) {
	must(x.t, x.Expire(new(ledger.Task), x.now, retain, math.MaxInt64))
}

func (x *fixture) open() layout.Reader {
	x.t.Helper()
	r, err := Open(store.New(x.backend))
	must(x.t, err)
	return r
}

// outsideLog lists the stored files that are not metadata.
func (x *fixture) outsideLog() (paths []string) {
	entries, _ := x.backend.List("")
	for _, e := range entries {
		if !strings.HasPrefix(e.Path, logFolder) {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

func pathsOf(files ...*formats.File) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func filesOf(s *layout.Snapshot) (files []*formats.File) {
	for _, shard := range s.Shards() {
		files = slices.Concat(files, s.Files(shard), s.AllDeletes(shard))
	}
	return files
}

// content has each data file followed by its vector, without what a reader cannot know.
func content(s *layout.Snapshot) (files []formats.File) {
	for _, shard := range s.Shards() {
		for _, f := range s.Files(shard) {
			for _, g := range append([]*formats.File{f}, s.DeletesOf(f)...) {
				plain := *g
				plain.ID, plain.Target, plain.ContainerBytes = 0, 0, 0
				files = append(files, plain)
			}
		}
	}
	return files
}

func comparePaths(a, b formats.File) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Offset, b.Offset))
}
