package scenarios

import (
	"cmp"
	"slices"
	"time"
)

// MaintenanceIn is a system's maintenance during a phase, with every field set. The system's own
// values come first, then the phase's, and then the scenario's.
func (s *Scenario) MaintenanceIn(phase Phase, system System) (m Maintenance) {
	for _, layer := range []Maintenance{system.Maintenance, phase.Maintenance, s.Maintenance} {
		m.CompactEvery = cmp.Or(m.CompactEvery, layer.CompactEvery)
		m.ExpireEvery = cmp.Or(m.ExpireEvery, layer.ExpireEvery)
		m.Retain = cmp.Or(m.Retain, layer.Retain)
		m.Concurrent = cmp.Or(m.Concurrent, layer.Concurrent)
	}
	return m
}

// MaintenanceOf is a system's maintenance over the whole run, with every field set. Where the
// phases disagree, it has the value that applies outside of them.
func (s *Scenario) MaintenanceOf(system System) Maintenance {
	m := s.MaintenanceIn(Phase{}, system)
	var inPhases []Maintenance
	for _, phase := range s.Phases {
		inPhases = append(inPhases, s.MaintenanceIn(phase, system))
	}
	return Maintenance{
		CompactEvery: cmp.Or(agreed(inPhases, func(m Maintenance) *time.Duration { return m.CompactEvery }), m.CompactEvery),
		ExpireEvery:  cmp.Or(agreed(inPhases, func(m Maintenance) *time.Duration { return m.ExpireEvery }), m.ExpireEvery),
		Retain:       cmp.Or(agreed(inPhases, func(m Maintenance) *time.Duration { return m.Retain }), m.Retain),
		Concurrent:   cmp.Or(agreed(inPhases, func(m Maintenance) *Concurrency { return m.Concurrent }), m.Concurrent),
	}
}

// agreed is the value that a field has in all of them, or nil.
func agreed[T comparable](all []Maintenance, field func(Maintenance) *T) *T {
	if len(all) == 0 || slices.ContainsFunc(all, func(m Maintenance) bool { return *field(m) != *field(all[0]) }) {
		return nil
	}
	return field(all[0])
}
