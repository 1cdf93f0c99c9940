package lsm

import (
	"maps"
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
)

// levelTargets is the shape that a leveled tree aims for.
type levelTargets struct {
	// baseLevel is where level 0 goes. The levels between the two are empty.
	baseLevel int
	// The base level would hold baseBytes and each further one a multiple, but none less than leastBytes.
	baseBytes, multiplier, leastBytes float64
	// The levels down to drained are left over from a larger tree, and are to be emptied.
	drained int
}

func (t levelTargets) capacityBytes(level int) float64 {
	return max(t.baseBytes*math.Pow(t.multiplier, float64(level-t.baseLevel)), t.leastBytes)
}

// targets follows VersionStorageInfo::CalculateBaseBytes.
func (l Leveled) targets(levels map[int][]*formats.File) levelTargets {
	mostBytes, multiplier := float64(l.BaseLevelBytes), max(l.Multiplier, 1)
	t := levelTargets{baseLevel: 1, baseBytes: mostBytes, multiplier: multiplier}
	if !l.DynamicLevels {
		return t
	}
	t.baseLevel, t.baseBytes, t.leastBytes = l.lastLevel(), 0, mostBytes
	for level, files := range levels {
		if level > 0 {
			t.baseLevel, t.baseBytes = min(t.baseLevel, level), max(t.baseBytes, float64(totalBytes(files)))
		}
	}
	for level := l.lastLevel() - 1; level >= t.baseLevel; level-- {
		if t.baseBytes /= multiplier; t.drained == 0 && t.baseBytes <= mostBytes/multiplier {
			t.drained = level
		}
	}
	for t.baseLevel > 1 && t.baseBytes > mostBytes {
		t.baseLevel, t.baseBytes = t.baseLevel-1, t.baseBytes/multiplier
	}
	t.baseBytes = min(max(t.baseBytes, mostBytes/multiplier), mostBytes)
	return t
}

// fullest finds the level with the highest score, the shallower on a tie. A score of 1 is full
// (VersionStorageInfo::ComputeCompactionScore).
func (l Leveled) fullest(levels map[int][]*formats.File, t levelTargets) (fullest int, full bool) {
	// With dynamic levels, a full one counts ten times, but less by the bytes that are on their way to it.
	const scale = 10
	var best, comingBytes float64
	for _, level := range slices.Sorted(maps.Keys(levels)) {
		if level >= l.lastLevel() {
			break
		}
		sizeBytes, capacityBytes := float64(totalBytes(levels[level])), t.capacityBytes(level)
		score, leavingBytes := sizeBytes/capacityBytes, max(sizeBytes-capacityBytes, 0)
		if level > 0 && l.DynamicLevels && score >= 1 {
			score = scale * sizeBytes / (capacityBytes + comingBytes)
		}
		switch {
		case level == 0:
			score, leavingBytes = l.level0Score(levels, t), sizeBytes
			if l.DynamicLevels && score > 1 {
				score *= scale
			}
		case level <= t.drained:
			score, leavingBytes = max(score, scale*(1.001+0.001*float64(t.drained-level))), sizeBytes
		}
		if comingBytes += leavingBytes; score > best {
			fullest, best = level, score
		}
	}
	return fullest, best >= 1
}

// level0Score goes by files, since each costs every read, and by bytes where those are many.
func (l Leveled) level0Score(levels map[int][]*formats.File, t levelTargets) float64 {
	score, sizeBytes := float64(len(levels[0]))/float64(l.L0Trigger), float64(totalBytes(levels[0]))
	switch baseBytes := t.capacityBytes(t.baseLevel); {
	case !l.DynamicLevels:
		return max(score, sizeBytes/baseBytes)
	case sizeBytes >= float64(l.BaseLevelBytes):
		return max(score, 1.01, sizeBytes/max(float64(totalBytes(levels[t.baseLevel])), baseBytes))
	}
	return score
}
