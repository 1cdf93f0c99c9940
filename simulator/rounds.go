package simulator

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/internal/table/layout"
)

// roundState is what a [systems.Round] remembers between its turns.
type roundState struct {
	written map[formats.Shard]bool
	memos   map[formats.Shard]any
	last    time.Duration
}

// dueRounds notes a commit's shards, and lists the rounds that follow it.
func (t *table) dueRounds(b batch, edit formats.Edit) (due []int) {
	for i, round := range t.parts.Rounds {
		state := &t.rounds[i]
		if state.written == nil {
			state.written, state.memos = map[formats.Shard]bool{}, map[formats.Shard]any{}
		}
		for _, shard := range shardsOf(edit) {
			state.written[shard] = true
		}
		if round.EveryCommits > 0 && (t.account.total.commits+1)%int64(round.EveryCommits) == 0 || round.Every > 0 && b.Time/round.Every > state.last/round.Every {
			due, state.last = append(due, i), b.Time
		}
	}
	return due
}

// hasCaughtUp reports whether a changelog that compactions write has all changes, once some rounds have run.
func (t *table) hasCaughtUp(due []int) bool {
	return t.parts.Awaits || slices.ContainsFunc(due, func(i int) bool { return t.parts.Rounds[i].Logs })
}

// compactWithin does the compaction that is part of a commit. It returns the clock after that, and
// how much of the time was a stall.
func (t *table) compactWithin(ctx context.Context, b batch, edit formats.Edit, due []int, clock time.Duration) (end, stall time.Duration, err error) {
	awaited := slices.DeleteFunc(slices.Clone(due), func(i int) bool { return t.parts.Rounds[i].Writer != systems.Awaits })
	switch {
	case t.parts.Timing == systems.Scheduled || t.parts.Compactor == nil:
	case len(awaited) > 0 && !t.parts.Awaits:
		clock, err = t.compactNow(ctx, nil, clock)
	case t.parts.Awaits || t.inLockstep():
		clock, err = t.compactNow(ctx, shardsOf(edit), clock)
	default:
		return t.compactBeside(ctx, shardsOf(edit), clock)
	}
	if t.parts.Awaits {
		t.mark(b)
	}
	for _, i := range awaited {
		if err == nil {
			var took time.Duration
			took, err = t.runRound(ctx, i, t.env.Compactors)
			clock = after(clock, took)
		}
	}
	return clock, 0, err
}

// compactNow picks once in each of some shards, and waits for all jobs. It returns the clock after their commit.
func (t *table) compactNow(ctx context.Context, shards []formats.Shard, clock time.Duration) (time.Duration, error) {
	t.jobs.awaited = true
	defer func() { t.jobs.awaited = false }()
	t.offer(shards)
	if err := t.dispatch(ctx, clock); err != nil {
		return 0, err
	}
	for len(t.jobs.running) > 0 {
		clock = t.jobs.running[0].end
		if err := t.endJobs(ctx, clock, t.now); err != nil {
			return 0, err
		}
	}
	took, err := t.publish(ctx)
	return after(clock, took), err
}

// picksAgain says whether a shard whose job has just been published is looked at once more.
func (t *table) picksAgain() bool {
	return t.parts.Timing == systems.Continuous || t.parts.Timing == systems.WithCommits && !t.jobs.awaited
}

// compactAfter runs the rounds that come once a batch is visible. The next one may have to wait.
func (t *table) compactAfter(ctx context.Context, due []int) error {
	for _, i := range due {
		writer := t.parts.Rounds[i].Writer
		if writer == systems.Awaits {
			continue
		}
		took, err := t.runRound(ctx, i, t.env.Writers)
		if err != nil {
			return err
		}
		if took > 0 && writer == systems.Blocks {
			t.lockedUntil = after(max(t.committedAt, t.lockedUntil), took+t.env.CommitLatency)
		}
		t.unseenSince = never
	}
	return nil
}

// runRound does a round in one commit, and says how long it took.
func (t *table) runRound(ctx context.Context, i, workers int) (time.Duration, error) {
	compactor, state, j := t.parts.Rounds[i].Compactor, &t.rounds[i], &job{base: t.layout.Current()}
	for _, shard := range slices.SortedFunc(maps.Keys(state.written), formats.Shard.Compare) {
		for _, pick := range compactor.Pick(j.base, shard, formats.Tick{Time: t.now, Memo: state.memos[shard]}) {
			j.picks, state.memos[shard] = append(j.picks, pick), pick.Memo
		}
	}
	if clear(state.written); len(j.picks) == 0 {
		return 0, nil
	}
	t.sample()
	if err := errors.Join(t.probeReads(ctx), t.work(ctx, j, compactor)); err != nil {
		return 0, err
	}
	_, err := t.apply(ctx, &j.task, layout.Commit{Edit: j.edit, Base: j.base, Compaction: true}, t.lab.timeline.PhaseAt(t.now))
	return j.task.Elapsed(t.env, workers), err
}
