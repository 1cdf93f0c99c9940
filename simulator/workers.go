package simulator

import (
	"slices"

	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
)

func (e entry) isAuto() bool { return slices.Contains(e.workers[:], scenarios.Auto) }

// build makes the entry's parts for some workers, which cannot fail where its own parts did not.
func (e entry) build(w engine.Workers) *systems.Parts {
	e.context.Environment.Writers, e.context.Environment.Compactors = w[engine.Writers], w[engine.Compactors]
	parts, _ := e.system.Build(e.context, e.Options)
	return parts
}

// built is the workers that the entry's parts have.
func (e entry) built() engine.Workers {
	return engine.Workers{engine.Writers: e.parts.Engine.Workers(engine.Writers), engine.Compactors: e.parts.Engine.Workers(engine.Compactors)}
}

// choosesWorkers reports whether any system leaves its workers to a simulation.
func (l *Lab) choosesWorkers() bool { return slices.ContainsFunc(l.entries, entry.isAuto) }

// doWithoutSimulation gives all systems fixed workers, and no horizon, if one of them has to have real rows.
func (l *Lab) doWithoutSimulation() {
	if l.trace == nil && l.notSimulated == "" {
		return
	}
	s := *l.scenario
	if l.scenario = &s; s.Horizon > 0 {
		s.Horizon = 0
		l.warnings = append(l.warnings, "there is no horizon, so figures for a day or a month repeat the run, because "+l.notSimulated)
	}
	if l.choosesWorkers() {
		l.notes = append(l.notes, "Nothing is simulated, so auto stands for 4 writers and 2 compactors, and the bill is for those")
	}
	s.Environment = s.Environment.Unsized()
	for i, e := range l.entries {
		l.entries[i].workers = e.built()
	}
}

// simulated is the lab on counts.
func (l *Lab) simulated() *Lab {
	lab := *l
	if l.options.Simulate {
		return &lab
	}
	lab.options.Simulate, lab.entries = true, slices.Clone(l.entries)
	for i := range lab.entries {
		e := &lab.entries[i]
		e.context.Simulate = true
		e.parts = e.build(e.built())
	}
	return &lab
}

// withWorkersOf is the lab with the workers that a simulation of it has chosen.
func (l *Lab) withWorkersOf(runs []SystemRun) *Lab {
	lab := *l
	lab.entries = slices.Clone(l.entries)
	for i, run := range runs {
		if e := &lab.entries[i]; e.isAuto() {
			e.workers = engine.Workers{engine.Writers: int(run.Metrics["writers"]), engine.Compactors: int(run.Metrics["compactors"])}
			e.parts = e.build(e.workers)
		}
	}
	return &lab
}
