package replay

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/changefile"
	"github.com/wabench/wabench/internal/workload/selectivity"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// Stream is one replay. It must be closed.
type Stream struct {
	plan *Plan
	seed int64
	// ahead reads the files, and may be a change past the last batch. seen is as that batch left the table.
	ahead, seen *table
	next        func() (edit, error, bool)
	// Close stops the reading.
	Close func()
}

var errStopped = errors.New("the replay was closed")

// Start begins a replay. The seed draws only its queries.
func (p *Plan) Start(ctx context.Context, seed int64) *Stream {
	s := &Stream{plan: p, seed: seed, ahead: p.table(), seen: p.table()}
	s.next, s.Close = iter.Pull2(func(yield func(edit, error) bool) {
		err := readAll(ctx, p.scenario, s.ahead.reader, replaying, func(_ int, c *changefile.Change) error {
			return s.ahead.apply(c, func(e edit) error {
				if !yield(e, nil) {
					return errStopped
				}
				return nil
			})
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(edit{}, err)
		}
	})
	return s
}

func (p *Plan) table() *table {
	keys := &p.Load[rows.KeyColumn]
	t := newTable(p.shape, p.shape.reader(), func(key string) (string, bool) {
		if i := sort.Search(keys.Len(), func(i int) bool { return keys.Key(i) >= key }); i < keys.Len() && keys.Key(i) == key {
			return pack(p.Load, i), true
		}
		return "", false
	})
	t.assumed, t.loadKeys = p.assumed, func() []string {
		all := make([]string, keys.Len())
		for i := range all {
			all[i] = keys.Key(i)
		}
		return all
	}
	return t
}

// Load returns the first load.
func (s *Stream) Load() rows.Changes { return rows.Changes{Rows: s.plan.Load} }

// Next returns the changes of the plan's next commit. It does not count the live rows.
func (s *Stream) Next(c timeline.Commit) (b workloads.Batch, _ error) {
	cols := rows.NewColumns(s.plan.Schema.Fields)
	for range c.Parts[0].Changes {
		e, err, more := s.next()
		if !more {
			err = errChanged
		}
		if err != nil {
			return b, fmt.Errorf("replay %s: %w", s.plan.scenario.Phases[c.Phase].Trace.File, err)
		}
		if unpack(cols, e.row); !e.same {
			b.Altered++
		}
		key := keyOf(e.row)
		if b.Ops, s.seen.changed[key] = append(b.Ops, e.op), e.row; e.op == rows.Delete {
			s.seen.changed[key] = ""
		}
	}
	b.Rows = rows.Columns(cols)
	return b, nil
}

// Column finds one of the table's by any spelling of its name, or gives -1. Each part of the key stands for the whole.
func (p *Plan) Column(name string) int {
	name = changefile.Name(name)
	if slices.ContainsFunc(p.shape.keys, func(i int) bool { return p.shape.types.Columns[i] == name }) {
		return rows.KeyColumn
	}
	return slices.IndexFunc(p.Schema.Fields, func(f rows.Field) bool { return f.Name == name })
}

// Queries is as in [workloads.Stream], for a read whose columns the table has.
func (s *Stream) Queries(read scenarios.Read, index, round int) []rows.Query {
	rng, all := rand.New(rand.NewPCG(uint64(s.seed), uint64(index)<<32|uint64(round))), rows.Query{Columns: s.plan.Schema.All()}
	if len(read.Columns) > 0 {
		if all.Columns = nil; read.Kind == "incremental" {
			all.Columns = []int{rows.KeyColumn}
		}
		for _, name := range read.Columns {
			all.Columns = append(all.Columns, s.plan.Column(name))
		}
		all.Columns = slices.Compact(slices.Sorted(slices.Values(all.Columns)))
	}
	queries := slices.Repeat([]rows.Query{all}, read.Count)
	if read.Kind == "scan" || read.Kind == "incremental" {
		return queries
	}
	keys, column := s.seen.liveKeys(), rows.KeyColumn
	if read.Kind == "point" {
		if len(keys) == 0 {
			keys = []string{s.plan.Sample[rows.KeyColumn].Key(0)}
		}
		for i := range queries {
			key := keys[rng.IntN(len(keys))]
			queries[i].Where, queries[i].Lookup = &rows.Between{Column: column, Min: key, Max: key}, true
		}
		return queries
	}
	if read.Kind == "filter" {
		column = s.plan.Column(read.Column)
	}
	values := selectivity.New(rng, column, s.plan.Schema.Fields[column].Type, int64(len(keys)), read.Selectivity, func(dst *rows.Column, rank int) {
		row, _ := s.seen.row(keys[rank])
		dst.AppendRange(&s.seen.unpacked(row)[column], 0, 1)
	})
	for i := range queries {
		queries[i].Where = values.Interval(rng)
	}
	return queries
}
