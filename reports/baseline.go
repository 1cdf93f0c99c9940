package reports

import (
	"io"
	"maps"
	"math"
	"strconv"

	"github.com/wabench/wabench/internal/compare/gate"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/simulator"
)

const baselineNote = "This is a baseline: it has no verdict, series, timed figures, checks or warnings"

// Baseline writes a result that is fit to commit: it keeps what a comparison needs, and nothing
// that is timed or that depends on the machine. [Load] reads it.
func Baseline(w io.Writer, r *simulator.Result) error {
	b := simulator.Result{
		Version: r.Version, Kind: r.Kind, Baseline: true, Mode: r.Mode, Complete: r.Complete, Versions: maps.Clone(r.Versions),
		Scenario: r.Scenario, Table: r.Table, Sweep: r.Sweep, Phases: r.Phases,
		// A warning holds the path of the scenario's file, and a check may be on a timed figure.
		Warnings: []string{}, Checks: []simulator.CheckResult{},
		Notes:       []string{baselineNote},
		Definitions: map[string]simulator.Definition{},
	}
	for _, name := range []string{"wabench", "go", "platform"} {
		delete(b.Versions, name)
	}
	usual := usualDefinitions(r)
	for _, run := range r.Runs {
		kept := simulator.SystemRun{
			System: run.System, Label: run.Label, RealOf: run.RealOf, Follows: run.Follows, Validated: run.Validated,
			Seed: run.Seed, Point: run.Point, Options: run.Options, Metrics: map[string]float64{},
		}
		keep := func(into map[string]float64, prefix string, all map[string]float64) {
			for name, value := range all {
				d := r.Definitions[prefix+name]
				if d.Basis == metrics.Timed {
					continue
				}
				if into[name] = portable(value); d != usual[prefix+name] {
					b.Definitions[prefix+name] = d
				}
			}
		}
		keep(kept.Metrics, "", run.Metrics)
		if h := run.Horizon; h != nil {
			kept.Horizon = &simulator.Horizon{Seconds: h.Seconds, EndedBy: h.EndedBy, Metrics: map[string]float64{}}
			keep(kept.Horizon.Metrics, metrics.HorizonPrefix, h.Metrics)
		}
		for _, read := range run.Reads {
			kept.Reads = append(kept.Reads, simulator.ReadRun{Name: read.Name, Kind: read.Kind})
		}
		b.Runs = append(b.Runs, kept)
	}
	return JSON(w, &b)
}

// portable drops the digits of a fraction that depend on the processor.
func portable(v float64) float64 {
	if math.Abs(v) >= math.Pow10(gate.Digits-1) {
		return math.Round(v)
	}
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', gate.Digits, 64), 64) // It is a number.
	return v
}

// usualDefinitions are those that a baseline leaves out, as they would be a third of its size.
func usualDefinitions(r *simulator.Result) map[string]simulator.Definition {
	usual := map[string]simulator.Definition{}
	for _, m := range allMetrics(r) {
		if r.Mode == "simulate" && m.Basis == metrics.Counted {
			m.Basis = metrics.Estimated
		}
		usual[m.Name] = simulator.Definition{Unit: m.Unit, Basis: m.Basis, Better: m.Better, Description: m.Description}
	}
	return usual
}

func restoreDefinitions(r *simulator.Result) {
	if r.Definitions == nil {
		r.Definitions = map[string]simulator.Definition{}
	}
	usual := usualDefinitions(r)
	for _, run := range r.Runs {
		for _, name := range run.MetricNames() {
			if _, ok := r.Definitions[name]; !ok {
				// A metric that this build has dropped stays, so that it can be seen to vanish.
				r.Definitions[name] = usual[name]
			}
		}
	}
}
