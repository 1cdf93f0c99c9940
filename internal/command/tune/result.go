package tune

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

// Result is all that tuning found. Its JSON form is tune.json.
type Result struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Complete is false if the search ended early. Systems then has only those that finished.
	Complete bool `json:"complete"`
	// Mode is "run" or "simulate".
	Mode     string            `json:"mode"`
	Versions map[string]string `json:"versions"`
	Minimize string            `json:"minimize"`
	Budget   int               `json:"budget"`
	// Seed was searched on. Every figure is from the Seeds that follow it.
	Seed        int64                           `json:"seed"`
	Seeds       int                             `json:"seeds"`
	Definitions map[string]simulator.Definition `json:"definitions"`
	Warnings    []string                        `json:"warnings"`
	Notes       []string                        `json:"notes"`
	Systems     []System                        `json:"systems"`
	// Scenario has each tuned entry after its default.
	Scenario *scenarios.Scenario `json:"scenario"`
}

// Outcomes of tuning one system.
const (
	// Improved is below the default beyond the spread between seeds.
	Improved = "improved"
	// Fixed is acceptable where the default is not, at whatever cost.
	Fixed = "fixed"
	// Kept says that no candidate beat the default, and Unconfirmed that one did on its seed only.
	Kept        = "kept"
	Unconfirmed = "unconfirmed"
	// Failing says that nothing was acceptable. The tuned setting is the one that came nearest.
	Failing = "failing"
	// NoFigure says that the system does not have the metric.
	NoFigure = "no-figure"
)

// System is the result of one entry of the scenario.
type System struct {
	Label  string `json:"label"`
	System string `json:"system"`
	// TunedLabel is that of the tuned entry in the scenario, which is Label if nothing changed.
	TunedLabel string `json:"tuned_label"`
	Outcome    string `json:"outcome"`
	// Candidates is below the budget only if the search ran out of points.
	Candidates int              `json:"candidates"`
	Default    Setting          `json:"default"`
	Tuned      Setting          `json:"tuned"`
	Knobs      []Knob           `json:"knobs"`
	Notes      []string         `json:"notes"`
	Scripts    []systems.Script `json:"scripts"`

	// entry is nil if nothing changed.
	entry *scenarios.System
}

// Setting is how one choice of options did.
type Setting struct {
	Metrics map[string]Figure `json:"metrics"`
	// Problem, unless empty, says why it is not acceptable.
	Problem  string `json:"problem,omitempty"`
	Sustains *Rate  `json:"sustains,omitempty"`
}

// Figure is a mean over seeds, and half the width of its 95% interval.
type Figure struct {
	Mean   float64 `json:"mean"`
	Margin float64 `json:"margin"`
}

// Bounds of a [Rate].
const (
	MoreThan = "more than"
	LessThan = "less than"
)

// Rate is the highest rate of changes that was sustained.
type Rate struct {
	// Factor is on the rate of every phase, and ChangesPerSecond the mean over the run.
	Factor           float64 `json:"factor"`
	ChangesPerSecond float64 `json:"changes_per_s"`
	// Bound, unless empty, says that the search stopped here and the answer lies beyond.
	Bound string `json:"bound,omitempty"`
}

// Knob is one thing that was searched.
type Knob struct {
	// Options were set together.
	Options []string `json:"options"`
	Default string   `json:"default"`
	// Tuned equals Default if it was left alone, even if it then follows another option.
	Tuned  string   `json:"tuned"`
	Values []string `json:"values"`
	// Edge is "lowest" or "highest" if a value beyond those searched might be better.
	Edge string `json:"edge,omitempty"`
}

func (t *Tuner) newResult(first *simulator.Result) *Result {
	s := t.scenario
	r := &Result{
		Version: 1, Name: s.Name, Mode: first.Mode, Versions: first.Versions, Minimize: t.options.Minimize, Budget: t.options.Budget,
		Seed: s.Seed, Seeds: t.options.Seeds, Definitions: first.Definitions, Warnings: first.Warnings, Notes: []string{},
	}
	if t.options.MaxFactor > 0 && slices.ContainsFunc(t.preview.Runs, func(run simulator.SystemRun) bool { return run.Metrics["commits"] < minCommits }) {
		r.Notes = append(r.Notes, fmt.Sprintf("It takes %d commits to tell what rate a system sustains.", minCommits))
	}
	return r
}

// withSystems returns a result with the systems that have finished. The others have no Outcome.
func (t *Tuner) withSystems(r Result, all []System, checks []simulator.CheckResult) *Result {
	all = slices.Clone(all)
	r.Scenario = t.sideBySide(all, checks)
	r.Systems = slices.DeleteFunc(all, func(s System) bool { return s.Outcome == "" })
	if r.Complete = len(r.Systems) == len(all); !r.Complete {
		r.Warnings = append(slices.Clone(r.Warnings), fmt.Sprintf("only %d of %d systems were tuned", len(r.Systems), len(all)))
	}
	return &r
}

// sideBySide labels the tuned entries, and returns the scenario that has them too.
func (t *Tuner) sideBySide(results []System, checks []simulator.CheckResult) *scenarios.Scenario {
	s := *t.preview.Scenario
	defaults := s.Systems
	s.Name, s.Mode, s.Systems, s.Checks = shorten(s.Name)+"-tuned", t.preview.Mode, nil, nil
	taken := func(label string) bool {
		return slices.ContainsFunc(slices.Concat(defaults, s.Systems), func(e scenarios.System) bool { return strings.EqualFold(e.Label, label) })
	}
	tuned := map[string]string{}
	for i := range results {
		r := &results[i]
		if s.Systems, r.TunedLabel = append(s.Systems, defaults[i]), r.Label; r.entry == nil {
			continue
		}
		r.TunedLabel = shorten(r.Label) + "-tuned"
		for n := 2; taken(r.TunedLabel); n++ {
			r.TunedLabel = fmt.Sprintf("%s-tuned-%d", shorten(r.Label), n)
		}
		r.entry = new(*r.entry) // an earlier result may share it
		r.entry.Label, tuned[r.Label] = r.TunedLabel, r.TunedLabel
		s.Systems = append(s.Systems, *r.entry)
	}
	// Each check names its system, or "less than x" for all would come to apply to x-tuned.
	for _, c := range checks {
		if s.Checks = append(s.Checks, scenarios.Check{System: c.Label, Expect: c.Expect}); tuned[c.Label] != "" {
			s.Checks = append(s.Checks, scenarios.Check{System: tuned[c.Label], Expect: c.Expect})
		}
	}
	for _, given := range t.scenario.Checks {
		// A simulation leaves timed checks out.
		if !slices.ContainsFunc(checks, func(c simulator.CheckResult) bool { return c.Expect == given.Expect }) {
			s.Checks = append(s.Checks, given)
		}
	}
	return &s
}

// shorten leaves a name room for a suffix within a scenario's limit.
func shorten(name string) string { return strings.ToValidUTF8(name[:min(len(name), 110)], "") }

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// tableName is one that every catalog takes; Hive's allows no more.
func tableName(scenario string) string {
	if name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(scenario), "_"), "_"); name != "" {
		return name
	}
	return "tuned"
}
