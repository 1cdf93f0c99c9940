package workloads

import (
	"cmp"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/terms"
	"github.com/wabench/wabench/scenarios"
)

// mergeRule is nil for a table whose changes replace its rows.
func mergeRule(table scenarios.Table, fields []rows.Field) *rows.Merge {
	engine := cmp.Or(table.Merge, terms.Deduplicate)
	if engine == terms.Deduplicate && table.Sequence == "" {
		return nil
	}
	index := func(name string) int {
		return max(slices.IndexFunc(fields, func(f rows.Field) bool { return f.Name == name }), 0)
	}
	m := &rows.Merge{Columns: make([]rows.ColumnMerge, len(fields)), Whole: engine == terms.Deduplicate || engine == terms.FirstRow}
	for i, c := range table.Columns {
		rule := &m.Columns[i+1]
		switch by := index(cmp.Or(c.Sequence, table.Sequence)); {
		case by != 0:
			rule.By, m.Columns[by] = by, rows.ColumnMerge{By: by}
		case engine == terms.FirstRow:
			rule.Combine = rows.First
		case rule.By == 0:
			rule.Combine = terms.Aggregates.Value(cmp.Or(c.Aggregate, "last_non_null_value"))
		}
	}
	return m
}

// source says, for each of the scenario's columns, whether an update carries it.
type source struct{ carries []bool }

func sourcesOf(table scenarios.Table, phase scenarios.Phase) (sources []*source) {
	for _, names := range phase.Columns {
		s := new(source)
		for _, c := range table.Columns {
			s.carries = append(s.carries, slices.Contains(names, c.Name))
		}
		sources = append(sources, s)
	}
	return sources
}

// send draws an update: what it carries, and whether it is late.
func (s *Stream) send(phase int, old version, nowMicros int64) version {
	v := old
	if late := s.phases[phase].Late; late.Share > 0 && s.rng.Float64() < late.Share {
		v.changedMicros = nowMicros - s.rng.Int64N(max(late.By.Microseconds(), 1))
	} else {
		v = s.update(old, nowMicros)
	}
	if sources := s.sources[phase]; sources != nil {
		v.source = sources[s.rng.IntN(len(sources))]
	}
	return v
}
