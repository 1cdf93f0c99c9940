package sim

import (
	"context"
	"errors"

	"github.com/wabench/wabench/internal/stats/series"
)

// errUndersized stops an attempt whose workers break the sizing rule.
var errUndersized = errors.New("too few workers")

// complete takes a run to its end. One that is to choose its workers starts again until they meet the sizing rule.
func (r *Run) complete(ctx context.Context) (o Outcome, _ error) {
	for {
		t, guard := r.Tables[0], r.guard
		err := r.drive(ctx)
		stopped := errors.Is(err, errUndersized)
		if err == nil {
			o = Outcome{Changes: r.Log.Changes()}
			for _, t := range r.Tables {
				o.Reports = append(o.Reports, t.Report())
			}
		}
		if t.Search == nil || err != nil && !stopped && !isFull(err) {
			return o, err
		}
		behind := err == nil && series.PaceOf(series.Of(o.Reports[0].Series, "lag_s"), t.meanInterval()) == series.FallsBehind
		if !t.Search.Next(t.scheduler.Meter, t.scheduler.Now(), behind) && !stopped {
			if err == nil {
				o.Reports[0].Limit = t.reportWorkers(o.Reports[0].Metrics)
			}
			return o, err
		}
		r.guard.release()
		next := Simulate(r.spec, r.sample, t.System)
		r.Tables, r.Log, r.guard, r.edges, r.done = next.Tables, next.Log, guard, 0, 0
	}
}

// meanInterval is the seconds between the table's commits, if none is late.
func (t *Table) meanInterval() float64 {
	return t.spec.Timeline.End.Seconds() / float64(max(t.spec.Timeline.CommitsAt(t.CommitEvery), 1))
}
