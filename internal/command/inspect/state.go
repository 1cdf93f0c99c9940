package inspect

import (
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/internal/table/health"
	"github.com/wabench/wabench/internal/table/layout"
)

// state follows a table from snapshot to snapshot, and measures again only the shards that changed.
type state struct {
	system  *systems.Recognized
	listing map[string]int64
	snap    *layout.Snapshot
	levels  health.Table
	// references counts the live descriptors of each stored file, since vectors share files.
	references map[string]reference
	liveBytes  int64
	// rows has the live rows of each shard that can tell them, and liveRows their sum.
	rows     map[formats.Shard]int64
	liveRows int64
	unknown  map[formats.Shard]bool
}

// reference keeps the size that a file came in with, which a later descriptor may not know.
type reference struct {
	count     int
	sizeBytes int64
}

func newState(system *systems.Recognized, listing map[string]int64, snap *layout.Snapshot) *state {
	s := &state{
		system: system, listing: listing, snap: snap,
		references: map[string]reference{}, rows: map[formats.Shard]int64{}, unknown: map[formats.Shard]bool{},
	}
	s.refer(filesOf(snap), 1)
	for _, shard := range snap.Shards() {
		s.measure(shard)
	}
	return s
}

// apply reports whether the edit fitted the snapshot. If not, nothing has changed.
func (s *state) apply(edit formats.Edit) bool {
	add := slices.DeleteFunc(slices.Clone(edit.Add), func(f *formats.File) bool { return f.Kind == formats.Changelog })
	next, err := s.snap.With(add, edit.Remove)
	if err != nil {
		return false
	}
	s.snap = next
	s.refer(add, 1)
	s.refer(edit.Remove, -1)
	changed := map[formats.Shard]bool{}
	for _, f := range slices.Concat(add, edit.Remove) {
		changed[f.Shard] = true
	}
	for shard := range changed {
		s.measure(shard)
	}
	return true
}

func (s *state) refer(files []*formats.File, sign int) {
	for _, f := range files {
		r := s.references[f.Path]
		if r.count == 0 {
			r.sizeBytes = storedBytes(f, s.listing)
			s.liveBytes += r.sizeBytes
		}
		r.count += sign
		if s.references[f.Path] = r; r.count == 0 {
			s.liveBytes -= r.sizeBytes
			delete(s.references, f.Path)
		}
	}
}

func (s *state) measure(shard formats.Shard) {
	// The size of a key is not known, so neither is the memory that deletes take.
	l := health.Measure(s.snap, shard, s.system.Strategy, 0)
	l.DeleteMemoryBytes = 0
	if s.system.Compactor != nil {
		l.DebtBytes = health.Debt(shard, s.system.Compactor.Pick(s.snap, shard, formats.Tick{}))
	}
	s.levels.Set(shard, l)

	rows, known := s.countRows(shard)
	s.liveRows += rows - s.rows[shard]
	s.rows[shard] = rows
	if delete(s.unknown, shard); !known {
		s.unknown[shard] = true
	}
}

// counts gives the levels that the files alone tell, and the running totals of some flows.
func (s *state) counts(f *flows) figures {
	all := s.levels.Total()
	counts := figures{
		"data_files": float64(s.snap.DataFiles), "delete_files": float64(s.snap.DeleteFiles), "merge_width": float64(all.MergeWidth),
		"bytes_ingest": float64(f.bytesBy[layout.ByIngest]), "bytes_compaction": float64(f.bytesBy[layout.ByCompaction]),
	}
	if s.system.HasLevels {
		counts["l0_files"], counts["sorted_runs"] = float64(all.L0Files), float64(all.SortedRuns)
	}
	return counts
}

// countRows knows a shard's live rows unless files must be merged, or deletes may miss or repeat.
func (s *state) countRows(shard formats.Shard) (rows int64, known bool) {
	for _, split := range s.system.Strategy.Splits(s.snap, shard) {
		d := split.Deletes
		if split.Merge && len(split.Runs) > 1 || len(split.Logs) > 0 || d.Files > 0 && !isExact(d) {
			return 0, false
		}
		for _, run := range split.Runs {
			for _, f := range run {
				if !hasRowCount(f) {
					return 0, false
				}
				rows += f.Rows - f.Tombstones
			}
		}
		rows -= d.OwnPositions
	}
	return rows, rows >= 0
}

// isExact reports whether deletes take away as many rows as they have: those of one file of its own
// do, and so do those that a catalog adds to it.
func isExact(d formats.Deletes) bool {
	stored := slices.DeleteFunc(slices.Clone(d.List()), func(f *formats.File) bool { return f.Place == formats.InCatalog })
	return d.SharedPositions+d.Keys == 0 && d.OwnPositions > 0 && len(stored) <= 1
}

// holds reports whether the state has just the files of a snapshot, each at its level.
func (s *state) holds(snap *layout.Snapshot) bool {
	return s.snap.DataFiles == snap.DataFiles && s.snap.DeleteFiles == snap.DeleteFiles &&
		!slices.ContainsFunc(filesOf(snap), func(f *formats.File) bool { return !s.snap.Has(f) })
}
