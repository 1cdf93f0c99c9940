package sim

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
)

// turns works on tables side by side. The first failure cancels the context that they all work under.
type turns struct {
	ctx    context.Context
	cancel func()
	tables []*Table
}

// take goes on until no table has more to do. They take turns, the slowest so far first, so that
// none ends up running alone.
func (ts turns) take(work func(t *Table, turn int) (more bool, _ error)) error {
	type waiting struct {
		*Table
		turn int
	}
	line := make(chan waiting, len(ts.tables))
	for _, t := range slices.SortedStableFunc(slices.Values(ts.tables), func(a, b *Table) int { return cmp.Compare(b.wall, a.wall) }) {
		line <- waiting{Table: t}
	}
	var failure error
	var once sync.Once
	serve := func() {
		for ts.ctx.Err() == nil {
			select {
			case next := <-line:
				var more bool
				err := next.spend(func() (err error) {
					more, err = work(next.Table, next.turn)
					return err
				})
				if err != nil {
					once.Do(func() { failure = err })
					ts.cancel()
				} else if more {
					line <- waiting{next.Table, next.turn + 1}
				}
			default:
				return // each table that is left has a worker
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(ts.tables)) {
		workers.Go(serve)
	}
	workers.Wait()
	return cmp.Or(failure, ts.ctx.Err())
}
