package lsm

import (
	"maps"
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
)

// Leveled is the leveled compaction of RocksDB. A level that is full pushes a little of itself into
// the next one. It implements [formats.Compactor].
type Leveled struct {
	// L0Trigger is the number of files that fills level 0 (level0_file_num_compaction_trigger).
	L0Trigger int
	// L0Stop is the number of them at which the writer waits (level0_stop_writes_trigger).
	L0Stop int
	// Levels counts level 0 too (num_levels). There are never fewer than 2.
	Levels int
	// BaseLevelBytes fills the level that level 0 is merged into (max_bytes_for_level_base).
	BaseLevelBytes int64
	// Multiplier is how much more each further level holds (max_bytes_for_level_multiplier).
	Multiplier float64
	// TargetFileBytes is where output files roll (target_file_size_base).
	TargetFileBytes int64
	// DynamicLevels fills the levels from the last one up, and derives their capacities from the
	// largest (level_compaction_dynamic_level_bytes).
	DynamicLevels bool
	// LeastOverlap pushes down the file that overlaps the fewest bytes for its size (compaction_pri =
	// kMinOverlappingRatio). Otherwise files take turns by key (kRoundRobin).
	LeastOverlap bool
	// IntraL0 merges level 0 into one file of its own while the base level is far larger.
	IntraL0 bool
}

var _ formats.Compactor = Leveled{}

// cursors is the memo: the last key that each level pushed down (LevelDB's compact_pointer).
// Pick must be pure, so it changes only a copy.
type cursors map[int]formats.Key

// LoadLevel returns the last level if levels are dynamic, and otherwise the shallowest above 0 that
// holds sizeBytes without being full, which would start a compaction.
func (l Leveled) LoadLevel(sizeBytes int64) int {
	level, fixed := 1, l.targets(nil)
	for level < l.lastLevel() && (l.DynamicLevels || float64(sizeBytes) >= fixed.capacityBytes(level)) {
		level++
	}
	return level
}

func (l Leveled) lastLevel() int { return max(l.Levels-1, 1) }

// Pick returns one job for the fullest level, if any is full: some of its files, with those that their
// key range overlaps in the next level (LevelCompactionBuilder).
func (l Leveled) Pick(snap formats.Snapshot, shard formats.Shard, tick formats.Tick) []formats.Job {
	levels := byLevel(snap.Files(shard))
	targets := l.targets(levels)
	level, full := l.fullest(levels, targets)
	if !full {
		return nil
	}
	memo, _ := tick.Memo.(cursors)
	job := formats.Job{Shard: shard, Level: level + 1}
	switch {
	case level == 0:
		job.Inputs, job.Level = l.pickInLevel0(levels, targets.baseLevel)
	case l.LeastOverlap:
		picked := withMovable(leastOverlapping(levels[level], levels[level+1]), levels[level], levels[level+1])
		job.Inputs = withOverlaps(picked, levels[level], levels[level+1])
	default:
		var f *formats.File
		f, memo = memo.advance(level, levels[level])
		job.Inputs = withOverlaps([]*formats.File{f}, nil, levels[level+1])
	}
	job.Memo = memo
	return []formats.Job{job}
}

func (l Leveled) pickInLevel0(levels map[int][]*formats.File, baseLevel int) (inputs []*formats.File, level int) {
	level0, base := levels[0], levels[baseLevel]
	if movable := movableFiles(level0, base); len(base) > 0 && len(movable) > 0 {
		return movable, baseLevel
	}
	// PickSizeBasedIntraL0Compaction.
	if l.IntraL0 && len(level0) >= max(l.L0Trigger, 2) && float64(totalBytes(base)) > 2*max(l.Multiplier, 10)*float64(totalBytes(level0)) {
		return level0, 0
	}
	first := leastOverlapping(level0, levels[1])
	secs := sections(level0)
	overlapping := secs[slices.IndexFunc(secs, func(s section) bool { return slices.Contains(s, first) })]
	return withOverlaps(overlapping, level0, base), baseLevel
}

// movableFiles lists the oldest files of level 0, for as long as they follow each other in key order
// and their range meets nothing in the base level (TryPickL0TrivialMove).
func movableFiles(level0, base []*formats.File) (movable []*formats.File) {
	for _, run := range slices.Backward(sortedRuns(level0)) {
		more := append(slices.Clip(movable), run.files...)
		if len(movable) > 0 && rangeOf(movable).overlaps(run.files[0]) || slices.ContainsFunc(base, rangeOf(more).overlaps) {
			break
		}
		movable = more
	}
	return movable
}

// withMovable adds neighbours to a file, first to its right and up to four files in all, for as long as
// their range meets nothing in the next level (TryExtendNonL0TrivialMove).
func withMovable(f *formats.File, own, next []*formats.File) []*formats.File {
	const mostFiles = 4
	own = byKey(own)
	movable := func(from, to int) bool {
		return 0 <= from && to <= len(own) && to-from <= mostFiles && !slices.ContainsFunc(next, rangeOf(own[from:to]).overlaps)
	}
	from := slices.Index(own, f)
	to := from + 1
	for movable(from, to+1) {
		to++
	}
	for movable(from-1, to) {
		from--
	}
	return own[from:to:to]
}

// leastOverlapping gives the file whose overlap in the next level is smallest for its own size, and of
// several the first by key (SortFileByOverlappingRatio).
func leastOverlapping(files, next []*formats.File) (least *formats.File) {
	best := math.Inf(1)
	next = byKey(next)
	for _, f := range byKey(files) {
		for len(next) > 0 && next[0].MaxKey < f.MinKey {
			next = next[1:]
		}
		var overlapBytes int64
		for i := 0; i < len(next) && next[i].MinKey <= f.MaxKey; i++ {
			overlapBytes += next[i].SizeBytes
		}
		if ratio := float64(overlapBytes) / float64(max(f.SizeBytes, 1)); ratio < best {
			least, best = f, ratio
		}
	}
	return least
}

// withOverlaps adds to some files all that their range meets in the next level. Their own level's
// other files in that wider range come too, if that adds nothing more from the next (SetupOtherInputs).
func withOverlaps(picked, own, next []*formats.File) []*formats.File {
	below := rangeOf(picked).filter(next)
	if len(below) == 0 {
		return picked
	}
	span := rangeOf(slices.Concat(picked, below))
	var wider []*formats.File
	for _, sec := range sections(own) {
		if slices.ContainsFunc(sec, span.overlaps) {
			wider = append(wider, sec...)
		}
	}
	if len(wider) > len(picked) && len(rangeOf(wider).filter(next)) == len(below) {
		picked = wider
	}
	return slices.Concat(picked, below)
}

// advance takes the first of a level's files that ends after its cursor, wrapping around.
func (c cursors) advance(level int, files []*formats.File) (*formats.File, cursors) {
	if cursor, ok := c[level]; ok {
		ahead := slices.DeleteFunc(slices.Clone(files), func(f *formats.File) bool { return f.MaxKey <= cursor })
		if len(ahead) > 0 {
			files = ahead
		}
	}
	f := slices.MinFunc(files, compareKeys)
	next := cursors{}
	maps.Copy(next, c)
	next[level] = f.MaxKey
	return f, next
}

// Run rewrites all the inputs, unless none is in the job's level and none overlaps another: then
// it moves them as they are, tombstones and all (RocksDB's Compaction::IsTrivialMove).
func (l Leveled) Run(plane formats.Plane, snap formats.Snapshot, job formats.Job) (formats.Edit, error) {
	t := task{plane: plane, out: formats.Output{Shard: job.Shard, Level: job.Level}}
	if job.Level > 0 {
		t.out.RollBytes = l.TargetFileBytes
	}
	secs := sections(job.Inputs)
	if len(secs) == len(job.Inputs) && deepestLevel(job.Inputs) < job.Level {
		for _, f := range job.Inputs {
			t.move(f)
		}
		return t.edit, nil
	}
	span := rangeOf(job.Inputs)
	t.out.KeepTombstones = slices.ContainsFunc(snap.Files(job.Shard), func(f *formats.File) bool {
		return f.Level > job.Level && span.overlaps(f)
	})
	if err := t.rewrite(secs); err != nil {
		return formats.Edit{}, err
	}
	return t.edit, nil
}

// Stalls reports whether level 0 has L0Stop files or more.
func (l Leveled) Stalls(snap formats.Snapshot, shard formats.Shard) bool {
	return len(byLevel(snap.Files(shard))[0]) >= l.L0Stop
}
