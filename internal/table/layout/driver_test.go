package layout_test

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// shape is a workload as a layout sees it, with one commit a minute.
type shape struct {
	name string
	// files are loaded into each bucket of each partition. Only an LSM has buckets.
	partitions, buckets, files int
	// busyFiles are loaded beside them in a busy partition.
	busyFiles int
	// A commit changes rows in this share of the files of the last busy partitions, and in one
	// file of each of tail others.
	busy, tail int
	share      float64
	// upkeep is the number of commits between two compactions and expiries.
	upkeep int
	retain time.Duration
}

// driver makes up edits of a shape and commits them. Two drivers make the same edits.
type driver struct {
	layout.Layout
	system
	shape
	tb      testing.TB
	store   *store.Store
	backend store.Backend
	schema  rows.Schema
	random  *rand.Rand

	commits int
	lastID  formats.FileID
	task    *ledger.Task
	name    plane.Name
	// spent adds up all tasks, and ingested is called after each commit that changed rows.
	spent         ledger.Work
	metadataBytes int64
	ingested      func()
	// busyFor is the time spent in the layout, by so many commits that added and removed so many files.
	busyFor        time.Duration
	edits, changes int
}

const loadedRows = 600_000

func newDriver(tb testing.TB, sys system, sh shape, simulated bool) *driver {
	d := &driver{system: sys, shape: sh, tb: tb, store: store.Totals(), random: rand.New(rand.NewPCG(1, 2)), ingested: func() {}}
	if d.schema.Fields = orders; sh.partitions > 1 {
		d.schema = rows.Schema{Partitioned: true, Fields: append(slices.Clone(orders), rows.Field{Name: "day", Type: rows.Int})}
	}
	if !sys.levels {
		d.buckets, d.files, d.busyFiles = 1, sh.files*sh.buckets, sh.busyFiles*sh.buckets
	}
	config := layout.Config{Store: d.store, Schema: d.schema, Location: "s3://warehouse/db/table", Seed: 1, Describe: d.describe}
	if !simulated {
		d.backend = metadataOnly{store.Memory{}}
		d.store = store.New(d.backend)
		config.Store, config.Describe = d.store, nil
	}
	d.Layout = sys.newLayout(config)
	d.start()
	var load formats.Edit
	for i := range sh.partitions * d.buckets {
		shard, count := formats.Shard{Partition: i / d.buckets, Bucket: i % d.buckets}, d.files
		if shard.Partition >= sh.partitions-sh.busy {
			count += d.busyFiles
		}
		for range count {
			f := d.file(formats.Data, shard, loadedRows)
			if load.Add = append(load.Add, f); sys.levels {
				f.Level = 5
			}
		}
	}
	d.commit(load, false)
	return d
}

func (d *driver) must(err error) {
	if err != nil {
		d.tb.Helper()
		d.tb.Fatal(err)
	}
}

// describe gives a file bounds that are as hard to compress as those of real rows.
func (d *driver) describe(f *formats.File) []formats.ColumnStats {
	random, fields := rand.New(rand.NewPCG(uint64(f.ID), 3)), d.schema.Fields
	switch f.Kind {
	case formats.PositionDeletes:
		fields = []rows.Field{{Type: rows.String}, {Type: rows.Int}}
	case formats.EqualityDeletes:
		fields = fields[:1]
	}
	columns := make([]formats.ColumnStats, len(fields))
	for i, field := range fields {
		value := func() formats.Key {
			if field.Type == rows.String {
				return formats.Key(strconv.FormatUint(random.Uint64(), 36) + strconv.FormatUint(random.Uint64(), 36))
			}
			return formats.Key(field.Type.Key(random.Int64N(1 << 30)))
		}
		a, b := value(), value()
		columns[i] = formats.ColumnStats{Min: min(a, b), Max: max(a, b), SizeBytes: 40 + f.Rows + random.Int64N(f.Rows*9)}
	}
	if f.Kind != formats.PositionDeletes {
		columns[rows.KeyColumn].Min, columns[rows.KeyColumn].Max = f.MinKey, f.MaxKey
	}
	return columns
}

// start begins a task, whose files have a UUID in common.
func (d *driver) start() {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], d.random.Uint64())
	binary.BigEndian.PutUint64(id[8:], d.random.Uint64())
	d.task, d.name = new(ledger.Task), plane.Name{UUID: id.String()}
}

var (
	zeros    = make([]byte, 64<<20)
	storedAs = map[formats.Kind]ledger.Kind{
		formats.PositionDeletes: ledger.Deletes, formats.EqualityDeletes: ledger.Deletes, formats.Vector: ledger.Deletes,
		formats.Data: ledger.Data, formats.Changelog: ledger.Changelog,
	}
)

func (d *driver) put(kind formats.Kind, shard formats.Shard, sizeBytes int64) string {
	if d.name.Kind, d.name.Shard = kind, shard; d.schema.Partitioned {
		d.name.PartitionFolder = "day=" + strconv.Itoa(shard.Partition)
	}
	path := d.path(d.name)
	d.name.Count++
	d.must(d.store.PutSized(path, zeros[:sizeBytes], sizeBytes, storedAs[kind], d.task, new(ledger.Work)))
	return path
}

// file writes a file of about so many rows.
func (d *driver) file(kind formats.Kind, shard formats.Shard, rowCount int64) *formats.File {
	d.lastID++
	rowCount += d.random.Int64N(rowCount/8 + 2)
	lowest := d.random.Int64N(1 << 30)
	f := &formats.File{
		ID: d.lastID, Kind: kind, Shard: shard, Rows: rowCount, SizeBytes: 900 + 40*rowCount + d.random.Int64N(rowCount),
		MinKey: formats.Key(rows.BigInt.Key(lowest)), MaxKey: formats.Key(rows.BigInt.Key(lowest + d.random.Int64N(1<<30))),
		Contents: d.lastID,
	}
	if d.levels {
		f.MinSeq, f.MaxSeq = int64(d.commits)*1000, int64(d.commits)*1000+rowCount
	}
	if f.Path = d.put(kind, shard, f.SizeBytes); d.backend != nil {
		f.Columns = d.describe(f)
	}
	return f
}

func (d *driver) now() time.Duration { return time.Duration(d.commits) * time.Minute }

// book runs the layout's part of a task, and starts the next.
func (d *driver) book(run func() error) {
	began := time.Now()
	d.must(run())
	d.busyFor += time.Since(began)
	d.spent.Add(d.task.Total())
	d.metadataBytes += d.task.Written[ledger.Metadata]
	d.start()
}

func (d *driver) commit(edit formats.Edit, compaction bool) {
	d.edits, d.changes = d.edits+1, d.changes+len(edit.Add)+len(edit.Remove)
	d.book(func() error {
		return d.Commit(d.task, layout.Commit{Edit: edit, Base: d.Current(), Operation: operationOf(compaction), Time: d.now()})
	})
}

// step makes the next commit, and the compactions and expiry that follow it.
func (d *driver) step() {
	d.commits++
	var edit formats.Edit
	var shards []formats.Shard
	quiet := d.partitions - d.busy
	touched := d.random.Perm(quiet)[:d.tail]
	for partition := quiet; partition < d.partitions; partition++ {
		touched = append(touched, partition)
	}
	slices.Sort(touched)
	for _, partition := range touched {
		for bucket := range d.buckets {
			if shard := (formats.Shard{Partition: partition, Bucket: bucket}); partition >= quiet || bucket == d.commits%d.buckets {
				shards = append(shards, shard)
				d.change(&edit, shard, partition >= quiet)
			}
		}
	}
	d.commit(edit, false)
	d.ingested()
	if d.levels {
		for _, shard := range shards {
			d.mergeRuns(shard)
		}
	} else if d.commits%d.upkeep == 0 {
		d.packSmallFiles()
	}
	if d.levels || d.commits%d.upkeep == 0 {
		d.book(func() error { return d.Expire(d.task, d.now(), d.retain, math.MaxInt64) })
	}
}

func (d *driver) change(edit *formats.Edit, shard formats.Shard, busy bool) {
	files := d.Current().Files(shard)
	hits := files[d.random.IntN(len(files)):][:1]
	if busy {
		hits = slices.DeleteFunc(slices.Clone(files), func(*formats.File) bool { return d.random.Float64() >= d.share })
	}
	if d.changelog {
		edit.Add = append(edit.Add, d.file(formats.Changelog, shard, 200))
	}
	switch {
	case d.levels:
	case d.marks == formats.Data:
		for _, f := range hits {
			edit.Add, edit.Remove = append(edit.Add, d.file(formats.Data, shard, loadedRows)), append(edit.Remove, f)
		}
		return
	case d.marks == formats.EqualityDeletes:
		edit.Add = append(edit.Add, d.file(d.marks, shard, 100))
	default:
		d.mark(edit, shard, hits)
	}
	edit.Add = append(edit.Add, d.file(formats.Data, shard, 100))
}

// mark replaces the delete files or vectors of some data files.
func (d *driver) mark(edit *formats.Edit, shard formats.Shard, hits []*formats.File) {
	first, containerBytes := len(edit.Add), int64(1)
	for _, target := range hits {
		positions := d.Current().Deletes(target).OwnPositions + 1 + d.random.Int64N(target.Rows/10_000+2)
		var f *formats.File
		if d.marks == formats.Vector {
			d.lastID++
			f = &formats.File{
				ID: d.lastID, Kind: d.marks, Shard: shard, Rows: positions, Offset: containerBytes, SizeBytes: 40 + 2*positions,
				Contents: d.lastID,
			}
			containerBytes += f.SizeBytes
		} else {
			f = d.file(d.marks, shard, min(positions, 5000))
		}
		f.Target = target.ID
		edit.Add, edit.DependsOn = append(edit.Add, f), append(edit.DependsOn, target)
		edit.Remove = append(edit.Remove, d.Current().DeletesOf(target)...)
	}
	if d.marks == formats.Vector && len(hits) > 0 {
		path := d.put(d.marks, shard, containerBytes)
		for _, f := range edit.Add[first:] {
			f.Path, f.ContainerBytes = path, containerBytes
		}
	}
}

// packSmallFiles joins the small files of each shard. Of a shard with equality deletes, it
// rewrites all.
func (d *driver) packSmallFiles() {
	var edit formats.Edit
	for _, shard := range d.Current().Shards() {
		small, all := 0, d.Current().Files(shard)
		for _, f := range all {
			switch {
			case f.Rows < loadedRows:
				small, edit.Remove = small+1, append(edit.Remove, f)
			case d.marks == formats.EqualityDeletes && shard.Partition >= d.partitions-d.busy:
				edit.Add, edit.Remove = append(edit.Add, d.file(formats.Data, shard, loadedRows)), append(edit.Remove, f)
			}
		}
		if small > 0 {
			edit.Add = append(edit.Add, d.file(formats.Data, shard, 100*int64(small)))
		}
	}
	if len(edit.Remove) > 0 {
		d.commit(edit, true)
	}
}

// mergeRuns compacts a bucket that has five files above its last level, by moving or merging them.
func (d *driver) mergeRuns(shard formats.Shard) {
	young := slices.DeleteFunc(slices.Clone(d.Current().Files(shard)), func(f *formats.File) bool { return f.Level == 5 })
	if len(young) < 5 {
		return
	}
	edit := formats.Edit{Remove: young}
	if oldest := slices.MinFunc(young, func(a, b *formats.File) int { return cmp.Compare(a.ID, b.ID) }); d.random.IntN(4) == 0 {
		moved := *oldest
		moved.Level, edit.Add = oldest.Level+1, append(edit.Add, &moved)
	}
	merged := d.file(formats.Data, shard, 500)
	merged.Level, edit.Add = 1, append(edit.Add, merged)
	d.commit(edit, true)
}

func operationOf(compaction bool) layout.Operation {
	if compaction {
		return layout.Compaction
	}
	return layout.Upsert
}
