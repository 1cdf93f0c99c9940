// Package health measures the state of a table from its file descriptors. A run and the inspection
// of a stored table both use it, so that their figures mean the same.
package health

import (
	"cmp"
	"slices"

	"github.com/wabench/wabench/formats"
)

// Shard holds the levels of one shard, or those of several taken together.
type Shard struct {
	// The worst shard's value stands for the table.
	L0Files, SortedRuns, MergeWidth, DeleteMemoryBytes int64
	// These add up. A split is clean if it is read without a merge or deletes.
	DebtBytes, CleanRows, UncleanRows, UncleanBytes int64
	FilesByLevel                                    [Levels]int64
}

// Levels is how many are told apart. The last stands for all deeper ones too.
const Levels = 8

// Measure gives all levels of a shard but its debt. keyBytes is the plain size of a key.
func Measure(snap formats.Snapshot, shard formats.Shard, strategy formats.Strategy, keyBytes int64) (s Shard) {
	filled := make([]int, 0, 8)
	for _, f := range snap.Files(shard) {
		if f.Place != formats.InStore {
			continue
		}
		if s.FilesByLevel[min(f.Level, Levels-1)]++; f.Level == 0 {
			s.L0Files++
		} else if !slices.Contains(filled, f.Level) {
			filled = append(filled, f.Level)
		}
	}
	s.SortedRuns = s.L0Files + int64(len(filled))

	splits := strategy.Splits(snap, shard)
	for i := range splits {
		split := &splits[i]
		var rows, bytes, tombstones, logBytes, runs int64 = 0, 0, 0, 0, 1
		for _, run := range split.Runs {
			for _, f := range run {
				rows, bytes, tombstones = rows+f.Rows, bytes+f.SizeBytes, tombstones+f.Tombstones
			}
		}
		if split.Merge {
			runs = int64(len(split.Runs))
		}
		for _, f := range split.Logs {
			rows, bytes, runs = rows+f.Rows, bytes+f.SizeBytes, runs+1
			logBytes += f.SizeBytes
		}
		s.MergeWidth = max(s.MergeWidth, runs+int64(split.Deletes.Files))
		s.DeleteMemoryBytes = max(s.DeleteMemoryBytes, deleteMemory(split.Deletes, rows, keyBytes)+logBytes)
		if runs == 1 && tombstones == 0 && split.Deletes.Files == 0 {
			s.CleanRows += rows
		} else {
			s.UncleanRows, s.UncleanBytes = s.UncleanRows+rows, s.UncleanBytes+bytes
		}
	}
	return s
}

// deleteMemory counts each key at its plain size, and positions as a Roaring bitmap does: two
// bytes each, and at most a bit for each row. An engine's own objects take several times that.
func deleteMemory(d formats.Deletes, rows, keyBytes int64) int64 {
	return d.Keys*keyBytes + min(2*(d.OwnPositions+d.SharedPositions), (rows+7)/8)
}

// Debt is the input of those jobs that work in a shard, each file counted once.
func Debt(shard formats.Shard, jobs []formats.Job) (bytes int64) {
	var room [256]*formats.File
	files := room[:0]
	for _, job := range jobs {
		if job.Shard == shard {
			files = append(files, job.Inputs...)
		}
	}
	if len(jobs) > 1 {
		slices.SortFunc(files, func(a, b *formats.File) int { return cmp.Compare(a.ID, b.ID) })
	}
	for i, f := range files {
		if i == 0 || f.ID != files[i-1].ID {
			bytes += f.SizeBytes
		}
	}
	return bytes
}

// Table takes shards together, without a walk over those that have not changed. Its zero value
// is an empty table.
type Table struct {
	shards                                             map[formats.Shard]Shard
	sums                                               Shard
	l0Files, sortedRuns, mergeWidth, deleteMemoryBytes worst
}

// Set replaces a shard's levels.
func (t *Table) Set(shard formats.Shard, s Shard) {
	if t.shards == nil {
		t.shards = map[formats.Shard]Shard{}
	}
	t.count(t.shards[shard], -1)
	t.count(s, 1)
	t.shards[shard] = s
}

// Of returns a shard's levels as they were last set.
func (t *Table) Of(shard formats.Shard) Shard { return t.shards[shard] }

func (t *Table) count(s Shard, sign int64) {
	t.l0Files.count(s.L0Files, sign)
	t.sortedRuns.count(s.SortedRuns, sign)
	t.mergeWidth.count(s.MergeWidth, sign)
	t.deleteMemoryBytes.count(s.DeleteMemoryBytes, sign)
	t.sums.DebtBytes += sign * s.DebtBytes
	t.sums.CleanRows += sign * s.CleanRows
	t.sums.UncleanRows += sign * s.UncleanRows
	t.sums.UncleanBytes += sign * s.UncleanBytes
	for level, files := range s.FilesByLevel {
		t.sums.FilesByLevel[level] += sign * files
	}
}

// Total returns the table's levels.
func (t *Table) Total() Shard {
	all := t.sums
	all.L0Files, all.SortedRuns = t.l0Files.value(), t.sortedRuns.value()
	all.MergeWidth, all.DeleteMemoryBytes = t.mergeWidth.value(), t.deleteMemoryBytes.value()
	return all
}

// worst counts the shards that have each value above zero.
type worst map[int64]int64

func (w *worst) count(value, sign int64) {
	if value == 0 {
		return
	}
	if *w == nil {
		*w = worst{}
	}
	if (*w)[value] += sign; (*w)[value] == 0 {
		delete(*w, value)
	}
}

func (w worst) value() (highest int64) {
	for value := range w {
		highest = max(highest, value)
	}
	return highest
}
