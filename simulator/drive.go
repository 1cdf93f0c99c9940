package simulator

import (
	"context"
	"fmt"

	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/sim"
	"github.com/wabench/wabench/internal/sim/feed"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/text/units"
)

func (l *Lab) spec() *feed.Spec {
	spec := &feed.Spec{Scenario: l.scenario, Table: l.table, Schema: l.schema, Sizes: l.sizes, Timeline: l.timeline, KeyBytes: 8, Exact: l.options.Exact, LeftOut: l.leftOut}
	spec.IsHorizon = l.isHorizon || l.horizon.end == l.timeline.End
	if l.trace != nil {
		spec.KeyBytes = l.trace.KeyBytes
	} else if l.table.Keys == "uuid" {
		spec.KeyBytes = rows.UUIDLength
	}
	return spec
}

// placed is the entry as a system whose table is not kept, and has no backend yet.
func (e entry) placed() sim.System {
	return sim.System{System: e.System, Parts: e.parts, Location: logicalLocation}
}

// onRows prepares a run on real rows, whose source lasts until it is stopped.
func (l *Lab) onRows(ctx context.Context, systems []sim.System) (_ *sim.Run, stop func()) {
	spec := l.spec()
	if l.trace == nil {
		return sim.OnRows(spec, feed.Seeded(spec), systems), func() {}
	}
	stream := l.trace.Start(ctx, l.scenario.Seed)
	return sim.OnRows(spec, stream, systems), stream.Close
}

// sample is what a simulation sizes its files on.
func (l *Lab) sample() *sizing.Sample {
	return l.options.references.sample(l.table, l.scenario.Phases, sizing.SampleRows(l.table, float64(l.table.Rows)+l.plannedChanges()))()
}

func (l *Lab) placed() (systems []sim.System) {
	for _, e := range l.entries {
		systems = append(systems, e.placed())
	}
	return systems
}

func (l *Lab) onCounts(sample *sizing.Sample) []*sim.Run {
	return sim.Simulate(l.spec(), sample, l.placed())
}

// drive takes the runs of all systems to their end, and makes a result of them.
func (l *Lab) drive(ctx context.Context, runs ...*sim.Run) (*Result, error) {
	outcome, err := sim.Drive(ctx, runs, l.options.Progress, l.options.maxFiles)
	if err != nil {
		return nil, err
	}
	result := l.Preview()
	result.Complete = true
	for i, report := range outcome.Reports {
		l.fill(&result.Runs[i], report)
		result.Warnings = append(result.Warnings, report.Warnings...)
	}
	if missing := l.plannedChanges() - float64(outcome.Changes); missing > 0 {
		warning := fmt.Sprintf("%s updates and deletes were left out, because the table had no rows then", units.FormatCount(missing))
		result.Warnings = append(result.Warnings, warning)
	}
	return result, nil
}

// complete takes a run to its end and then through its horizon, and applies the checks. If only the
// horizon fails, the run is returned beside the error.
func (l *Lab) complete(ctx context.Context, runs ...*sim.Run) (*Result, error) {
	own, far := l.splitProgress()
	result, err := own.drive(ctx, runs...)
	if err != nil {
		return nil, err
	}
	if err := far.addHorizon(ctx, result); err != nil {
		result.Complete = false
		result.Warnings = append(result.Warnings, "the horizon did not finish, so these figures are the run's alone")
		return result, err
	}
	for _, c := range l.checks {
		result.Checks = append(result.Checks, c.evaluate(result.Runs)...)
	}
	return result, nil
}

// splitProgress gives the run and its horizon each their part of the lab's progress.
func (l *Lab) splitProgress() (own, far *Lab) {
	progress := l.options.Progress
	if progress == nil || !l.simulatesHorizon() {
		return l, l
	}
	// A commit on real rows takes about as long as so many simulated ones.
	const realCommit, steps = 800, 10_000
	weight := l.timeline.End.Seconds()
	if !l.options.Simulate {
		weight *= realCommit
	}
	split, reached := int(steps*weight/(weight+l.horizon.end.Seconds())), 0
	between := func(from, to int) *Lab {
		lab := *l
		lab.options.Progress = func(done, total int) {
			reached = max(reached, from+int(float64(to-from)*float64(done)/float64(total)))
			progress(reached, steps)
		}
		return &lab
	}
	return between(0, split), between(split, steps)
}

func (l *Lab) fill(run *SystemRun, report sim.Report) {
	run.Metrics, run.Series, run.BytesByLevel = report.Metrics, toSeries(report.Series), report.BytesByLevel
	run.ShortCuts = ShortCuts{report.Shards.Tenants, report.Shards.Buckets, report.Leapt.Seconds()}
	run.OverrunSeconds = (report.Elapsed - l.timeline.End).Seconds()
	for i, read := range l.scenario.Reads {
		own := report.Reads[i]
		run.Reads = append(run.Reads, ReadRun{Name: read.Name, Kind: read.Kind, Series: toSeries(own.Series), LatencyMillis: own.LatencyMillis})
	}
	for i, phase := range l.scenario.Phases {
		run.Phases = append(run.Phases, PhaseRun{Name: phase.Name, Metrics: report.Phases[i]})
	}
}
