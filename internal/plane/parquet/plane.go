// Package parquet is the plane that does the row work for real: it writes and reads Parquet files
// in column batches, streaming, and charges every step to a task's ledger.
package parquet

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/google/uuid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// Table is the files of one table. It is not safe for concurrent use.
type Table struct {
	schema   rows.Schema
	encoding plane.Encoding
	store    *store.Store
	location string
	names    *rand.ChaCha8
	lastID   formats.FileID
	// footers lets an estimate skip the store. A real read never uses it.
	footers map[formats.FileID]*parquetfile.Footer

	// Stamps must be set if the encoding is stamped. stamped counts the rows that have been.
	Stamps  *timeline.Stamps
	stamped int64
	// A writer keeps these for as long as it runs.
	lookedUp  map[formats.FileID]bool
	assigners map[int]*assigner
}

// NewTable starts a table. location is the URI that its files know each other by, and the seed
// gives their names.
func NewTable(schema rows.Schema, encoding plane.Encoding, s *store.Store, location string, seed int64) *Table {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	return &Table{
		schema: schema, encoding: encoding, store: s, location: location,
		names: rand.NewChaCha8(key), footers: map[formats.FileID]*parquetfile.Footer{},
		lookedUp: map[formats.FileID]bool{}, assigners: map[int]*assigner{},
	}
}

func (t *Table) uri(f *formats.File) string { return t.location + "/" + f.Path }

// Plane implements [formats.Plane] for one task.
type Plane struct {
	*Table
	ctx  context.Context
	task *ledger.Task
	// work is the piece of the task that is being done.
	work *ledger.Work
	// dry makes every file seem empty, while its reading is charged in full.
	dry bool
	// compacting says that the task is a job, and rewritten which files it has copied rows from.
	compacting bool
	rewritten  map[formats.FileID]bool
	// paid has the files that the task holds in memory.
	paid map[formats.FileID]bool

	taskUUID string
	named    int
	millis   int64

	sharedPositions map[formats.FileID]positionsByURI
	equality        *equalityIndex
}

// Plane returns a plane that charges its work to a task.
func (t *Table) Plane(ctx context.Context, task *ledger.Task) *Plane {
	return &Plane{
		Table: t, ctx: ctx, task: task,
		rewritten: map[formats.FileID]bool{}, paid: map[formats.FileID]bool{}, sharedPositions: map[formats.FileID]positionsByURI{},
	}
}

// JobPlane is Plane for a compaction, which a system may write with another codec.
func (t *Table) JobPlane(ctx context.Context, task *ledger.Task) *Plane {
	p := t.Plane(ctx, task)
	p.compacting = true
	return p
}

// Read answers a query from planned splits. The columns that it emits are valid only in the call.
func (t *Table) Read(ctx context.Context, task *ledger.Task, plan []formats.Split, q rows.Query, emit func([]rows.Column)) error {
	return t.Plane(ctx, task).read(plan, q, emit)
}

// Estimate charges a task exactly what Read would, and reads no row.
func (t *Table) Estimate(ctx context.Context, task *ledger.Task, plan []formats.Split, q rows.Query) error {
	p := t.Plane(ctx, task)
	p.dry = true
	return p.read(plan, q, func([]rows.Column) {})
}

func (p *Plane) read(plan []formats.Split, q rows.Query, emit func([]rows.Column)) error {
	for _, split := range plan {
		p.work = p.task.Piece(ledger.Scan)
		err := drain(p.openSplit(split, selection{columns: q.Columns, where: q.Where}), func(cols []rows.Column) error {
			emit(cols)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// newFile names a file and gives it an identity.
func (p *Plane) newFile(out formats.Output) (*formats.File, plane.Name) {
	if p.taskUUID == "" {
		if p.taskUUID = uuid.Must(uuid.NewRandomFromReader(p.names)).String(); p.encoding.IsStamped() {
			p.millis = p.Stamps.Next()
		}
	}
	name := plane.Name{Kind: out.Kind, Place: out.Place, Shard: out.Shard, UUID: p.taskUUID, Count: p.named, Millis: p.millis}
	if p.schema.Partitioned {
		name.PartitionFolder = fmt.Sprintf("%s=%d", p.schema.Fields[p.schema.PartitionColumn()].Name, out.Shard.Partition)
	}
	p.named++
	return &formats.File{
		ID: p.newID(), Kind: out.Kind, Place: out.Place, Shard: out.Shard, Level: out.Level, Path: p.encoding.Path(name),
		MinSeq: p.millis, MaxSeq: p.millis,
	}, name
}

func (t *Table) newID() formats.FileID {
	t.lastID++
	return t.lastID
}
