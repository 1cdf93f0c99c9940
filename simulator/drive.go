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
	spec := &feed.Spec{Scenario: l.scenario, Table: l.table, Schema: l.schema, Sizes: l.sizes, Timeline: l.timeline, KeyBytes: 8}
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

func (l *Lab) onCounts(sample *sizing.Sample) *sim.Run {
	var systems []sim.System
	for _, e := range l.entries {
		systems = append(systems, e.placed())
	}
	return sim.OnCounts(l.spec(), sample, systems)
}

// drive takes a run to its end, and makes a result of it.
func (l *Lab) drive(ctx context.Context, run *sim.Run) (*Result, error) {
	run.Progress = l.options.Progress
	if err := run.Drive(ctx); err != nil {
		return nil, err
	}
	result := l.Preview()
	result.Complete = true
	for i, t := range run.Tables {
		report := t.Report()
		l.fill(&result.Runs[i], report)
		result.Warnings = append(result.Warnings, report.Warnings...)
	}
	for _, c := range l.checks {
		result.Checks = append(result.Checks, c.evaluate(result.Runs)...)
	}
	if missing := l.plannedChanges() - float64(run.Log.Changes()); missing > 0 {
		warning := fmt.Sprintf("%s updates and deletes were left out, because the table had no rows then", units.FormatCount(missing))
		result.Warnings = append(result.Warnings, warning)
	}
	return result, nil
}

func (l *Lab) fill(run *SystemRun, report sim.Report) {
	run.Metrics, run.Series, run.BytesByLevel = report.Metrics, toSeries(report.Series), report.BytesByLevel
	run.OverrunSeconds = (report.Elapsed - l.timeline.End).Seconds()
	for i, read := range l.scenario.Reads {
		own := report.Reads[i]
		run.Reads = append(run.Reads, ReadRun{Name: read.Name, Kind: read.Kind, Series: toSeries(own.Series), LatencyMillis: own.LatencyMillis})
	}
	for i, phase := range l.scenario.Phases {
		run.Phases = append(run.Phases, PhaseRun{Name: phase.Name, Metrics: report.Phases[i]})
	}
}
