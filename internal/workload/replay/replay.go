// Package replay turns a user's change files into a workload: a first load, commits, and queries.
//
// It reads the files three times: for their columns' types, for the first load and the commits, and
// to replay them. It holds a row for each key, and never the files.
package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/rowsize"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/internal/workload/changefile"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
)

// Plan is all that is known of a replay before it runs. It is never changed.
type Plan struct {
	Schema rows.Schema
	// Columns describe those of the schema beside the key.
	Columns []scenarios.Column
	// KeyBytes is a key's mean length, and SortedKeyBytes what it takes once sorted and compressed.
	KeyBytes, SortedKeyBytes int64
	Timeline                 *timeline.Timeline
	// Load is in key order. Sample has rows to measure a row's size by, one at least.
	Load, Sample    rows.Columns
	Warnings, Notes []string

	scenario *scenarios.Scenario
	shape    *shape
	assumed  map[string]bool
}

// Error is a problem with the file that a key of the scenario names.
type Error struct {
	error
	Path []string
}

// New reads a scenario's traces. Its error is an [Error], unless ctx has ended.
func New(ctx context.Context, s *scenarios.Scenario) (*Plan, error) {
	p := &Plan{scenario: s}
	var err error
	if p.shape, err = survey(ctx, s); err != nil {
		return nil, err
	}
	p.Schema, p.Columns, p.KeyBytes = rows.Schema{Fields: p.shape.fields}, p.shape.columns(), p.shape.keyBytes()
	if len(p.shape.keys) > 1 {
		p.Notes = append(p.Notes, fmt.Sprintf("The key's columns are joined into one of text, %s", p.Schema.Fields[rows.KeyColumn].Name))
	}
	if err := p.rehearse(ctx); err != nil {
		return nil, err
	}
	keys, err := rowsize.Measure(p.Schema.Fields[:rows.KeyColumn+1], p.Sample, "zstd")
	// Of a few rows, the footer takes more than the keys.
	p.SortedKeyBytes = min(int64(math.Round(keys.RowBytes)), p.KeyBytes)
	return p, err
}

// Fits reports whether the plan is also that of another scenario.
func (p *Plan) Fits(s *scenarios.Scenario) bool {
	spell := func(s *scenarios.Scenario) string {
		return string((&scenarios.Scenario{Table: scenarios.Table{Key: s.Table.Key, Load: s.Table.Load}, Phases: s.Phases}).TOML())
	}
	return spell(s) == spell(p.scenario)
}

// pass is one of the three readings.
type pass uint8

const (
	// surveying needs no order.
	surveying pass = iota
	rehearsing
	// replaying has the load already.
	replaying
)

// readAll passes on the scenario's load, as phase -1, and then its traces.
func readAll(ctx context.Context, s *scenarios.Scenario, r *changefile.Reader, pass pass, take func(phase int, c *changefile.Change) error) error {
	withLoad, read := pass != replaying, r.Read
	if pass == surveying {
		read = r.ReadUnsorted
	}
	for i, phase := range s.Phases {
		t := phase.Trace
		if t == nil {
			continue
		}
		r.Options = changefile.Options{
			Key: s.Table.Key, Time: t.Time, TimeOptional: phase.Batch > 0,
			Table: t.Table, Header: t.Header, Dates: t.Dates, Decimal: t.Decimal,
		}
		if withLoad && s.Table.Load != "" {
			if err := r.ReadLoad(ctx, s.Table.Load, func(c *changefile.Change) error { return take(-1, c) }); err != nil {
				return errorAt(err, "table", "load")
			}
		}
		withLoad = false
		if err := read(ctx, t.File, func(c *changefile.Change) error { return take(i, c) }); err != nil {
			return errorAt(err, tracePath(i)...)
		}
	}
	return nil
}

func tracePath(phase int) []string { return []string{"phases", fmt.Sprint(phase), "trace"} }

func errorAt(err error, path ...string) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, errStopped) {
		return err
	}
	return Error{err, path}
}

// rehearse finds the first load, and how many changes each commit has.
func (p *Plan) rehearse(ctx context.Context) error {
	r, load, cuts := p.shape.reader(), map[string]string{}, map[int]*cutter{}
	var sample []string
	var sampleBytes int
	t := newTable(p.shape, r, func(key string) (string, bool) { row, ok := load[key]; return row, ok })
	t.loadKeys = func() []string { return slices.Collect(maps.Keys(load)) }
	t.discover, p.assumed = func(key, row string) { load[key] = row }, t.assumed
	err := readAll(ctx, p.scenario, r, rehearsing, func(phase int, c *changefile.Change) error {
		if c.Op == changefile.Snapshot && !t.truncated {
			return t.apply(c, nil)
		}
		if cuts[phase] == nil {
			cuts[phase] = &cutter{Phase: p.scenario.Phases[phase]}
		}
		if err := cuts[phase].advance(r, c); err != nil {
			return err
		}
		return t.apply(c, func(e edit) error {
			if cuts[phase].add(); e.op == rows.Insert && len(sample) < rowsize.Rows && sampleBytes < rowsize.RawBytes {
				sample, sampleBytes = append(sample, e.row), sampleBytes+len(e.row)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	if err := p.layOut(cuts); err != nil {
		return err
	}
	p.Warnings, p.Load = append(p.shape.types.TakeRemarks(), r.TakeRemarks()...), rows.NewColumns(p.Schema.Fields)
	keys := slices.Sorted(maps.Keys(load))
	var loadBytes int64
	for _, key := range keys {
		if loadBytes += int64(len(load[key])); loadBytes > math.MaxUint32 {
			return errorAt(errors.New("the first load has more than the 4 GB that a replay can hold; use `wabench fit`"), "table")
		}
		unpack(p.Load, load[key])
	}
	if assumed := len(p.assumed); assumed > 0 && assumed == len(keys) {
		p.Warnings = append(p.Warnings, fmt.Sprintf("The first load is just the %s rows that the trace updates or deletes, and a smaller table is a different answer; give table.load, or use `wabench fit --rows`",
			units.FormatCount(float64(assumed))))
	} else if assumed > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s rows that change before any insert were added to the first load", units.FormatCount(float64(assumed))))
	}
	p.takeSample(sample)
	return nil
}

// takeSample prefers the load's first rows, and makes up their number with inserts.
func (p *Plan) takeSample(inserts []string) {
	var all []string
	for i, sizeBytes := 0, 0; i < p.Load.Len()+len(inserts) && i < rowsize.Rows && sizeBytes < rowsize.RawBytes; i++ {
		if i < p.Load.Len() {
			all = append(all, pack(p.Load, i))
		} else {
			all = append(all, inserts[i-p.Load.Len()])
		}
		sizeBytes += len(all[i])
	}
	slices.SortStableFunc(all, func(a, b string) int { return strings.Compare(keyOf(a), keyOf(b)) })
	p.Sample = rows.NewColumns(p.Schema.Fields)
	for _, row := range all {
		unpack(p.Sample, row)
	}
}

func (p *Plan) layOut(cuts map[int]*cutter) error {
	phases, counts := slices.Clone(p.scenario.Phases), map[int][]timeline.Count{}
	for i := range phases {
		c := cuts[i]
		switch {
		case phases[i].Trace == nil:
			continue
		case c == nil || len(c.counts) == 0:
			return errorAt(fmt.Errorf("%s holds no change", phases[i].Trace.File), tracePath(i)...)
		}
		counts[i] = c.counts
		phases[i].Batch, phases[i].Duration = 0, time.Duration(c.counts[len(c.counts)-1].Tick)*c.CommitEvery
	}
	p.Timeline = timeline.Counted(phases, counts)
	return nil
}
