package simulator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/internal/table/layout"
)

// job is compaction that becomes visible in one commit. Its work is done when it starts.
type job struct {
	// shard is the one that a job beside the writer works in.
	shard formats.Shard
	// picks were made from base. A continuous system's waiting job has none yet.
	picks []formats.Job
	base  *layout.Snapshot
	phase int
	// exclusive says that the writer waits for the job.
	exclusive bool

	task ledger.Task
	edit formats.Edit
	end  time.Duration
}

// picksIn relies on the picks' being in the order of their shards.
func (j *job) picksIn(shard formats.Shard) []formats.Job {
	from, _ := slices.BinarySearchFunc(j.picks, shard, func(p formats.Job, s formats.Shard) int { return p.Shard.Compare(s) })
	to := from
	for to < len(j.picks) && j.picks[to].Shard == shard {
		to++
	}
	return j.picks[from:to]
}

// jobQueue holds a table's jobs from their pick until their commit.
type jobQueue struct {
	// waiting jobs need a compactor, running ones are in order of their end, and ended ones
	// wait for the writer's next commit.
	waiting, running, ended []*job
	// busy gives each shard's job, in any of the three.
	busy  map[formats.Shard]*job
	memos map[formats.Shard]any
	// closed says that the run is over, and no job may start.
	closed bool
	// awaited says that the writer is waiting for all jobs, so that no shard is picked again.
	awaited bool
}

func (t *table) pick(shard formats.Shard) []formats.Job {
	return t.parts.Compactor.Pick(t.layout.Current(), shard, formats.Tick{Time: t.now, Memo: t.jobs.memos[shard]})
}

// startScheduled compacts the whole table on all compactors, unless its last job still runs.
func (t *table) startScheduled(ctx context.Context, clock time.Duration) error {
	if len(t.jobs.running) > 0 {
		return nil
	}
	j := &job{base: t.layout.Current()}
	for _, shard := range j.base.Shards() {
		j.picks = append(j.picks, t.pick(shard)...)
	}
	if len(j.picks) == 0 {
		return nil
	}
	t.layout.ChargePlanning(&j.task, layout.Partitions{})
	if j.exclusive = t.keepsWriterOut(); j.exclusive {
		clock = max(clock, t.lockedUntil)
	}
	if err := t.start(ctx, j, clock, t.env.Compactors); err != nil {
		return err
	}
	if j.exclusive {
		t.lockedUntil = j.end
	}
	return nil
}

// work does a job's picks.
func (t *table) work(ctx context.Context, j *job, compactor formats.Compactor) error {
	plane := t.rows.plane(ctx, &j.task, true)
	for _, pick := range j.picks {
		edit, err := compactor.Run(plane, j.base, pick)
		if err != nil {
			return err
		}
		if len(edit.Add)+len(edit.Remove) == 0 && t.parts.Timing != systems.Scheduled {
			return errors.New("the compactor picked a job that changes nothing, and would pick it for ever")
		}
		j.edit = join(j.edit, edit)
	}
	return nil
}

func (t *table) start(ctx context.Context, j *job, clock time.Duration, workers int) error {
	if err := t.work(ctx, j, t.parts.Compactor); err != nil {
		return err
	}
	for _, pick := range j.picks {
		t.jobs.busy[pick.Shard], t.jobs.memos[pick.Shard] = j, pick.Memo
		t.levels.touch(pick.Shard)
	}
	j.phase, j.end = t.lab.timeline.PhaseAt(t.now), after(clock, j.task.Elapsed(t.env, workers))
	if t.parts.Timing != systems.WithCommits {
		j.end = after(j.end, t.env.CommitLatency)
	}
	t.jobs.running = append(t.jobs.running, j)
	slices.SortStableFunc(t.jobs.running, func(a, b *job) int { return cmp.Compare(a.end, b.end) })
	return nil
}

// offer queues a job for each of the shards that has none. Paimon picks at once and its job then
// waits for a thread; RocksDB picks when a thread is free, and so sees the newest flushes.
func (t *table) offer(shards []formats.Shard) {
	for _, shard := range shards {
		if t.jobs.busy[shard] != nil || t.jobs.closed {
			continue
		}
		j := &job{shard: shard}
		if t.parts.Timing == systems.WithCommits {
			if j.base, j.picks = t.layout.Current(), t.pick(shard); len(j.picks) == 0 {
				continue
			}
		}
		t.jobs.busy[shard], t.jobs.waiting = j, append(t.jobs.waiting, j)
	}
}

// dispatch gives each free compactor the job that has waited longest.
func (t *table) dispatch(ctx context.Context, clock time.Duration) error {
	for len(t.jobs.waiting) > 0 && len(t.jobs.running) < t.env.Compactors && !t.jobs.closed {
		j := t.jobs.waiting[0]
		t.jobs.waiting = t.jobs.waiting[1:]
		if j.base == nil {
			j.base, j.picks = t.layout.Current(), t.pick(j.shard)
		}
		if len(j.picks) == 0 {
			delete(t.jobs.busy, j.shard)
		} else if err := t.start(ctx, j, clock, 1); err != nil {
			return err
		}
	}
	return nil
}

// endJobs ends the jobs that are done by a time on the clock, and starts those that follow them.
// The workload's time moves along, but not past horizon.
func (t *table) endJobs(ctx context.Context, clock, horizon time.Duration) error {
	for len(t.jobs.running) > 0 && t.jobs.running[0].end <= clock {
		j := t.jobs.running[0]
		t.jobs.running, t.jobs.ended = t.jobs.running[1:], append(t.jobs.ended, j)
		t.now = min(max(t.now, j.end-t.lag), horizon)
		if t.parts.Timing != systems.WithCommits {
			if _, err := t.publish(ctx); err != nil {
				return err
			}
		}
		if err := t.dispatch(ctx, j.end); err != nil {
			return err
		}
		if t.parts.Timing != systems.WithCommits {
			t.sample()
		}
	}
	return nil
}

// publish commits the ended jobs as one, and queues what is due next beside the writer. It
// returns how long the commit's metadata took.
func (t *table) publish(ctx context.Context) (time.Duration, error) {
	ended := t.jobs.ended
	if len(ended) == 0 {
		return 0, nil
	}
	t.jobs.ended = nil
	if err := t.probeReads(ctx); err != nil {
		return 0, err
	}
	c := layout.Commit{Base: ended[0].base, Compaction: true}
	var task ledger.Task
	for _, j := range ended {
		c.Edit = join(c.Edit, j.edit)
		task.Absorb(&j.task)
	}
	before := task.Elapsed(t.env, t.env.Compactors)
	won, err := t.apply(ctx, &task, c, ended[0].phase)
	if err != nil {
		return 0, err
	}
	took := task.Elapsed(t.env, t.env.Compactors) - before
	for _, j := range ended {
		for _, pick := range j.picks {
			delete(t.jobs.busy, pick.Shard)
			t.levels.touch(pick.Shard)
		}
		if j.exclusive {
			t.lockedUntil = after(t.lockedUntil, took)
		}
		if won && t.picksAgain() {
			t.offer([]formats.Shard{j.shard})
		}
	}
	if t.parts.ExpiresItself && t.parts.Timing == systems.Continuous {
		err = t.expire(0, false)
	}
	return took, err
}

// compactBeside follows a commit of an LSM into the given shards: it publishes what has ended,
// starts what is due, and waits at the stop trigger. It returns the clock after all that, and how
// much of the time was a stall.
func (t *table) compactBeside(ctx context.Context, shards []formats.Shard, clock time.Duration) (end, stall time.Duration, err error) {
	var metadata time.Duration
	collect := func() error {
		took, err := t.publish(ctx)
		if err != nil {
			return err
		}
		metadata += took
		t.offer(shards)
		shards = nil // from here on, only a shard whose job was published has anything new
		return t.dispatch(ctx, clock)
	}
	flushed, written := clock, shards
	if err := collect(); err != nil {
		return 0, 0, err
	}
	for _, shard := range written {
		for t.jobs.busy[shard] != nil && t.parts.Compactor.Stalls(t.layout.Current(), shard) {
			for j := t.jobs.busy[shard]; t.jobs.busy[shard] == j && !slices.Contains(t.jobs.ended, j); {
				clock = t.jobs.running[0].end
				if err := t.endJobs(ctx, clock, t.now); err != nil {
					return 0, 0, err
				}
			}
			if err := collect(); err != nil {
				return 0, 0, err
			}
		}
	}
	return after(clock, metadata), clock - flushed, nil
}

func join(a, b formats.Edit) formats.Edit {
	return formats.Edit{Add: append(a.Add, b.Add...), Remove: append(a.Remove, b.Remove...), DependsOn: append(a.DependsOn, b.DependsOn...)}
}

func shardsOf(edit formats.Edit) []formats.Shard {
	var shards []formats.Shard
	for _, f := range slices.Concat(edit.Add, edit.Remove) {
		shards = append(shards, f.Shard)
	}
	slices.SortFunc(shards, formats.Shard.Compare)
	return slices.Compact(shards)
}
