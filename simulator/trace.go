package simulator

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/wabench/wabench/internal/storage/rowsize"
	"github.com/wabench/wabench/internal/text/suggest"
	"github.com/wabench/wabench/internal/workload/replay"
	"github.com/wabench/wabench/scenarios"
)

// readTrace takes the table and the commits from a scenario's files.
func (l *Lab) readTrace() (err error) {
	s := l.scenario
	if l.options.Simulate {
		first := slices.IndexFunc(s.Phases, func(p scenarios.Phase) bool { return p.Trace != nil })
		return s.Errorf([]string{"phases", strconv.Itoa(first), "trace"}, "a simulation has no rows, so it cannot replay a trace; `wabench fit %s` makes a scenario that it can take", s.Phases[first].Trace.File)
	}
	if l.trace, err = l.options.plan(s); err != nil {
		if bad, ok := errors.AsType[replay.Error](err); ok {
			return s.Errorf(bad.Path, "%v", err)
		}
		return err
	}
	p := l.trace
	l.table, l.schema, l.timeline = s.Table, p.Schema, p.Timeline
	l.table.Rows, l.table.Columns = int64(p.Load.Len()), p.Columns
	l.warnings, l.notes = slices.Clone(p.Warnings), slices.Clone(p.Notes)
	l.sizes, err = rowsize.Measure(p.Schema.Fields, p.Sample, s.Table.Codec)

	errs, names := []error{err}, []string(nil)
	for _, f := range p.Schema.Fields {
		names = append(names, f.Name)
	}
	for i, read := range s.Reads {
		for _, name := range append([]string{read.Column}, read.Columns...) {
			if name != "" && p.Column(name) < 0 {
				errs = append(errs, s.Errorf([]string{"reads", strconv.Itoa(i)}, "the trace has no column %q%s", name, suggest.Hint(name, names)))
			}
		}
	}
	return errors.Join(errs...)
}

// sharedPlans lets the points of a sweep share a plan.
func sharedPlans(ctx context.Context) func(*scenarios.Scenario) (*replay.Plan, error) {
	var plans []*replay.Plan
	return func(s *scenarios.Scenario) (*replay.Plan, error) {
		if i := slices.IndexFunc(plans, func(p *replay.Plan) bool { return p.Fits(s) }); i >= 0 {
			return plans[i], nil
		}
		p, err := replay.New(ctx, s)
		if err == nil {
			plans = append(plans, p)
		}
		return p, err
	}
}
