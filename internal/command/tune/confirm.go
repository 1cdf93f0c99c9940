package tune

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/stats/spread"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

// maxFinalists is how many candidates get the fresh seeds. The best of a search often sits right
// at a limit, and other seeds push it over.
const maxFinalists = 3

// tune searches on the seed of first, and decides on those of fresh.
func (s *subject) tune(ctx context.Context, first, fresh *simulator.Result) (System, error) {
	searched, y := newYardstick(first, s.entry.Label, s.options.Minimize), newYardstick(fresh, s.entry.Label, s.options.Minimize)
	walk := search{budget: s.options.Budget, measure: func(p point) (grade, error) {
		runs, err := s.try(ctx, p)
		if err != nil {
			return grade{}, err
		}
		return searched.grade(runs), nil
	}}
	start := trial{s.start(), searched.grade(searched.defaults)}
	if !math.IsInf(start.value, 1) {
		for _, k := range s.knobs {
			walk.sizes = append(walk.sizes, len(k.Values))
		}
	}
	if err := walk.run(start); err != nil {
		return System{}, err
	}

	r := System{Label: s.entry.Label, System: s.system.Name, Candidates: len(walk.trials) - 1, Default: s.setting(y, y.defaults)}
	chosen, runs, err := s.confirm(ctx, y, walk.finalists(maxFinalists), &r)
	if err != nil {
		return r, err
	}
	if r.Tuned = s.setting(y, runs); r.Tuned.Problem != "" {
		r.Outcome = Failing
	} else if math.IsInf(start.value, 1) {
		r.Outcome = NoFigure
	}
	r.Knobs, r.Notes = s.report(chosen), slices.Concat([]string{}, s.notes, s.remarks(&walk, chosen, atHorizon(runs)))
	if !s.byHorizon {
		r.Notes = append(r.Notes, deferred(y.defaults, runs)...)
	}
	if !slices.Equal(chosen, s.start()) {
		r.entry = new(s.at(s.preview.Scenario.Systems[s.index], chosen))
	}
	if r.Scripts, err = s.scripts(chosen, runs); err != nil {
		return r, err
	}
	if r.Default.Sustains, err = s.sustained(ctx, s.start(), y.defaults); err != nil || r.entry == nil {
		r.Tuned.Sustains = r.Default.Sustains
		return r, err
	}
	r.Tuned.Sustains, err = s.sustained(ctx, chosen, runs)
	return r, err
}

// confirm returns the first finalist that holds up on the fresh seeds, or else the default, and
// records the outcome.
func (s *subject) confirm(ctx context.Context, y yardstick, finalists []trial, r *System) (point, []simulator.SystemRun, error) {
	chosen, chosenRuns, base := s.start(), y.defaults, y.grade(y.defaults)
	nearest := base
	r.Outcome = Kept
	for _, f := range finalists {
		scenario := s.alone(f.point)
		scenario.Seed++
		result, err := run(ctx, scenario, simulator.Options{Simulate: s.options.Simulate, Seeds: s.options.Seeds})
		if err != nil {
			return nil, nil, fmt.Errorf("with %s: %w", s.describe(f.point), err)
		}
		s.advance(s.index, s.options.Seeds)
		r.Outcome = Unconfirmed
		switch g := y.grade(result.Runs); {
		case g.fault != noFault:
			if g.beats(nearest) {
				chosen, chosenRuns, nearest = f.point, result.Runs, g
			}
		case base.fault != noFault:
			r.Outcome = Fixed
			return f.point, result.Runs, nil
		case g.beats(base) && gains(y, result.Runs):
			r.Outcome = Improved
			return f.point, result.Runs, nil
		default:
			return chosen, chosenRuns, nil // trying others until one passes would find noise in the end
		}
	}
	return chosen, chosenRuns, nil
}

// gains reports whether runs are below the default's beyond their spread. A seed gives both the
// same changes, so it is the differences that are summed up.
func gains(y yardstick, runs []simulator.SystemRun) bool {
	savings := each(y.defaults, metric(y.metric))
	for i, value := range each(runs, metric(y.metric)) {
		savings[i] -= value
	}
	saving := spread.Of(savings)
	return saving.Mean > saving.Margin
}

func (s *subject) setting(y yardstick, runs []simulator.SystemRun) Setting {
	setting := Setting{Problem: y.grade(runs).problem, Metrics: map[string]Figure{}}
	for _, name := range runs[0].MetricNames() {
		if y.definitions[name].Basis == metrics.Timed && name != y.metric {
			continue // the rest of the result repeats
		}
		if i := spread.Of(each(runs, metric(name))); !math.IsNaN(i.Mean) {
			setting.Metrics[name] = Figure{i.Mean, i.Margin}
		}
	}
	return setting
}

func (s *subject) report(p point) []Knob {
	knobs := []Knob{}
	for i, k := range s.knobs {
		knob := Knob{Options: k.Options, Default: k.Values[k.Start], Tuned: k.Values[p[i]], Values: k.Values}
		switch {
		case p[i] == k.Start:
		case p[i] == 0 && k.OpenBelow:
			knob.Edge = "lowest"
		// A start beyond the others is not a value that a search can move to.
		case p[i] == len(k.Values)-1 && k.OpenAbove, k.schedule != nil && p[i] == len(k.Values)-2 && s.isRare(s.every(s.entry, k.schedule)):
			knob.Edge = "highest"
		}
		knobs = append(knobs, knob)
	}
	return knobs
}

// remarks say what limits the result.
func (s *subject) remarks(walk *search, chosen point, runs []simulator.SystemRun) (notes []string) {
	value, lazy, slow := math.Inf(1), 0, 0
	if slices.Equal(chosen, walk.best.point) {
		value = walk.best.value
	} else if i := slices.IndexFunc(walk.trials, func(t trial) bool { return slices.Equal(t.point, chosen) }); i >= 0 {
		value = walk.trials[i].value
	}
	for _, t := range walk.trials {
		if t.fault == leavesWork && t.value < (1-leastGain)*value {
			lazy++
		}
		if t.fault == slowsReads && t.value < (1-leastGain)*value {
			slow++
		}
	}
	if slow > 0 {
		notes = append(notes, fmt.Sprintf("Refused %d of the candidates for scoring better with a read over 20%% slower. To allow that, add a check on the read, "+
			"or give it a rate and minimize cost.", slow))
	}
	if lazy > 0 {
		notes = append(notes, fmt.Sprintf("Refused %d of the candidates for scoring better only with work left undone; a longer run may clear them.", lazy))
	}
	if walk.skipped > 0 {
		notes = append(notes, fmt.Sprintf("Skipped %d more, which contradict an option of the scenario or are too large to run.", walk.skipped))
	}
	for _, p := range piles {
		if mean(runs, p.growth) > p.slack {
			notes = append(notes, "No steady state: "+p.name+" still pile up at the end, so a longer run may cost more.")
			break
		}
	}
	if every := s.every(s.at(s.entry, chosen), compactEvery); s.scheduled && s.isRare(every) {
		schedule := "never"
		if every != scenarios.Never {
			schedule = units.ExactDuration(every)
		}
		notes = append(notes, fmt.Sprintf("The scenario's compact_every = %s comes round fewer than %d times, which flatters it; lengthen the run.", schedule, minCycles))
	}
	return notes
}

// deferred warns of work that no trend shows yet, such as the merge of a level that has not
// filled. It is no fault, since a table need never settle.
func deferred(defaults, runs []simulator.SystemRun) []string {
	more, written := mean(runs, metric("settle_bytes"))-mean(defaults, metric("settle_bytes")), mean(runs, metric("bytes_written"))
	if more <= written/minCycles || written >= mean(defaults, metric("bytes_written")) {
		return nil
	}
	return []string{fmt.Sprintf("It wrote %s, and ends with %s more to settle than the default; a longer run may take back some of the gain.",
		units.FormatSize(written), units.FormatSize(more))}
}
