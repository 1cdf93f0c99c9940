package simulator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/sim"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// horizon is how far a scenario is carried on.
type horizon struct {
	end time.Duration
	// cut, unless empty, says why that is short of what the scenario asks.
	cut string
}

// planHorizon ends the horizon where the scenario would pass a limit, or have no rows left. It returns
// the lab that lasts longest, this one or the horizon's.
func (l *Lab) planHorizon() (long *Lab) {
	s := l.scenario
	if s.Horizon == 0 {
		return l
	}
	l.horizon = horizon{end: max(s.Horizon, l.timeline.End)}
	if longest, limit := s.Longest(); longest < l.horizon.end {
		l.horizon = horizon{longest, "the workload would pass the limit of " + limit}
	}
	long = l.carriedOn(l.horizon.end)
	for _, h := range []horizon{
		{long.emptyAt(), "the table runs out of rows"},
		{long.filesFitUntil(), "the table would pass the limit of " + units.FormatCount(sim.MaxFiles) + " files"},
	} {
		if h.end < l.horizon.end && l.horizon.end > l.timeline.End {
			l.horizon = horizon{max(h.end, l.timeline.End), h.cut}
		}
	}
	if l.horizon.cut != "" {
		l.warnings = append(l.warnings, l.horizonWarning(l.horizon))
	}
	return long
}

// dropHorizon runs a steady scenario without the horizon that it has by default.
func (l *Lab) dropHorizon(why string) {
	l.scenario = new(*l.scenario)
	l.scenario.Horizon = 0
	l.warnings = append(l.warnings, "there is no horizon, so figures for a day or a month repeat the run, because "+why)
}

// simulatesHorizon reports whether that takes a simulation beside the run.
func (l *Lab) simulatesHorizon() bool {
	return l.horizon.end > 0 && (!l.options.Simulate || l.horizon.end > l.timeline.End)
}

func (l *Lab) horizonWarning(h horizon) string {
	return fmt.Sprintf("the horizon ends after %s instead of %s, because %s", units.FormatDuration(h.end), units.FormatDuration(l.scenario.Horizon), h.cut)
}

// emptyAt is the last commit before the deletes of all phases have taken every row for good, or else the end.
func (l *Lab) emptyAt() time.Duration {
	rows, lastWithRows := float64(l.table.Rows), time.Duration(0)
	for _, c := range l.timeline.Commits {
		for _, part := range c.Parts {
			mix := l.scenario.Phases[part.Phase].Mix
			rows += float64(part.Changes) * (mix.Insert - mix.Delete) / timeline.TotalWeight(mix)
		}
		if rows >= 0 {
			lastWithRows = c.Time
		}
	}
	if rows >= 0 {
		return l.timeline.End
	}
	return lastWithRows
}

// carriedOn is the simulation of the scenario up to a time. Its systems keep the options that they have in the run.
func (l *Lab) carriedOn(until time.Duration) *Lab {
	long := *l
	long.scenario, long.horizon, long.checks = l.scenario.CarriedOn(until), horizon{}, nil
	long.timeline = timeline.New(long.scenario.Phases, l.sizes.RowBytes)
	long.options.Simulate, long.isHorizon = true, true
	long.entries = make([]entry, len(l.entries))
	for i, e := range l.entries {
		e.parts = e.simulated
		long.entries[i] = e
	}
	return &long
}

// addHorizon simulates the horizon, and gives each run of a result its figures and its costs.
func (l *Lab) addHorizon(ctx context.Context, r *Result) error {
	h, runs := l.horizon, r.Runs
	if h.end == 0 {
		return nil
	}
	if l.simulatesHorizon() {
		long, err := l.simulateUntil(ctx, h.end)
		for {
			full, ok := errors.AsType[*sim.FullError](err)
			if !ok || full.Before < l.timeline.End || full.Before >= h.end {
				break
			}
			h = horizon{full.Before, full.Error()}
			long, err = l.simulateUntil(ctx, h.end)
		}
		if h != l.horizon {
			r.Warnings = append(r.Warnings, l.horizonWarning(h))
		}
		if err != nil {
			return fmt.Errorf("in the horizon: %w", err)
		}
		for _, warning := range long.Warnings[len(l.warnings):] {
			r.Warnings = append(r.Warnings, "in the horizon, "+warning)
		}
		runs = long.Runs
	}
	for i, far := range runs {
		r.Runs[i].Horizon = &Horizon{
			Seconds: h.end.Seconds(), EndedBy: h.cut, IntervalSeconds: far.IntervalSeconds, OverrunSeconds: far.OverrunSeconds,
			Metrics: maps.Clone(far.Metrics), Series: far.Series, Reads: far.Reads, Phases: far.Phases, BytesByLevel: far.BytesByLevel, ShortCuts: far.ShortCuts,
		}
		for name, value := range far.Metrics {
			if strings.HasPrefix(name, "cost_") {
				r.Runs[i].Metrics[name] = value
			}
		}
	}
	return nil
}

func (l *Lab) simulateUntil(ctx context.Context, end time.Duration) (*Result, error) {
	long := l.carriedOn(end)
	return long.drive(ctx, long.onCounts(long.sample())...)
}

// Horizon is one system's run carried on, which is always simulated. Its fields are those of [SystemRun].
type Horizon struct {
	Seconds float64 `json:"seconds"`
	// EndedBy, unless empty, says why it is shorter than the scenario asks.
	EndedBy         string             `json:"ended_by,omitempty"`
	IntervalSeconds float64            `json:"interval_s,omitempty"`
	OverrunSeconds  float64            `json:"overrun_s,omitempty"`
	Metrics         map[string]float64 `json:"metrics"`
	Series          map[string]Series  `json:"series"`
	Reads           []ReadRun          `json:"reads,omitempty"`
	Phases          []PhaseRun         `json:"phases,omitempty"`
	BytesByLevel    []int64            `json:"bytes_by_level,omitempty"`
	ShortCuts       ShortCuts          `json:"short_cuts,omitzero"`
}

// AtHorizon returns the run with its horizon's figures in place of its own, or as it is if it has no horizon.
func (r SystemRun) AtHorizon() SystemRun {
	if h := r.Horizon; h != nil {
		r.Horizon, r.IntervalSeconds, r.OverrunSeconds = nil, h.IntervalSeconds, h.OverrunSeconds
		r.Metrics, r.Series, r.Reads, r.Phases, r.BytesByLevel, r.ShortCuts = h.Metrics, h.Series, h.Reads, h.Phases, h.BytesByLevel, h.ShortCuts
	}
	return r
}

// Metric looks up a figure by a metric's name, or by "horizon." and that name.
func (r SystemRun) Metric(name string) (value float64, ok bool) {
	if own, far := strings.CutPrefix(name, metrics.HorizonPrefix); !far {
		value, ok = r.Metrics[name]
	} else if r.Horizon != nil {
		value, ok = r.Horizon.Metrics[own]
	}
	return value, ok
}

// MetricNames lists all that [SystemRun.Metric] finds, in no order.
func (r SystemRun) MetricNames() (names []string) {
	for name := range r.Metrics {
		names = append(names, name)
	}
	if r.Horizon != nil {
		for name := range r.Horizon.Metrics {
			names = append(names, metrics.HorizonPrefix+name)
		}
	}
	return names
}
