package iceberg

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

const location = "s3://warehouse/db/table"

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// lab is a table in memory whose files have descriptors and a size, but no rows.
type lab struct {
	*Table
	t      failer
	memory store.Memory
	now    time.Duration
	lastID formats.FileID
}

func defaults(version int) Options {
	return Options{
		Version: version, MergeManifests: true, MinCountToMerge: 100, ManifestBytes: 8 << 20,
		PreviousVersions: 100, MinSnapshots: 1, UseStartingSequence: true,
	}
}

func newLab(t failer, partitioned bool, options Options) *lab {
	memory := store.Memory{}
	return newLabOn(t, memory, memory, partitioned, options)
}

func newLabOn(t failer, backend store.Backend, memory store.Memory, partitioned bool, options Options) *lab {
	schema := rows.Schema{Partitioned: partitioned, Fields: []rows.Field{
		{Name: "id", Type: rows.BigInt}, {Name: "note", Type: rows.String, Nullable: true},
		{Name: "price", Type: rows.Decimal}, {Name: "score", Type: rows.Double}, {Name: "paid", Type: rows.Boolean},
		{Name: "due", Type: rows.Date}, {Name: "at", Type: rows.Timestamp}, {Name: "1st part", Type: rows.Int},
	}}
	config := layout.Config{Store: store.New(backend), Schema: schema, Location: location, Seed: 7}
	return &lab{Table: New(config, options), t: t, memory: memory}
}

func span(t rows.Type, lower, upper int64) formats.ColumnStats {
	return formats.ColumnStats{Min: formats.Key(t.Key(lower)), Max: formats.Key(t.Key(upper)), SizeBytes: 9}
}

func (l *lab) file(kind formats.Kind, partition int) *formats.File {
	l.lastID++
	f := &formats.File{ID: l.lastID, Kind: kind, Shard: formats.Shard{Partition: partition}, Rows: 10, SizeBytes: 50 + int64(l.lastID)}
	f.Path = fmt.Sprintf("data/%d", f.ID)
	must(l.t, l.config.Store.Put(f.Path, make([]byte, f.SizeBytes), ledger.Data, new(ledger.Task), new(ledger.Work)))
	return f
}

// data describes a data file with keys from lower to upper.
func (l *lab) data(partition int, lower, upper int64) *formats.File {
	f := l.file(formats.Data, partition)
	f.Columns = []formats.ColumnStats{
		span(rows.BigInt, lower, upper), {Min: "a", Max: "é", Nulls: 3, SizeBytes: 4}, span(rows.Decimal, lower, upper),
		span(rows.Double, int64(math.Float64bits(-1.5)), int64(math.Float64bits(2))), span(rows.Boolean, 0, 1),
		span(rows.Date, -3, 20000), span(rows.Timestamp, lower, upper), span(rows.Int, int64(partition), int64(partition)),
	}
	f.MinKey, f.MaxKey = f.Columns[0].Min, f.Columns[0].Max
	return f
}

func (l *lab) keys(partition int, lower, upper int64) *formats.File {
	f := l.file(formats.EqualityDeletes, partition)
	f.Columns = []formats.ColumnStats{span(rows.BigInt, lower, upper)}
	f.MinKey, f.MaxKey = f.Columns[0].Min, f.Columns[0].Max
	return f
}

// marks describes the deleted positions of a data file, in the form that the table's version has.
func (l *lab) marks(target *formats.File) *formats.File {
	f := l.file(formats.PositionDeletes, target.Shard.Partition)
	if f.Target = target.ID; l.options.Version == 3 {
		f.Kind, f.Offset, f.SizeBytes, f.ContainerBytes = formats.Vector, 4, 46, f.SizeBytes
	} else {
		uri := formats.Key(l.uri(target.Path))
		f.Columns = []formats.ColumnStats{{Min: uri, Max: uri, SizeBytes: 8}, span(rows.BigInt, 1, 5)}
	}
	return f
}

func files(f ...*formats.File) []*formats.File { return f }

// try commits an edit. Base defaults to the current snapshot.
func (l *lab) try(c layout.Commit) (*ledger.Task, error) {
	task := new(ledger.Task)
	c.Base, c.Time = cmp.Or(c.Base, l.Current()), l.now
	return task, l.Commit(task, c)
}

func (l *lab) edit(add, remove []*formats.File, compaction bool) *ledger.Task {
	l.t.Helper()
	task, err := l.try(layout.Commit{Edit: formats.Edit{Add: add, Remove: remove}, Operation: operationOf(compaction)})
	must(l.t, err)
	return task
}

func (l *lab) add(f ...*formats.File) { l.edit(f, nil, false) }

func (l *lab) open() layout.Reader {
	l.t.Helper()
	r, err := Open(store.New(l.memory))
	must(l.t, err)
	return r
}

// stored reads the current snapshot back.
func (l *lab) stored() *layout.Snapshot {
	l.t.Helper()
	r := l.open()
	s, err := r.Snapshot(r.Latest(), layout.Partitions{})
	must(l.t, err)
	return s
}

// has reports whether the stored table lists a file as live.
func (l *lab) has(f *formats.File) bool {
	return slices.ContainsFunc(allFiles(l.stored()), func(g *formats.File) bool { return g.Path == f.Path })
}

func (l *lab) paths(containing string) []string {
	var paths []string
	for path := range l.memory {
		if strings.Contains(path, containing) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func allFiles(s *layout.Snapshot) []*formats.File {
	var all []*formats.File
	for _, shard := range s.Shards() {
		all = slices.Concat(all, s.Files(shard), s.AllDeletes(shard))
	}
	return all
}

// described is a descriptor with paths in the place of IDs.
type described struct {
	formats.File
	deletes []string
}

func contents(s *layout.Snapshot) map[string]described {
	byPath := map[string]described{}
	for _, f := range allFiles(s) {
		d := described{File: *f}
		if deletes := s.Deletes(f); deletes.Files > 0 {
			for _, g := range deletes.List() {
				d.deletes = append(d.deletes, g.Path)
			}
		}
		slices.Sort(d.deletes)
		d.ID, d.Target = 0, min(d.Target, 1)
		byPath[f.Path] = d
	}
	return byPath
}

func operationOf(compaction bool) layout.Operation {
	if compaction {
		return layout.Compaction
	}
	return layout.Upsert
}
