package tune

import (
	"slices"
	"strconv"

	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

// workerKnobs has one for each pool that the scenario leaves to the lab. Auto is the fewest workers that will do for
// a candidate's options, so the other values are multiples of what it came to for the default.
func (s *subject) workerKnobs(usual simulator.SystemRun) (knobs []knob) {
	add := func(name string, given int, field func(*scenarios.System) *int) {
		if given != scenarios.Auto {
			return
		}
		k := systems.Knob{Options: []string{name}, Values: []string{"auto"}, OpenAbove: true}
		for _, times := range []int{2, 4, 8} {
			k.Values = append(k.Values, strconv.Itoa(times*int(usual.Metrics[name])))
		}
		knobs = append(knobs, knob{Knob: k, workers: field})
	}
	env := s.scenario.EnvironmentOf(s.entry)
	add("writers", env.Writers, func(s *scenarios.System) *int { return &s.Writers })
	if usual.Metrics["cost_maintenance_usd"] > 0 {
		add("compactors", env.Compactors, func(s *scenarios.System) *int { return &s.Compactors })
	}
	return knobs
}

// mostWorkers is a cluster that does for all seeds.
func mostWorkers(runs []simulator.SystemRun) (writers, compactors int) {
	return int(slices.Max(each(runs, metric("writers")))), int(slices.Max(each(runs, metric("compactors"))))
}
