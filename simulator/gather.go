package simulator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/stats/grid"
)

// gathering is the result of a study as it grows.
type gathering struct {
	*study
	// known is the preview, whose warnings come first in every result.
	known    *Result
	runs     []SystemRun
	checks   []CheckResult
	warnings grid.Remarks[string]
}

func (st *study) preview() *Result {
	r := st.labs[0].Preview()
	shown := *st.scenario
	shown.Systems, shown.Horizon = r.Scenario.Systems, r.Scenario.Horizon
	r.Scenario, r.Runs = &shown, nil
	for _, axis := range shown.Sweep {
		r.Sweep = append(r.Sweep, Axis(axis))
	}
	var warnings, notes grid.Remarks[string]
	for point, lab := range st.labs {
		own := lab.Preview()
		warnings.Add(point, own.Warnings...)
		notes.Add(point, own.Notes...)
		maps.Copy(r.Definitions, own.Definitions)
		// One point's phases would mark the wrong times on another's series.
		if !slices.Equal(own.Phases, r.Phases) {
			r.Phases = []Span{}
		}
		for seed := range st.seeds {
			for _, run := range own.Runs {
				run.Seed, run.Point = run.Seed+int64(seed), st.values(point)
				r.Runs = append(r.Runs, run)
			}
		}
	}
	r.Warnings, r.Notes = st.placed(warnings), st.placed(notes)
	return r
}

func (st *study) values(point int) map[string]any {
	values := map[string]any{}
	for i, axis := range st.grid {
		values[axis.Path] = axis.Values[st.grid.Index(point, i)]
	}
	return values
}

// placed gives each remark once, with the points that it is about.
func (st *study) placed(remarks grid.Remarks[string]) []string {
	texts := []string{}
	remarks.Each(st.grid, func(remark, suffix string) { texts = append(texts, remark+suffix) })
	return texts
}

// run takes one point and seed at a time, since the systems of each fill the processors already.
func (st *study) run(ctx context.Context, progress func(done, total int)) (*Result, error) {
	g := gathering{study: st, known: st.preview()}
	total := len(st.labs) * st.seeds
	for i := range total {
		point, seed := i/st.seeds, st.scenario.Seed+int64(i%st.seeds)
		lab := st.labs[point].withSeed(seed)
		lab.options.Progress = progress
		// A complete result comes with an error if only the clearing up failed.
		result, err := lab.during(float64(i)/float64(total), float64(i+1)/float64(total)).runOnce(ctx)
		if result != nil && result.Complete {
			g.add(point, result)
		}
		if err != nil {
			return g.result(), fmt.Errorf("%w (%s)", err, strings.TrimSpace(fmt.Sprintf("at seed %d %s", seed, st.grid.Where(point))))
		}
		if st.options.Checkpoint != nil && i+1 < total {
			st.options.Checkpoint(g.result())
		}
	}
	return g.result(), nil
}

func (g *gathering) add(point int, result *Result) {
	lab := g.labs[point]
	for _, run := range result.Runs {
		run.Point = g.values(point)
		g.runs = append(g.runs, run)
	}
	g.warnings.Add(point, slices.DeleteFunc(result.Warnings, func(w string) bool { return slices.Contains(lab.warnings, w) })...)
	// The checks of a point wait for all of its seeds.
	if own := g.runs[point*g.seeds*len(lab.entries):]; len(own) == g.seeds*len(lab.entries) {
		for _, c := range lab.checks {
			g.checks = append(g.checks, c.evaluate(own)...)
		}
	}
}

// result is nil until a run has finished.
func (g *gathering) result() *Result {
	if len(g.runs) == 0 {
		return nil
	}
	r := *g.known
	r.Complete = len(g.runs) == len(g.known.Runs)
	r.Runs, r.Checks = slices.Clone(g.runs), append([]CheckResult{}, g.checks...)
	r.Warnings = append(slices.Clone(r.Warnings), g.placed(g.warnings)...)
	if !r.Complete {
		r.Warnings = append(r.Warnings, fmt.Sprintf("only %d of %d runs finished", len(g.runs), len(g.known.Runs)))
	}
	return &r
}
