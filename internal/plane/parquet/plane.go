// Package parquet is the plane that does the row work for real: it writes and reads Parquet files
// in column batches, streaming, and charges every step to a task's ledger.
package parquet

import (
	"context"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Table is the files of one table. It is not safe for concurrent use.
type Table struct {
	*plane.Files
	// footers lets an estimate skip the store. A real read never uses it.
	footers map[formats.FileID]*parquetfile.Footer
	// stampedRows counts the rows that have been given a commit's sequence number.
	stampedRows int64
	// A writer keeps these for as long as it runs.
	lookedUp  map[formats.FileID]bool
	assigners map[int]*assigner
}

// NewTable starts a table.
func NewTable(c plane.Config) *Table {
	return &Table{
		Files: plane.NewFiles(c), footers: map[formats.FileID]*parquetfile.Footer{},
		lookedUp: map[formats.FileID]bool{}, assigners: map[int]*assigner{},
	}
}

func (t *Table) uri(f *formats.File) string { return t.Location + "/" + f.Path }

// Plane implements [plane.RowWork] for one task.
type Plane struct {
	*Table
	plane.Task
	// dry makes every file seem empty, while its reading is charged in full.
	dry bool
	// rewritten has the files that the task has copied rows from, and paid those that it holds in memory.
	rewritten, paid map[formats.FileID]bool

	sharedPositions map[formats.FileID]positionsByURI
	equality        *equalityIndex
}

// Plane returns what a strategy or a compactor works through. It charges a task.
func (t *Table) Plane(ctx context.Context, task *ledger.Task, compacting bool) formats.Plane {
	p := t.start(ctx, task)
	p.Compacting = compacting
	return plane.Dispatch(&p.Task, p)
}

func (t *Table) start(ctx context.Context, task *ledger.Task) *Plane {
	return &Plane{
		Table: t, Task: t.Start(ctx, task),
		rewritten: map[formats.FileID]bool{}, paid: map[formats.FileID]bool{}, sharedPositions: map[formats.FileID]positionsByURI{},
	}
}

// Bounds gives the statistics that a file's descriptor holds.
func (*Table) Bounds(f *formats.File, column int) formats.ColumnStats {
	return plane.Recorded(f, column)
}

// Read answers a query from planned splits. The columns that it emits are valid only in the call.
func (t *Table) Read(ctx context.Context, task *ledger.Task, plan []formats.Split, q rows.Query, emit func([]rows.Column)) error {
	return t.start(ctx, task).read(plan, q, emit)
}

// Estimate charges a task exactly what Read would, and reads no row.
func (t *Table) Estimate(ctx context.Context, task *ledger.Task, plan []formats.Split, q rows.Query) error {
	p := t.start(ctx, task)
	p.dry = true
	return p.read(plan, q, func([]rows.Column) {})
}

func (p *Plane) read(plan []formats.Split, q rows.Query, emit func([]rows.Column)) error {
	for _, split := range plan {
		p.NextPiece(ledger.Scan)
		err := drain(p.openSplit(split, selection{columns: q.Columns, where: q.Where, maySplit: plane.IsOneFile(&split)}), func(cols []rows.Column) error {
			emit(cols)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plane) newFile(out formats.Output) (*formats.File, plane.Name) {
	f := new(formats.File)
	return f, p.Identify(f, out)
}
