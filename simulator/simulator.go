// Package simulator runs a scenario: it drives one table per system with the same seeded changes
// on a simulated clock, checks every read against an oracle, and returns what it counted.
//
// Wall time never feeds a decision, so one build gives the same counted and estimated metrics for
// a seed on every run, with any number of threads.
package simulator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/metrics"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/replay"
	"github.com/wabench/wabench/internal/rows"
	"github.com/wabench/wabench/internal/rowsize"
	"github.com/wabench/wabench/internal/suggest"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/internal/timeline"
	"github.com/wabench/wabench/internal/version"
	"github.com/wabench/wabench/scenarios"
)

// Options are the choices that are not part of a scenario. The zero value is ready to use.
type Options struct {
	// Simulate works on row counts instead of rows, which takes seconds at any size. No file is
	// written and no read is timed, and every figure is an estimate.
	Simulate bool
	// Strict makes a real option that the lab does not model an error instead of a warning.
	Strict bool
	// Store is a folder or an s3:// URL that the tables are written under, each in an empty place
	// named by its label. If it is empty they go to a temporary folder.
	Store string
	// Keep leaves the tables in Store. Their metadata then holds their real location, whose length
	// shows in the counts. Otherwise the run removes every file that it wrote.
	Keep bool
	// Plugins are further systems that a scenario can use by name.
	Plugins []Plugin
	// Progress, unless nil, is told how many of all steps are done, by one goroutine at a time.
	Progress func(done, total int)
	// Seeds is how many seeds run at each point of a sweep, counting up from the scenario's.
	// Zero is one.
	Seeds int
	// Checkpoint, unless nil, is given the result so far each time that a seed has run at a point
	// and more are to come. It must not change the result.
	Checkpoint func(*Result)

	references *references
	plan       func(*scenarios.Scenario) (*replay.Plan, error)
}

// Plugin is a strategy of one's own, stored the way that a built-in system stores its files.
type Plugin struct {
	Name string
	// Base names the system whose layout and encoding it borrows. In Iceberg's, the compactor
	// runs on the maintenance schedule; in Paimon's, beside the writer.
	Base     string
	Strategy formats.Strategy
	// Compactor may be nil.
	Compactor formats.Compactor
}

// Lab is a scenario that has been checked and is ready to run.
type Lab struct {
	scenario *scenarios.Scenario
	options  Options
	// table is the scenario's, with any padding column added.
	table  scenarios.Table
	schema rows.Schema
	sizes  rowsize.Sizes
	// sample is what a simulation sizes its files on.
	sample func() *sizing.Sample
	// trace is nil unless the rows come from the user's files.
	trace    *replay.Plan
	timeline *timeline.Timeline
	entries  []entry
	checks   []check

	warnings, notes []string

	// study is nil unless there is a sweep or several seeds. The rest is then of the first point.
	study *study
}

// entry is one system of the scenario, with its options applied.
type entry struct {
	scenarios.System
	system systems.System
	parts  *systems.Parts
}

// New checks what a scenario means: its systems, their options, its checks and its size. Its
// errors about the scenario are [*scenarios.Error] values, joined. The scenario must come from
// the scenarios package, and must not change while the lab is in use.
func New(s *scenarios.Scenario, options Options) (*Lab, error) {
	return NewContext(context.Background(), s, options)
}

// NewContext is [New] with a context that can end the reading of a scenario's traces.
func NewContext(ctx context.Context, s *scenarios.Scenario, options Options) (*Lab, error) {
	options.plan = sharedPlans(ctx)
	return newStudy(s, options, rowsize.Rows)
}

func newLab(s *scenarios.Scenario, options Options, referenceRows int) (*Lab, error) {
	known, err := knownSystems(options.Plugins)
	if err = errors.Join(err, checkStore(options)); err != nil {
		return nil, err
	}
	if err := screen(s, options, known); err != nil {
		return nil, err
	}
	lab := &Lab{scenario: s, options: options}
	if s.Table.Key != nil {
		err = lab.readTrace()
	} else {
		err = lab.layOut(referenceRows)
	}
	if err != nil {
		return nil, err
	}
	errs := lab.checkSize()
	for i, entry := range s.Systems {
		errs = append(errs, lab.addSystem(known, strconv.Itoa(i), entry)...)
	}
	if errs == nil {
		errs = append(errs, lab.checkFiles())
	}
	if len(lab.entries) == len(s.Systems) {
		errs = append(errs, lab.parseChecks()...)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	lab.notes = append(lab.notes, "Cost counts busy worker time only, and the storage that this run reached")
	return lab, nil
}

// layOut gives a seeded workload its rows' size and its commits.
func (l *Lab) layOut(referenceRows int) error {
	s := l.scenario
	if err := l.measureRows(referenceRows); err != nil {
		return err
	}
	// Millions of commits take seconds to lay out.
	if errs := l.checkVolume(volumeOf(s.Phases, l.sizes.RowBytes)); errs != nil {
		return errors.Join(errs...)
	}
	l.timeline = timeline.New(s.Phases, l.sizes.RowBytes)
	l.sample = l.options.references.sample(l.table, s.Phases, sizing.SampleRows(l.table, float64(s.Table.Rows)+l.plannedChanges()))
	return nil
}

func knownSystems(plugins []Plugin) ([]systems.System, error) {
	known := slices.Clone(systems.All)
	for _, p := range plugins {
		base, ok := systems.Find(systems.All, p.Base)
		if !ok {
			return nil, fmt.Errorf("plug-in %q: unknown base %q%s", p.Name, p.Base, suggest.Hint(p.Base, systems.Names(systems.All)))
		}
		if _, taken := systems.Find(known, p.Name); taken || p.Name == "" || p.Strategy == nil {
			return nil, fmt.Errorf("plug-in %q needs a strategy and a name of its own", p.Name)
		}
		known = append(known, base.Lend(p.Name, p.Strategy, p.Compactor))
	}
	return known, nil
}

func (l *Lab) addSystem(known []systems.System, index string, given scenarios.System) (errs []error) {
	s := l.scenario
	at := func(path ...string) []string { return append([]string{"systems", index}, path...) }
	system, _ := systems.Find(known, given.Use) // screen has found it
	var traceKeyBytes int64
	if l.trace != nil {
		traceKeyBytes = l.trace.SortedKeyBytes
	}
	parts, problems := system.Build(systems.Context{
		Schema: l.schema, Table: l.table, RowBytes: l.sizes.RowBytes, Writers: s.Environment.Writers, TraceKeyBytes: traceKeyBytes,
		OnS3: s.Environment.Profile != "local", Simulate: l.options.Simulate,
		Follows: slices.ContainsFunc(s.Reads, func(r scenarios.Read) bool { return r.Kind == "incremental" }),
		Retain:  *inherit(given.Maintenance, s.Maintenance).Retain,

		CommitEvery: l.timeline.End / time.Duration(max(len(l.timeline.Join(given.CommitEvery)), 1)),
	}, given.Options)
	for _, p := range problems {
		errs = append(errs, s.Errorf(at("options", p.Option), "%s", p.Message))
	}
	if parts == nil {
		return errs
	}
	l.entries = append(l.entries, entry{given, system, parts})

	var ignored []error
	for _, p := range parts.Unmodelled {
		ignored = append(ignored, s.Errorf(at("options", p.Option), "%s", p.Message))
	}
	own := given.Maintenance
	if parts.Timing != systems.Scheduled && (own.CompactEvery != nil || own.Concurrent != nil) {
		ignored = append(ignored, s.Errorf(at("maintenance"), "%s compacts beside its writer, so its compact_every and concurrent have no effect", system.Name))
	}
	if parts.ExpiresItself && own.ExpireEvery != nil {
		ignored = append(ignored, s.Errorf(at("maintenance"), "%s expires snapshots at every commit, so its expire_every has no effect", system.Name))
	}
	for _, note := range parts.Notes {
		l.notes = append(l.notes, given.Label+": "+note)
	}
	if parts.Unvalidated != "" && system.Validated() != "" {
		l.notes = append(l.notes, given.Label+": not validated, since "+parts.Unvalidated)
	}
	if l.options.Strict {
		return ignored
	}
	for _, warning := range ignored {
		l.warnings = append(l.warnings, warning.Error())
	}
	return nil
}

// Preview returns all that is known before a run: the warnings, each system's options, and the
// workload's planned size in the metrics changes, commits and row_bytes. It is not Complete.
func (l *Lab) Preview() *Result {
	if l.study != nil {
		return l.study.preview()
	}
	r := &Result{
		Version: resultVersion, Mode: "run", Versions: versions(), Scenario: l.shownScenario(),
		Warnings: append([]string{}, l.warnings...), Notes: append([]string{}, l.notes...),
		Checks: []CheckResult{}, Definitions: map[string]Definition{},
	}
	for _, m := range l.metrics() {
		if l.options.Simulate {
			if m.Basis == metrics.Timed {
				continue
			}
			r.Mode, m.Basis = "simulate", metrics.Estimated
		}
		r.Definitions[m.Name] = Definition{Unit: m.Unit, Basis: m.Basis, Better: m.Better, Description: m.Description}
	}
	for _, span := range l.timeline.Spans {
		r.Phases = append(r.Phases, Span{l.scenario.Phases[span.Phase].Name, span.Start.Seconds(), span.End.Seconds(), span.Recurring})
	}
	for _, e := range l.entries {
		r.Runs = append(r.Runs, SystemRun{
			System: e.system.Name, Label: e.Label, Follows: e.system.Follows, Validated: e.system.ValidatedAs(e.parts), Seed: l.scenario.Seed,
			Point: map[string]any{}, Options: maps.Clone(e.parts.Options), Series: map[string]Series{}, Reads: []ReadRun{},
			Metrics: map[string]float64{
				"changes": l.plannedChanges(), "commits": float64(len(l.timeline.Join(e.CommitEvery))), "row_bytes": l.sizes.RowBytes,
				"load_rows": float64(l.table.Rows),
			},
		})
	}
	return r
}

// shownScenario is the scenario without the values of options that the lab knows nothing about.
func (l *Lab) shownScenario() *scenarios.Scenario {
	s := *l.scenario
	s.Systems = slices.Clone(s.Systems)
	for i, e := range l.entries {
		s.Systems[i].Options = maps.Clone(e.Options)
		for _, name := range e.parts.Withheld {
			s.Systems[i].Options[name] = "(not modelled)"
		}
	}
	return &s
}

func (l *Lab) metrics() []metrics.Metric {
	var reads []string
	for _, read := range l.scenario.Reads {
		reads = append(reads, read.Name)
	}
	return metrics.All(reads)
}

// shapingModules decide how many bytes a file takes.
var shapingModules = map[string]string{
	"github.com/parquet-go/parquet-go":    "parquet-go",
	"github.com/klauspost/compress":       "compress",
	"github.com/RoaringBitmap/roaring/v2": "roaring",
}

func versions() map[string]string {
	v := map[string]string{"wabench": version.String(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if name, ok := shapingModules[dep.Path]; ok {
				v[name] = dep.Version
			}
		}
	}
	return v
}
