package simulator

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// apply commits an edit that a task made, and books the task. It reports whether the edit won;
// the files of one that lost are removed.
func (t *table) apply(ctx context.Context, task *ledger.Task, c layout.Commit, phase int) (won bool, err error) {
	why := ingest
	if c.Time = t.now; c.Compaction {
		why = compaction
	}
	switch err := t.layout.Commit(task, c); {
	case err == nil:
		t.account.charge(phase, why, task)
		if t.parts.HasLevels {
			t.account.chargeLevels(c.Edit)
		}
		if t.isLogged(c) {
			t.logged = append(t.logged, t.layout.Current().Number)
		}
		return true, t.rows.committed(ctx, t, c)
	case !errors.Is(err, layout.ErrConflict):
		return false, err
	case c.Base == t.layout.Current():
		return false, errors.New("an edit removes or depends on a file that is not in its snapshot")
	default:
		t.account.chargeLost(phase, why, task)
		return false, t.store.Undo(task)
	}
}

// commit writes one batch, when it is due or as soon after as the writer is free.
func (t *table) commit(ctx context.Context, b batch) error {
	start, err := t.reach(ctx, b.Time)
	if err != nil || b.changes.Len() == 0 {
		return err
	}
	// A job's own commit, when it ends, keeps the writer out a little longer.
	for start < t.lockedUntil {
		start = t.lockedUntil
		if err := t.endJobs(ctx, start, t.now); err != nil {
			return err
		}
	}
	edit, end, err := t.ingest(ctx, b, start)
	if err != nil {
		return err
	}
	due := t.dueRounds(b, edit)
	end, stall, err := t.compactWithin(ctx, b, edit, due, end)
	if err != nil {
		return err
	}
	made := min(b.Time-b.Interval, t.unseenSince)
	if t.parts.Whole != nil && slices.ContainsFunc(edit.Add, func(f *formats.File) bool { return f.Kind == formats.Log }) {
		t.unseenSince = made
	}
	t.committedAt, t.lag, t.freshness = end, start-b.Time, end-made
	t.account.committed(b, end-start, stall, t.lag, t.freshness)
	if err := t.compactAfter(ctx, due); err != nil {
		return err
	}
	if err := t.feed.checkLogs(ctx, t, b, edit, t.hasCaughtUp(due)); err != nil {
		return err
	}
	if err := t.trace(runtrace.Step{Kind: runtrace.Commit, Changes: b.rows, After: b.after}); err != nil {
		return err
	}
	if t.parts.ExpiresItself {
		err = t.expire(end, true)
	}
	t.sample()
	return err
}

// ingest writes and commits a batch, again for as long as it loses to a concurrent job, and
// returns when it ended.
func (t *table) ingest(ctx context.Context, b batch, clock time.Duration) (formats.Edit, time.Duration, error) {
	for {
		task := &t.writer
		task.Reset()
		start, base := clock, t.layout.Current()
		edit, err := t.parts.Strategy.Ingest(t.rows.plane(ctx, task, false), base, b.changes)
		if err != nil {
			return edit, 0, err
		}
		if task.Total().Opens > 0 {
			t.layout.ChargePlanning(task, layout.Partitions{}) // a writer that reads has to plan
		}
		// The commit is decided when its files are written, and ends when its metadata is too.
		catchUp := func() error {
			clock = after(start, task.Elapsed(t.env, t.env.Writers)+t.env.CommitLatency)
			return t.endJobs(ctx, clock, t.now)
		}
		if err := catchUp(); err != nil {
			return edit, 0, err
		}
		won, err := t.apply(ctx, task, layout.Commit{Edit: edit, Base: base}, b.Phase)
		if err != nil {
			return edit, 0, err
		}
		if won {
			if !t.parts.Awaits {
				t.mark(b)
			}
			err := catchUp()
			return edit, clock, err
		}
	}
}
