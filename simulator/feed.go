package simulator

import (
	"context"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// workload makes a scenario's batches and queries, from real rows or from counts.
type workload interface {
	// queries draws one round of some reads, on the table as the last batch left it.
	queries(round int, reads []int) []readQueries
	// load returns the first rows. It is shown one round of every read.
	load(like []readQueries) (batch, error)
	// next returns some commits' changes as one batch, which has yet to be given its time.
	next([]timeline.Commit) (batch, error)
	// answer charges a task for one query of a round, and says how many rows it is about. It runs
	// on several tables at once.
	answer(ctx context.Context, t *table, task *ledger.Task, read readQueries, i int) (rowCount float64, err error)
	endRound([]readQueries)
	// checkLogs checks a table's changelogs after a commit. caughtUp says that those of its
	// compactions have all changes so far.
	checkLogs(ctx context.Context, t *table, b batch, ingested formats.Edit, caughtUp bool) error
	// verify checks a table at the end of the run.
	verify(context.Context, *table) error
}

// batch is a commit's changes.
type batch struct {
	timeline.Commit
	changes formats.Changes
	// rows are the same changes, unless they are only counts.
	rows    rows.Changes
	altered int64
	// after is what a full scan must return once the batch is committed. Of counts it has only Rows.
	after oracle.Sum
	// memoryBytes is about what it takes to keep.
	memoryBytes float64
}

// feed draws batches once for all the tables that commit at the same times.
type feed struct {
	workload
	// commits are those not drawn yet, and ahead the batches not yet given to the tables.
	commits []timeline.Joined
	ahead   []batch
	round   []readQueries
	changes int64
}

// feeds returns a feed for each system. They have the same changes, whatever their commit times.
func (l *Lab) feeds(start func() workload) (all []*feed) {
	byInterval := map[time.Duration]*feed{}
	for _, e := range l.entries {
		if byInterval[e.CommitEvery] == nil {
			byInterval[e.CommitEvery] = &feed{workload: start(), commits: l.timeline.Join(e.CommitEvery)}
		}
		all = append(all, byInterval[e.CommitEvery])
	}
	return all
}

// Batches are drawn ahead until a read is due or they take this much memory.
const aheadBytes = 32 << 20

// draw draws batches up to a time, and reports whether it stopped short of it.
func (f *feed) draw(until time.Duration) (more bool, err error) {
	var held float64
	for ; len(f.commits) > 0 && f.commits[0].Time <= until; f.commits = f.commits[1:] {
		if held >= aheadBytes {
			return true, nil
		}
		b, err := f.next(f.commits[0].Of)
		if err != nil {
			return false, err
		}
		b.Commit = f.commits[0].Commit
		f.ahead, f.changes, held = append(f.ahead, b), f.changes+b.changes.Len(), held+b.memoryBytes
	}
	return false, nil
}
