// Package cohort is the plane that does the row work on counts. A file is a key interval with the
// number of keys that it holds of each cohort, and its size comes from package sizing. Every step
// is charged to a task's ledger as package parquet charges the real one.
package cohort

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"

	"github.com/google/uuid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/workload/cohorts"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// Config is what a table is started with.
type Config struct {
	Sample *sizing.Sample
	// Stream is the one that the table's batches come from.
	Stream   *cohorts.Stream
	Encoding plane.Encoding
	// Store holds no files.
	Store    *store.Store
	Location string
	Seed     int64
	// Stamps must be set if the encoding is stamped.
	Stamps *timeline.Stamps
}

// Table is the files of one table. It is not safe for concurrent use.
type Table struct {
	Config
	keys   cohorts.KeySpace
	rng    *rand.Rand
	names  *rand.ChaCha8
	lastID formats.FileID
	// tasks numbers the planes, so that a shared delete file can tell whether it has been read.
	tasks int64

	// Each format is fitted when it is first written.
	data, rewritten, changelog, positions, equality func() *sizing.Format
	log                                             func() sizing.Log
	pathBytes                                       func() float64
	container                                       func() sizing.Container
	// locating lists the file's columns that a MERGE reads.
	locating []int
	// These are memory that Locate uses again.
	marks      []mark
	claims     []cohorts.Claim
	candidates []candidate
	// pieces is memory that a roller uses again.
	pieces  []piece
	shuffle shuffle

	assigners map[int]*assigner
	// order is that of the last clustering.
	order *sizing.Order
}

// NewTable starts a table.
func NewTable(c Config) *Table {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(c.Seed))
	t := &Table{Config: c, keys: c.Stream.Keys(), names: rand.NewChaCha8(key), rng: rand.New(rand.NewPCG(uint64(c.Seed), 0x706c616e65))}
	t.assigners = map[int]*assigner{}
	e := c.Encoding
	uri := func(n int) string {
		return c.Location + "/" + e.Path(t.name(formats.Output{}, uuid.NewSHA1(uuid.Nil, []byte(strconv.Itoa(n))).String(), n))
	}
	fit := func(file *plane.FileFormat, sources []int, text string) func() *sizing.Format {
		return sync.OnceValue(func() *sizing.Format { return c.Sample.Format(*file, sources, text) })
	}
	t.data = fit(&e.Data, e.Sources, "")
	if t.rewritten = t.data; e.RewriteCodec != "" {
		file := e.Data
		file.Options.Codec = e.RewriteCodec
		t.rewritten = fit(&file, e.Sources, "")
	}
	t.changelog = fit(e.Changelog, e.Sources, "update_postimage")
	t.positions = fit(e.Positions, []int{sizing.Constant, rows.KeyColumn}, uri(0))
	t.equality = fit(e.Equality, []int{rows.KeyColumn}, "")
	t.log = sync.OnceValue(func() sizing.Log {
		name := t.name(formats.Output{Kind: formats.Log}, "", 0)
		name.Millis = timeline.Epoch.UnixMilli()
		return c.Sample.FitLog(&e, name)
	})
	t.pathBytes = sync.OnceValue(func() float64 { return sizing.PathBytes(*e.Positions, uri) })
	t.container = sync.OnceValue(func() sizing.Container { return sizing.FitContainer(e.PackVectors, uri(0)) })
	t.locating = e.FileColumns([]int{rows.KeyColumn, plane.RowID})
	return t
}

// Plane implements [formats.Plane] for one task.
type Plane struct {
	*Table
	ctx    context.Context
	task   *ledger.Task
	number int64
	// work is the piece of the task that is being done.
	work       *ledger.Work
	compacting bool
	marksTaken int

	taskUUID string
	named    int
	millis   int64
	// like is the last file that was named in full.
	like formats.File

	// sharedPositions is the most that any split of a shard has had to load.
	sharedPositions map[formats.Shard]int64
	// applying lists the equality delete files of the split at hand, oldest first.
	applying []*formats.File
	covers   coverNode
}

// Plane returns a plane that charges its work to a task.
func (t *Table) Plane(ctx context.Context, task *ledger.Task) *Plane {
	t.tasks++
	return &Plane{Table: t, ctx: ctx, task: task, number: t.tasks}
}

// JobPlane is Plane for a compaction, which a system may write with another codec.
func (t *Table) JobPlane(ctx context.Context, task *ledger.Task) *Plane {
	p := t.Plane(ctx, task)
	p.compacting = true
	return p
}

func (t *Table) name(out formats.Output, taskUUID string, count int) plane.Name {
	name := plane.Name{Kind: out.Kind, Place: out.Place, Shard: out.Shard, UUID: taskUUID, Count: count}
	if schema := t.Sample.Schema; schema.Partitioned {
		name.PartitionFolder = schema.Fields[schema.PartitionColumn()].Name + "=" + strconv.Itoa(out.Shard.Partition)
	}
	return name
}

// identify names a file and gives it an identity.
func (p *Plane) identify(f *formats.File, out formats.Output) {
	// Only a name's length and variety count, so all but the first few are made the quick way.
	const inFull, digits = 8, "0123456789abcdef"
	p.lastID++
	kind, shard := out.Kind, out.Shard
	f.ID, f.Kind, f.Place, f.Shard, f.Level = p.lastID, kind, out.Place, shard, out.Level
	if p.named == 0 && p.Encoding.IsStamped() {
		p.millis = p.Stamps.Next()
	}
	f.MinSeq, f.MaxSeq = p.millis, p.millis
	if p.named++; p.named > inFull && p.like.Kind == kind && p.like.Shard == shard && kind != formats.Vector {
		var room [128]byte
		path := append(room[:0], p.like.Path...)
		for i, n := len(path)-1, p.named; n > 0; i, n = i-1, n/len(digits) {
			path[i] = digits[n%len(digits)]
		}
		f.Path = string(path)
		return
	}
	if p.taskUUID == "" {
		p.taskUUID = uuid.Must(uuid.NewRandomFromReader(p.names)).String()
	}
	name := p.name(out, p.taskUUID, p.named-1)
	name.Millis = p.millis
	f.Path = p.Encoding.Path(name)
	p.like.Kind, p.like.Shard, p.like.Path = kind, shard, f.Path
}

// changes implements [formats.Changes].
type changes struct {
	*cohorts.Changes
	// rowBytes is a change's size in a writer's buffer.
	rowBytes float64
	// blank is the share of its values that an update leaves out.
	blank float64
}

func (c changes) with(part *cohorts.Changes) changes { return changes{part, c.rowBytes, c.blank} }

// Changes wraps a batch in a handle that any table of the sample can use, also concurrently. blank
// is the share of a row's bytes that an update leaves out.
func Changes(sample *sizing.Sample, batch *cohorts.Changes, blank float64) formats.Changes {
	return changes{batch, float64(plane.BufferedBytes(sample.Schema)) + sample.TextBytes, blank}
}

func (c changes) MemoryBytes() int64 { return int64(float64(c.Len()) * c.rowBytes) }

func (c changes) Slice(from, to int64) formats.Changes {
	return c.with(c.Changes.Slice(from, to))
}

func unwrap(handle formats.Changes) (changes, error) {
	c, ok := handle.(changes)
	if !ok {
		return c, errors.New("changes must come from the lab or from its plane")
	}
	return c, nil
}

// Route implements [formats.Plane].
func (p *Plane) Route(handle formats.Changes, buckets int) ([]formats.Part, error) {
	c, err := unwrap(handle)
	if err != nil {
		return nil, err
	}
	var parts []formats.Part
	for _, partition := range c.Partitions() {
		for bucket, part := range partition.Buckets(buckets) {
			if part != nil {
				parts = append(parts, formats.Part{Shard: formats.Shard{Partition: part.Partition, Bucket: bucket}, Changes: c.with(part)})
			}
		}
	}
	return parts, p.ctx.Err()
}
