package simulator

import (
	"cmp"
	"context"
	"fmt"
	"sort"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/formats/cow"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/layout"
)

// landmark is a snapshot that changed the table's rows, and what a full scan of it must return.
type landmark struct {
	number int64
	sum    oracle.Sum
}

// open opens the stored table cold. Nothing that a read sees comes from the writer's memory.
func (t *table) open(task *ledger.Task) (layout.Reader, error) {
	reader, err := t.parts.Open(t.store, task)
	if err == nil && reader.Latest() != t.layout.Current().Number {
		err = fmt.Errorf("the stored table is at snapshot %d, and its writer at %d", reader.Latest(), t.layout.Current().Number)
	}
	return reader, err
}

func (t *table) partitions(q rows.Query) layout.Partitions {
	if q.Lookup && t.lab.schema.Partitioned {
		return layout.Partitions{One: true, Partition: q.Partition}
	}
	return layout.Partitions{}
}

// query plans a query on a snapshot from the stored metadata, and runs it.
func (t *table) query(ctx context.Context, task *ledger.Task, number int64, q rows.Query, emit func([]rows.Column)) error {
	return t.queryAs(ctx, t.parts.Strategy, task, number, q, emit)
}

// uncounted is a query for the row check, which sees all changes even if the system's reads are stale.
func (t *table) uncounted(ctx context.Context, number int64, q rows.Query, emit func([]rows.Column)) error {
	return t.queryAs(ctx, cmp.Or(t.parts.Whole, t.parts.Strategy), new(ledger.Task), number, q, emit)
}

func (t *table) queryAs(ctx context.Context, strategy formats.Strategy, task *ledger.Task, number int64, q rows.Query, emit func([]rows.Column)) error {
	reader, err := t.open(task)
	if err != nil {
		return err
	}
	snap, err := reader.Snapshot(number, t.partitions(q))
	if err != nil {
		return err
	}
	return t.files.Read(ctx, task, t.parts.Encoding.Plan(t.lab.schema, strategy, snap, q, plane.Recorded), q, emit)
}

// estimate charges a task what a query on the current snapshot would, without running it.
func (t *table) estimate(ctx context.Context, task *ledger.Task, q rows.Query) error {
	t.layout.ChargePlanning(task, t.partitions(q))
	return t.rows.Estimate(ctx, task, t.parts.Encoding.Plan(t.lab.schema, t.parts.Strategy, t.layout.Current(), q, t.rows.Bounds), q)
}

// checkedRead runs a query and compares its rows with the oracle's. A stale one must give the
// oracle's rows once the logs that it leaves out are laid over its files.
func (t *table) checkedRead(ctx context.Context, task *ledger.Task, q rows.Query, truth *oracle.Oracle) (rowCount int64, err error) {
	var got oracle.Sum
	current := t.layout.Current().Number
	if err := t.query(ctx, task, current, q, got.Add); err != nil {
		return 0, err
	}
	if rowCount = got.Rows; t.unseenSince != never {
		got = oracle.Sum{}
		if err := t.uncounted(ctx, current, q, got.Add); err != nil {
			return 0, err
		}
	}
	if want := truth.Expect(q); got != want {
		cause := truth.Diagnose(q, func(q rows.Query, emit func([]rows.Column)) error {
			return t.uncounted(ctx, current, q, emit)
		})
		return 0, fmt.Errorf("the row check failed: %s (%d rows returned, %d expected)", cause, got.Rows, want.Rows)
	}
	return rowCount, nil
}

// verify checks the whole table, uncounted, whatever reads the scenario has: as it is, as a second
// layout publishes it, and as of its tags and the oldest retained snapshot, which are the first to
// suffer if expiry deletes too much.
func (t *table) verify(ctx context.Context, truth *oracle.Oracle) error {
	all := rows.Query{Columns: t.lab.schema.All()}
	if _, err := t.checkedRead(ctx, new(ledger.Task), all, truth); err != nil {
		return err
	}
	var earlier []int64
	if tagged, ok := t.layout.(layout.Tagged); ok {
		earlier = tagged.Tags()
	}
	if oldest := t.layout.Oldest(); oldest != t.layout.Current().Number {
		earlier = append(earlier, oldest)
	}
	for _, number := range earlier {
		var got oracle.Sum
		if err := t.uncounted(ctx, number, all, got.Add); err != nil {
			return fmt.Errorf("time travel to snapshot %d: %w", number, err)
		}
		next := sort.Search(len(t.landmarks), func(i int) bool { return t.landmarks[i].number > number })
		if want := t.landmarks[max(next-1, 0)].sum; got != want {
			return fmt.Errorf("the row check failed: time travel to snapshot %d gave other rows than the table then held (%d returned, %d expected)", number, got.Rows, want.Rows)
		}
	}
	if t.parts.OpenPublished == nil {
		return nil
	}
	got, err := t.scanPublished(ctx, all)
	if want := truth.Expect(all); err == nil && got != want {
		err = fmt.Errorf("the row check failed: the published table has other rows than its source (%d returned, %d expected)", got.Rows, want.Rows)
	}
	return err
}

func (t *table) scanPublished(ctx context.Context, q rows.Query) (got oracle.Sum, err error) {
	var task ledger.Task
	reader, err := t.parts.OpenPublished(t.store, &task)
	if err != nil {
		return got, err
	}
	snap, err := reader.Snapshot(reader.Latest(), layout.Partitions{})
	if err == nil {
		err = t.files.Read(ctx, &task, t.parts.Encoding.Plan(t.lab.schema, cow.Strategy{}, snap, q, plane.Recorded), q, got.Add)
	}
	return got, err
}
