package fidelity

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/test/results"
	"github.com/wabench/wabench/test/slow"
)

var (
	longShapes  = []string{"long-uniform", "long-recent"}
	longSystems = []string{"paimon", "lsm-leveled"}
	longSeeds   = []int{1, 2, 3}
	// An LSM is compared after so many commits.
	milestones = []int{100, 1000, 5000}
)

// milestone is a run up to some commit.
type milestone struct {
	Commits    int     `json:"commits"`
	Rows       float64 `json:"rows_written"`
	L0Files    float64 `json:"l0_files_mean"`
	SortedRuns float64 `json:"sorted_runs_mean"`
}

type longRecording struct {
	Engine      string      `json:"engine"`
	BytesPerRow float64     `json:"bytes_per_row"`
	Milestones  []milestone `json:"milestones"`
}

func newLongValidation(t *testing.T, shape, system string, seed, commits int) *validate.Validation {
	t.Helper()
	s := load(t, shape, fmt.Sprint("seed=", seed), fmt.Sprint("phases.0.commits=", commits))
	s.Systems = slices.DeleteFunc(s.Systems, func(entry scenarios.System) bool { return entry.Use != system })
	v, err := validate.New(t.Context(), s, validate.Options{Strict: true, PaimonAPI: true, CountsOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRecordLongRuns(t *testing.T) {
	if !*record {
		t.Skip("`make fidelity` runs this")
	}
	for _, system := range slices.DeleteFunc(slices.Clone(longSystems), func(system string) bool { return !isWanted(system) }) {
		for _, shape := range longShapes {
			for _, seed := range longSeeds {
				t.Run(fmt.Sprint(system, "-", shape, "-", seed), func(t *testing.T) {
					t.Parallel()
					outcome, err := newLongValidation(t, shape, system, seed, slices.Max(milestones)).Run(t.Context())
					if err != nil {
						t.Fatal(err)
					}
					engine := outcome.Result.Runs[1]
					r := longRecording{Engine: engine.Validated, BytesPerRow: engine.Metrics["bytes_per_row"], Milestones: milestonesOf(outcome.Steps[system])}
					results.Record(t, shape, fmt.Sprint(system, "-", seed), r)
				})
			}
		}
	}
}

func milestonesOf(steps []validate.Timing) (all []milestone) {
	var l0Files, sortedRuns []float64
	for _, step := range steps {
		// As in the lab, a mean is over time, so the state after the last commit does not count.
		if step.Kind == runtrace.Commit && slices.Contains(milestones, len(l0Files)) {
			all = append(all, milestone{len(l0Files), step.Gauges["rows_written"], stat.Mean(l0Files, nil), stat.Mean(sortedRuns, nil)})
		}
		l0Files, sortedRuns = append(l0Files, step.Gauges["l0_files"]), append(sortedRuns, step.Gauges["sorted_runs"])
	}
	return all
}

// longPair holds each seed's run on both sides.
type longPair struct {
	lab, real               []milestone
	labPerRow, enginePerRow float64
}

func compareLong(t *testing.T, shape, system string, commits int) (p longPair) {
	t.Helper()
	outcomes, errs := make([]*validate.Outcome, len(longSeeds)), make([]error, len(longSeeds))
	var running sync.WaitGroup
	for i, seed := range longSeeds {
		v := newLongValidation(t, shape, system, seed, commits)
		running.Go(func() { outcomes[i], errs[i] = v.Alone(t.Context(), "file:///warehouse") })
	}
	running.Wait()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	for i, seed := range longSeeds {
		lab, r := outcomes[i].Result.Runs[0], results.Recorded[longRecording](t, shape, fmt.Sprint(system, "-", seed))
		if r.Engine != lab.Validated {
			t.Fatalf("%s was recorded with another release (%s); run `make fidelity`", system, r.Engine)
		}
		p.lab = append(p.lab, milestone{commits, lab.Metrics["rows_written"], lab.Metrics["l0_files_mean"], lab.Metrics["sorted_runs_mean"]})
		p.real = append(p.real, r.Milestones[slices.Index(milestones, commits)])
		p.labPerRow, p.enginePerRow = lab.Metrics["bytes_per_row"], r.BytesPerRow
	}
	return p
}

func meanOf(seeds []milestone) (mean milestone) {
	n := float64(len(seeds))
	for _, m := range seeds {
		mean = milestone{m.Commits, mean.Rows + m.Rows/n, mean.L0Files + m.L0Files/n, mean.SortedRuns + m.SortedRuns/n}
	}
	return mean
}

// longMisses holds those that docs/fidelity.md explains, each with the gap in rows that it may not pass.
var longMisses = map[string]float64{"paimon in long-recent, 5000 commits": 0.21}

func (p longPair) check(t *testing.T, name string) {
	t.Helper()
	lab, engine := meanOf(p.lab), meanOf(p.real)
	most := max(0.15, longMisses[fmt.Sprintf("%s, %d commits", name, lab.Commits)])
	if math.Abs(lab.Rows/engine.Rows-1) > most || math.Abs(lab.L0Files-engine.L0Files) > 1 || math.Abs(lab.SortedRuns-engine.SortedRuns) > 1 {
		t.Errorf("%s: the lab has %+v, and the engine %+v", name, lab, engine)
	}
}

func TestSlowLSMsAgainstRecordedLongRuns(t *testing.T) {
	slow.Only(t)
	for _, system := range longSystems {
		for _, shape := range longShapes {
			compareLong(t, shape, system, milestones[1]).check(t, system+" in "+shape)
		}
	}
}

func TestTablesOfLongRuns(t *testing.T) {
	if !*write {
		t.Skip("`make fidelity` runs this")
	}
	table := [][]string{{
		"System", "Scenario", "Commits", "Real rows a change, by seed", "Lab", "Error of the mean",
		"Real L0 files", "Lab", "Real sorted runs", "Lab", "Real bytes a row", "Lab",
	}}
	for _, system := range longSystems {
		for _, shape := range longShapes {
			batch := float64(load(t, shape).Phases[0].Batch)
			bySeed := func(seeds []milestone) (text string) {
				for _, m := range seeds {
					text += fmt.Sprintf("%.1f ", m.Rows/batch/float64(m.Commits))
				}
				return strings.TrimSpace(text)
			}
			for _, commits := range milestones {
				p := compareLong(t, shape, system, commits)
				p.check(t, system+" in "+shape)
				lab, engine := meanOf(p.lab), meanOf(p.real)
				cells := []string{system, shape, fmt.Sprint(commits), bySeed(p.real), bySeed(p.lab), gapCell(lab.Rows/engine.Rows - 1)}
				for _, x := range []float64{engine.L0Files, lab.L0Files, engine.SortedRuns, lab.SortedRuns} {
					cells = append(cells, fmt.Sprintf("%.2f", x))
				}
				if cells = append(cells, "", ""); commits == slices.Max(milestones) {
					cells[len(cells)-2], cells[len(cells)-1] = fmt.Sprintf("%.1f", p.enginePerRow), fmt.Sprintf("%.1f", p.labPerRow)
				}
				table = append(table, cells)
			}
		}
	}
	results.Write(t, "long", table)
}
