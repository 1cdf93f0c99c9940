package formatstest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/wabench/wabench/formats"
)

// RunScript plays a file of commands on a strategy that locates rows. The outcome of each is what
// the strategy asked of its plane, and the edit that it made. A row takes one byte.
//
//	load rows=300 [options]    starts a table, with the strategy that the options give
//	ingest hits=(a:5,b:1) inserts=20 repeats=2
//	compact
//	splits
//
// The compactor may be nil.
func RunScript(t *testing.T, path string, strategyOf func(*datadriven.TestData) formats.Strategy, compactor formats.Compactor) {
	var s *script
	var strategy formats.Strategy
	datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
		var edit formats.Edit
		var err error
		switch d.Cmd {
		case "load":
			s, strategy = new(script), strategyOf(d)
			edit, err = strategy.Load(s, count(Arg(t, d, "rows")))
		case "ingest":
			edit, err = strategy.Ingest(s, s, s.expect(t, d))
		case "compact":
			edit, err = s.compact(compactor)
		case "splits":
			return s.describeSplits(strategy)
		default:
			d.Fatalf(t, "unknown command")
		}
		if err != nil {
			t.Fatal(err)
		}
		return s.apply(edit)
	})
}

// Arg is a command's number, or zero.
func Arg(t *testing.T, d *datadriven.TestData, name string) (n int64) {
	d.MaybeScanArgs(t, name, &n)
	return n
}

// count implements [formats.Changes].
type count int64

func (c count) Len() int64                         { return int64(c) }
func (c count) MemoryBytes() int64                 { return int64(c) }
func (count) Slice(from, to int64) formats.Changes { return count(to - from) }

// script is a table and its plane, which finds the rows that the command at hand says.
type script struct {
	formats.Plane
	files            []*formats.File
	lastID           formats.FileID
	commits          int64
	hits             map[string]int64
	inserts, repeats int64
	out              strings.Builder
}

func (s *script) expect(t *testing.T, d *datadriven.TestData) count {
	var hits []string
	d.MaybeScanArgs(t, "hits", &hits)
	s.hits, s.inserts, s.repeats = map[string]int64{}, Arg(t, d, "inserts"), Arg(t, d, "repeats")
	total := s.inserts + s.repeats
	for _, hit := range hits {
		name, rows, _ := strings.Cut(hit, ":")
		s.hits[name] = Number(t, rows)
		total += s.hits[name]
	}
	return count(total)
}

func (s *script) compact(compactor formats.Compactor) (all formats.Edit, _ error) {
	for _, shard := range s.Shards() {
		for _, job := range compactor.Pick(s, shard, formats.Tick{}) {
			edit, err := compactor.Run(s, s, job)
			if err != nil {
				return all, err
			}
			all.Add, all.Remove = append(all.Add, edit.Add...), append(all.Remove, edit.Remove...)
		}
	}
	return all, nil
}

func (s *script) apply(edit formats.Edit) string {
	defer s.out.Reset()
	s.commits++
	s.files = append(slices.DeleteFunc(s.files, func(f *formats.File) bool { return slices.Contains(edit.Remove, f) }), edit.Add...)
	fmt.Fprintf(&s.out, "edit: add [%s] remove [%s] depend on [%s]\n", Names(edit.Add), Names(edit.Remove), Names(edit.DependsOn))
	return s.out.String()
}

func (s *script) describeSplits(strategy formats.Strategy) string {
	var all []formats.Split
	for _, shard := range s.Shards() {
		all = append(all, strategy.Splits(s, shard)...)
	}
	return describeAll(all)
}

func describeAll(splits []formats.Split) string {
	var texts []string
	for _, split := range splits {
		text := DescribeSplit(split)
		if len(split.Logs) > 0 {
			text += "(logs: " + Names(split.Logs) + ")"
		}
		texts = append(texts, text)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func (s *script) Shards() []formats.Shard { return Table{files: s.files}.Shards() }

func (s *script) Files(shard formats.Shard) []*formats.File {
	return slices.DeleteFunc(slices.Clone(s.files), func(f *formats.File) bool {
		return f.Shard != shard || f.Kind != formats.Data && f.Kind != formats.Log
	})
}

// Deletes applies a file without a target to all data files of earlier commits.
func (s *script) Deletes(f *formats.File) (d formats.Deletes) {
	var list []*formats.File
	for _, other := range s.files {
		isShared := other.Target == 0 && other.MaxSeq > f.MaxSeq && (other.Kind == formats.PositionDeletes || other.Kind == formats.EqualityDeletes)
		if other.Target == f.ID {
			d.OwnPositions += other.Rows
		}
		if other.Target == f.ID || isShared {
			list = append(list, other)
		}
	}
	d.Files, d.List = len(list), func() []*formats.File { return list }
	return d
}
