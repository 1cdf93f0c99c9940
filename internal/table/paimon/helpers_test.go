package paimon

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

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t tester, err error) {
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

func defaults() Options {
	return Options{
		Buckets: 2, MinSnapshots: 10, MaxSnapshots: math.MaxInt32, ExpireLimit: 50,
		ManifestTargetBytes: 8 << 20, ManifestMergeMinCount: 30, ManifestFullMergeBytes: 16 << 20,
	}
}

// everyType returns a schema with a column of each type.
func everyType(key rows.Type, partitioned bool) rows.Schema {
	s := rows.Schema{Fields: []rows.Field{{Name: "id", Type: key}}, Partitioned: partitioned}
	for t := range rows.Timestamp + 1 {
		s.Fields = append(s.Fields, rows.Field{Name: fmt.Sprint("c", t), Type: t, Nullable: true})
	}
	if partitioned {
		s.Fields = append(s.Fields, rows.Field{Name: "day", Type: rows.Int})
	}
	return s
}

// fixture is a table in memory, whose data files are empty.
type fixture struct {
	t       tester
	backend store.Memory
	*Table
	now    time.Duration
	lastID formats.FileID
}

func newFixture(t tester, schema rows.Schema, options Options) *fixture {
	backend := store.Memory{}
	return &fixture{t: t, backend: backend, Table: New(layout.Config{Store: store.New(backend), Schema: schema, Seed: 7}, options)}
}

func plainFixture(t tester, options Options) *fixture {
	return newFixture(t, everyType(rows.BigInt, true), options)
}

func (x *fixture) newFile(partition, bucket int) *formats.File {
	x.lastID++
	n := int64(x.lastID)
	f := &formats.File{
		ID: x.lastID, Shard: formats.Shard{Partition: partition, Bucket: bucket},
		SizeBytes: 1000 + n, Rows: 10, Tombstones: n % 3, MinSeq: 10 * n, MaxSeq: 10*n + 9,
	}
	name := plane.Name{Shard: f.Shard, UUID: "u", Count: int(n)}
	if x.schema.Partitioned {
		name.PartitionFolder = fmt.Sprint("day=", partition)
	}
	f.Path = filePath(name)
	for _, field := range x.schema.Fields {
		c := formats.ColumnStats{Min: formats.Key(field.Type.Key(0)), Max: formats.Key(field.Type.Key(1)), SizeBytes: 50}
		if field.Type == rows.String {
			c.Min, c.Max = "a", formats.Key(fmt.Sprint("a string that is cut short ", n))
		}
		f.Columns = append(f.Columns, c)
	}
	f.MinKey, f.MaxKey = f.Columns[0].Min, f.Columns[0].Max
	check(x.t, x.store.Put(f.Path, nil, ledger.Data, new(ledger.Task), new(ledger.Work)))
	return f
}

// commit counts an edit that removes files as a compaction.
func (x *fixture) commit(edit formats.Edit) *ledger.Task {
	x.t.Helper()
	task := new(ledger.Task)
	c := layout.Commit{Edit: edit, Base: x.Current(), Time: x.now}
	if len(edit.Remove) > 0 {
		c.Operation = layout.Compaction
	}
	check(x.t, x.Commit(task, c))
	return task
}

// add commits new files in one partition.
func (x *fixture) add(partition, count int) (files []*formats.File) {
	x.t.Helper()
	for range count {
		files = append(files, x.newFile(partition, 0))
	}
	x.commit(formats.Edit{Add: files})
	return files
}

func (x *fixture) expire(retain time.Duration, pinned int64) *ledger.Task {
	x.t.Helper()
	task := new(ledger.Task)
	check(x.t, x.Expire(task, x.now, retain, pinned))
	return task
}

func open(t tester, backend store.Backend) *reader {
	t.Helper()
	r, err := Open(store.New(backend))
	check(t, err)
	return r.(*reader)
}

func readFiles(t tester, r layout.Reader, number int64) []formats.File {
	t.Helper()
	s, err := r.Snapshot(number, layout.Partitions{})
	check(t, err)
	return contents(s)
}

func filesOf(s *layout.Snapshot) (files []*formats.File) {
	for _, shard := range s.Shards() {
		files = append(files, s.Files(shard)...)
	}
	return files
}

// contents returns a snapshot's files without IDs, by path.
func contents(s *layout.Snapshot) (files []formats.File) {
	for _, f := range filesOf(s) {
		files = append(files, *f)
		files[len(files)-1].ID = 0
	}
	slices.SortFunc(files, func(a, b formats.File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

func movedTo(f *formats.File, level int) *formats.File {
	moved := *f
	moved.Level = level
	return &moved
}

// readAll asks a reader for all that it can tell.
func readAll(backend store.Backend) error {
	r, err := Open(store.New(backend))
	if err != nil {
		return err
	}
	r.Info()
	versions, err := r.Versions()
	if err != nil {
		return err
	}
	for _, v := range versions {
		if _, err := r.Change(v.Number); err != nil {
			return err
		}
		for _, only := range []layout.Partitions{{One: true}, {}} {
			if _, err := r.Snapshot(v.Number, only); err != nil {
				return err
			}
		}
	}
	r.Uncounted()
	return nil
}

func wantError(t tester, err error, naming string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), naming) {
		t.Fatalf("got error %v, want one with %q", err, naming)
	}
}
