package lsm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wabench/wabench/formats"
)

// A sortedRun is one file of level 0, or all the files of a deeper level, in no order.
type sortedRun struct {
	level     int
	files     []*formats.File
	sizeBytes int64
}

// sortedRuns lists a tree's runs from newest to oldest (Paimon's Levels).
func sortedRuns(files []*formats.File) []sortedRun {
	levels := byLevel(files)
	level0 := levels[0]
	delete(levels, 0)
	slices.SortStableFunc(level0, func(a, b *formats.File) int {
		return cmp.Or(cmp.Compare(b.MaxSeq, a.MaxSeq), cmp.Compare(a.MinSeq, b.MinSeq))
	})
	runs := make([]sortedRun, 0, len(level0)+len(levels))
	for i, f := range level0 {
		runs = append(runs, sortedRun{0, level0[i : i+1], f.SizeBytes})
	}
	for _, level := range slices.Sorted(maps.Keys(levels)) {
		runs = append(runs, sortedRun{level, levels[level], totalBytes(levels[level])})
	}
	return runs
}

// byLevel groups files into new slices. It is a map because options can make levels countless.
func byLevel(files []*formats.File) map[int][]*formats.File {
	levels := map[int][]*formats.File{}
	for len(files) > 0 {
		level, n := files[0].Level, 1
		for n < len(files) && files[n].Level == level {
			n++
		}
		levels[level], files = append(levels[level], files[:n]...), files[n:]
	}
	return levels
}

// splitAt parts the files above a level from those in it and below.
func splitAt(files []*formats.File, level int) (above, rest []*formats.File) {
	for _, f := range files {
		if f.Level < level {
			above = append(above, f)
		} else {
			rest = append(rest, f)
		}
	}
	return above, rest
}

func deepestLevel(files []*formats.File) int {
	deepest := 0
	for _, f := range files {
		deepest = max(deepest, f.Level)
	}
	return deepest
}

func totalBytes(files []*formats.File) int64 {
	var sizeBytes int64
	for _, f := range files {
		sizeBytes += f.SizeBytes
	}
	return sizeBytes
}

// atLevel describes the same stored file in another level.
func atLevel(f *formats.File, level int) *formats.File {
	moved := *f
	moved.Level = level
	return &moved
}

// A keyRange includes both of its ends.
type keyRange struct{ min, max formats.Key }

// rangeOf spans one or more files, and the gaps between them.
func rangeOf(files []*formats.File) keyRange {
	r := keyRange{files[0].MinKey, files[0].MaxKey}
	for _, f := range files[1:] {
		r = keyRange{min(r.min, f.MinKey), max(r.max, f.MaxKey)}
	}
	return r
}

func (r keyRange) overlaps(f *formats.File) bool { return f.MinKey <= r.max && r.min <= f.MaxKey }

// filter lists the files that the range overlaps.
func (r keyRange) filter(files []*formats.File) []*formats.File {
	return slices.DeleteFunc(slices.Clone(files), func(f *formats.File) bool { return !r.overlaps(f) })
}

func compareKeys(a, b *formats.File) int {
	if c := cmp.Compare(a.MinKey, b.MinKey); c != 0 {
		return c
	}
	return cmp.Compare(a.MaxKey, b.MaxKey)
}
