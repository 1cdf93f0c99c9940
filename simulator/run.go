package simulator

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/wabench/wabench/internal/text/units"
)

// driver takes all tables through the workload in step, so that a read can be timed on all of
// them back to back.
type driver struct {
	*Lab
	tables []*table
	feeds  []*feed

	progressLock sync.Mutex
	done, steps  int
}

// drive runs tables that have their feeds.
func (l *Lab) drive(ctx context.Context, tables []*table) (*Result, error) {
	d := &driver{Lab: l, tables: tables}
	rounds := l.readRounds()
	for _, t := range tables {
		if d.steps += 1 + len(t.feed.commits) + len(rounds) + 1; !slices.Contains(d.feeds, t.feed) {
			d.feeds = append(d.feeds, t.feed)
		}
	}
	if err := d.load(ctx); err != nil {
		return nil, err
	}
	for number, round := range rounds {
		if err := d.read(ctx, number+1, round); err != nil {
			return nil, err
		}
	}
	err := d.advance(ctx, l.timeline.End, func(ctx context.Context, t *table) error {
		if err := t.finish(ctx); err != nil {
			return err
		}
		return t.feed.verify(ctx, t)
	})
	if err != nil {
		return nil, err
	}

	result := l.Preview()
	result.Complete = true
	for i, t := range tables {
		t.report(&result.Runs[i])
		result.Warnings = append(result.Warnings, t.readWarnings()...)
	}
	for _, c := range l.checks {
		result.Checks = append(result.Checks, c.evaluate(result.Runs)...)
	}
	if missing := l.plannedChanges() - float64(d.feeds[0].changes); missing > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s updates and deletes were left out, because the table had no rows then", units.FormatCount(missing)))
	}
	return result, nil
}

func (d *driver) load(ctx context.Context) error {
	for _, f := range d.feeds {
		f.round = f.queries(0, indexesOf(d.scenario.Reads))
		first, err := f.load(f.round)
		if err != nil {
			return err
		}
		f.ahead = []batch{first}
	}
	defer d.dropAhead()
	return inTurns(ctx, d.tables, func(ctx context.Context, t *table, _ int) (bool, error) {
		defer d.step()
		return false, t.load(ctx, t.feed.ahead[0], t.feed.round)
	})
}

// read runs one round of reads: counted and checked side by side, which warms the tables up, and
// then timed while nothing else runs.
func (d *driver) read(ctx context.Context, number int, round round) error {
	if err := d.draw(ctx, round.time); err != nil {
		return err
	}
	for _, f := range d.feeds {
		f.round = f.queries(number, round.reads)
	}
	err := d.deliver(ctx, func(ctx context.Context, t *table) error { return t.read(ctx, round.time, t.feed.round) })
	if err != nil {
		return err
	}
	for _, f := range d.feeds {
		f.endRound(f.round)
	}
	if d.options.Simulate {
		return nil
	}
	runtime.GC() // or a collection left over from the writing would run beside the timing
	for _, t := range d.tables {
		if err := t.spend(func() error { return t.timeReads(ctx, t.feed.round) }); err != nil {
			return err
		}
	}
	return nil
}

// draw draws the batches up to a time, and delivers them whenever they have grown large.
func (d *driver) draw(ctx context.Context, until time.Duration) error {
	for {
		more := false
		for _, f := range d.feeds {
			left, err := f.draw(until)
			if err != nil {
				return err
			}
			more = more || left
		}
		if !more {
			return nil
		}
		if err := d.deliver(ctx, nil); err != nil {
			return err
		}
	}
}

func (d *driver) dropAhead() {
	for _, f := range d.feeds {
		f.ahead = nil
	}
}

// advance commits every batch up to a time to every table, and then calls last on each.
func (d *driver) advance(ctx context.Context, until time.Duration, last func(context.Context, *table) error) error {
	if err := d.draw(ctx, until); err != nil {
		return err
	}
	return d.deliver(ctx, last)
}

func (d *driver) deliver(ctx context.Context, last func(context.Context, *table) error) error {
	defer d.dropAhead()
	const turnBatches = 32
	return inTurns(ctx, d.tables, func(ctx context.Context, t *table, turn int) (more bool, _ error) {
		left := t.feed.ahead[turn*turnBatches:]
		for _, b := range left[:min(len(left), turnBatches)] {
			if err := t.commit(ctx, b); err != nil {
				return false, err
			}
			d.step()
		}
		if more = len(left) > turnBatches; more || last == nil {
			return more, nil
		}
		defer d.step()
		return false, last(ctx, t)
	})
}

func (d *driver) step() {
	if d.options.Progress == nil {
		return
	}
	d.progressLock.Lock()
	defer d.progressLock.Unlock()
	d.done++
	d.options.Progress(d.done, d.steps)
}

func indexesOf[T any](list []T) []int {
	indexes := make([]int, len(list))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
