package simulator

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/parquet"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/scenarios"
)

// table is one system on its way through the workload.
//
// It keeps two times. The workload's time is that of the batches, and schedules, retention and
// series follow it. The clock says when work starts and ends, and runs ahead of the workload's
// time by however long the writer takes. A scheduled event waits for the commits before it, so
// every system's reads see the same rows.
type table struct {
	entry
	lab    *Lab
	env    scenarios.Environment
	upkeep upkeep
	store  *store.Store
	layout layout.Layout
	feed   *feed
	// rows does the row work. It wraps files, unless the table is simulated and has none.
	rows  rowWork
	files *parquet.Table
	// took is nil unless the run is traced.
	took func(runtrace.Step) error

	// now is the workload's time.
	now                        time.Duration
	nextCompaction, nextExpiry time.Duration
	// On the clock: when the last commit ended, and until when maintenance keeps the writer out.
	committedAt, lockedUntil time.Duration
	lag, freshness           time.Duration
	jobs                     jobQueue
	// writer is the ledger of the commit at hand.
	writer ledger.Task

	rounds []roundState
	// unseenSince is when the oldest change that a stale reader lacks was made, or never.
	unseenSince time.Duration

	liveRows  int64
	landmarks []landmark
	// logged lists the snapshots that an incremental read has to read.
	logged []int64
	// replayed is, by the kind of file, the first rows with all changes that such files hold applied.
	replayed map[formats.Kind]oracle.Sum
	account  account
	levels   levels
	reads    []readTally
	// probed says that the reads have been estimated since the last commit.
	probed      bool
	worstProbed [5]int64
	wall        time.Duration
}

// rowWork is what a table needs of its plane.
type rowWork interface {
	plane(ctx context.Context, task *ledger.Task, forJob bool) formats.Plane
	Estimate(context.Context, *ledger.Task, []formats.Split, rows.Query) error
	Bounds(f *formats.File, column int) formats.ColumnStats
	// committed is told of each edit that has just won its commit.
	committed(context.Context, *table, layout.Commit) error
}

func startTable(l *Lab, e entry, work rowWork, config layout.Config) *table {
	config.Schema, config.Seed = l.schema, l.scenario.Seed
	t := &table{
		entry: e, lab: l, env: l.scenario.Environment, upkeep: newUpkeep(l, e),
		store: config.Store, rows: work, layout: e.parts.NewLayout(config),
		nextCompaction: never, nextExpiry: never,
		jobs:    jobQueue{busy: map[formats.Shard]*job{}, memos: map[formats.Shard]any{}},
		account: account{phases: make([]flows, len(l.scenario.Phases))},
		reads:   make([]readTally, len(l.scenario.Reads)),
		rounds:  make([]roundState, len(e.parts.Rounds)), unseenSince: never,
	}
	config.Stamps.Now = &t.now
	t.levels = newLevels(t.layout.Current(), l.timeline.End)
	if e.parts.Timing == systems.Scheduled && e.parts.Compactor != nil {
		t.nextCompaction = t.upkeep.nextTick(0, compactEvery)
	}
	if !e.parts.ExpiresItself {
		t.nextExpiry = t.upkeep.nextTick(0, expireEvery)
	}
	return t
}

// spend does work on the table's wall time, and says in an error where the run had got to.
func (t *table) spend(work func() error) error {
	start := time.Now()
	err := work()
	t.wall += time.Since(start)
	if err != nil {
		return fmt.Errorf("%s, after commit %d, seed %d: %w", t.Label, t.account.total.commits, t.lab.scenario.Seed, err)
	}
	return nil
}

// load writes the first rows. It takes no time on the clock, and is counted apart.
func (t *table) load(ctx context.Context, first batch, queries []readQueries) error {
	var task ledger.Task
	base := t.layout.Current()
	edit, err := t.parts.Strategy.Load(t.rows.plane(ctx, &task, false), first.changes)
	if err != nil {
		return err
	}
	if err := t.layout.Commit(&task, layout.Commit{Edit: edit, Base: base}); err != nil {
		return err
	}
	t.account.load = task.Total()
	t.mark(first)
	t.replayed = map[formats.Kind]oracle.Sum{formats.Changelog: first.after, formats.Log: first.after}
	for _, q := range queries {
		t.reads[q.read].latest, t.reads[q.read].until = q.queries, t.layout.Current().Number
	}
	t.sample()
	return t.trace(runtrace.Step{Kind: runtrace.Load, Changes: first.rows, After: first.after, Loaded: edit.Add})
}

// mark notes that the current snapshot is the one that brought a batch in.
func (t *table) mark(b batch) {
	t.liveRows, t.probed = b.after.Rows, false
	t.landmarks = append(t.landmarks, landmark{t.layout.Current().Number, b.after})
}

// reach does all that comes before an event at a time of the workload, and returns the clock.
func (t *table) reach(ctx context.Context, at time.Duration) (time.Duration, error) {
	for min(t.nextCompaction, t.nextExpiry) < at {
		if err := t.tick(ctx); err != nil {
			return 0, err
		}
	}
	return t.moveTo(ctx, at)
}

func (t *table) moveTo(ctx context.Context, at time.Duration) (time.Duration, error) {
	if t.lag > 0 && at > t.committedAt {
		// The writer has caught up with the workload.
		if err := t.endJobs(ctx, t.committedAt, t.committedAt); err != nil {
			return 0, err
		}
		t.now, t.lag = max(t.now, t.committedAt), 0
		t.sample()
	}
	clock := max(at, t.committedAt)
	err := t.endJobs(ctx, clock, at)
	t.now = at
	return clock, err
}

// tick does the next scheduled maintenance. At one instant, compaction starts before expiry.
func (t *table) tick(ctx context.Context) error {
	at := min(t.nextCompaction, t.nextExpiry)
	clock, err := t.moveTo(ctx, at)
	if err != nil {
		return err
	}
	if at == t.nextCompaction {
		t.nextCompaction = t.upkeep.nextTick(at, compactEvery)
		if err = t.startScheduled(ctx, clock); err == nil {
			err = t.finishScheduled(ctx)
		}
	} else {
		t.nextExpiry = t.upkeep.nextTick(at, expireEvery)
		err = t.expire(clock, t.keepsWriterOut())
	}
	t.sample()
	return err
}

// keepsWriterOut says whether the writer has to wait for scheduled maintenance.
func (t *table) keepsWriterOut() bool { return !t.parts.Concurrent && !*t.upkeep.at(t.now).Concurrent }

// expire runs an expiry from a time on the clock. With exclusive, the writer waits for it.
func (t *table) expire(clock time.Duration, exclusive bool) error {
	// A job beside the writer has its shard to itself, so only a scheduled one can lose an input.
	pinned := int64(math.MaxInt64)
	if t.parts.Timing == systems.Scheduled && len(t.jobs.running) > 0 {
		pinned = t.jobs.running[0].base.Number
	}
	var task ledger.Task
	retain := *t.upkeep.at(t.now).Retain
	if err := t.layout.Expire(&task, t.now, retain, pinned); err != nil {
		return err
	}
	t.account.charge(t.lab.timeline.PhaseAt(t.now), expiry, &task)
	if exclusive {
		t.lockedUntil = after(max(clock, t.lockedUntil), task.Elapsed(t.env, t.env.Writers))
	}
	return t.trace(runtrace.Step{Kind: runtrace.Expire, Retain: retain})
}

// finish ends the run: what is due at its last instant starts, and running jobs end.
func (t *table) finish(ctx context.Context) error {
	end := t.lab.timeline.End
	for min(t.nextCompaction, t.nextExpiry) <= end {
		if err := t.tick(ctx); err != nil {
			return err
		}
	}
	if _, err := t.moveTo(ctx, end); err != nil {
		return err
	}
	t.jobs.closed = true
	if err := t.endJobs(ctx, never, end); err != nil {
		return err
	}
	last := t.layout.Current()
	if _, err := t.publish(ctx); err != nil {
		return err
	}
	if t.parts.ExpiresItself && t.layout.Current() != last {
		if err := t.expire(0, false); err != nil {
			return err
		}
	}
	t.sample()
	return nil
}

// after adds to a time on the clock, which stops at its end instead of overflowing.
func after(clock, d time.Duration) time.Duration { return min(clock, never-d) + d }
