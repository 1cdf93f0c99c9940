package simulator

import (
	"context"
	"fmt"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/layout"
)

func ofKind(files []*formats.File, kind formats.Kind) []*formats.File {
	return slices.DeleteFunc(slices.Clone(files), func(f *formats.File) bool { return f.Kind != kind })
}

// isLogged reports whether an incremental read has to read a commit.
func (t *table) isLogged(c layout.Commit) bool {
	if t.parts.LogsInCompactions {
		return slices.ContainsFunc(c.Add, func(f *formats.File) bool { return f.Kind == formats.Changelog })
	}
	return !c.Compaction
}

func (t *table) loggedAfter(number int64) []int64 {
	i, _ := slices.BinarySearch(t.logged, number+1)
	return t.logged[i:]
}

// lostHistory reports whether expiry has taken a snapshot that reading on from one would need.
func (t *table) lostHistory(since int64) bool {
	commits := t.loggedAfter(since)
	if len(commits) == 0 {
		return false
	}
	if logs, ok := t.layout.(layout.Logged); ok {
		return logs.OldestChange() > commits[0]
	}
	// An LSM's commit holds its changes; any other is told from the snapshot before it.
	needed := commits[0]
	if !t.parts.HasLevels {
		needed--
	}
	return t.layout.Oldest() > needed
}

// follow reads what the commits after a snapshot changed.
func (t *table) follow(ctx context.Context, task *ledger.Task, since int64, q rows.Query, emit func([]rows.Column, bool)) error {
	reader, err := t.open(task)
	if err != nil {
		return err
	}
	follower := t.files.Follow(ctx, task, q.Columns, emit)
	for _, number := range t.loggedAfter(since) {
		change, err := reader.Change(number)
		if err != nil {
			return err
		}
		parent := func() (formats.Snapshot, error) { return reader.Snapshot(number-1, layout.Partitions{}) }
		if err := follower.Commit(change.Edit, parent); err != nil {
			return err
		}
	}
	return nil
}

// checkedFollow runs an incremental read, and returns how many rows really changed. A changelog
// that waits for a full compaction is stale by design, and has only the check of its own.
func (t *table) checkedFollow(ctx context.Context, task *ledger.Task, since int64, q rows.Query, watch *oracle.Watch) (rowCount int64, err error) {
	replica := watch.Replica()
	if err := t.follow(ctx, task, since, q, replica.Apply); err != nil {
		return 0, err
	}
	if t.parts.LogsInCompactions && !t.parts.Awaits && t.parts.Rounds[0].EveryCommits > 1 {
		return watch.Changed(), nil
	}
	if err := replica.Check(); err != nil {
		return 0, fmt.Errorf("the row check failed: %w", err)
	}
	return watch.Changed(), nil
}

// committed replays the new changelog files that have old rows.
func (f realFiles) committed(ctx context.Context, t *table, c layout.Commit) error {
	if !t.parts.LogsBefore {
		return nil
	}
	for kind, sum := range t.replayed {
		fresh := slices.DeleteFunc(ofKind(c.Add, kind), func(f *formats.File) bool { return f.Level > 0 }) // a log that only moves
		err := f.Replay(ctx, fresh, func(cols []rows.Column, retracted bool) {
			if retracted {
				sum.Remove(cols)
			} else {
				sum.Add(cols)
			}
		})
		if t.replayed[kind] = sum; err != nil {
			return err
		}
	}
	return nil
}

// checkLogs holds a changelog with old rows to giving the table, and one of the input to being the batch.
func (w *realRows) checkLogs(ctx context.Context, t *table, b batch, ingested formats.Edit, caughtUp bool) error {
	var got, want oracle.Sum
	switch input := ofKind(ingested.Add, formats.Changelog); {
	case t.parts.LogsBefore:
		if want, got = b.after, b.after; len(ofKind(ingested.Add, formats.Log)) > 0 {
			got = t.replayed[formats.Log]
		}
		if caughtUp && got == want {
			got = t.replayed[formats.Changelog]
		}
	case len(input) > 0 && t.parts.Encoding.HasRowKinds():
		want.Add(b.rows.Rows.(rows.Columns))
		if err := t.files.Replay(ctx, input, func(cols []rows.Column, _ bool) { got.Add(cols) }); err != nil {
			return err
		}
	}
	if got != want {
		return fmt.Errorf("the row check failed: replaying the changelog gives %d rows that are not the %d expected", got.Rows, want.Rows)
	}
	return nil
}
