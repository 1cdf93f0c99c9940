package changefile

import (
	"math"
	"math/rand/v2"
	"slices"
)

// timeSample is a reservoir of a file's times, which finds the few that lie far from the rest.
type timeSample struct {
	micros []int64
	seen   int64
	rng    *rand.Rand
}

const sampledTimes = 100_000

func (s *timeSample) add(micros int64) {
	s.seen++
	if len(s.micros) < sampledTimes {
		s.micros = append(s.micros, micros)
		return
	}
	if s.rng == nil {
		s.rng = rand.New(rand.NewPCG(1, 1))
	}
	if i := s.rng.Int64N(s.seen); i < sampledTimes {
		s.micros[i] = micros
	}
}

// timeBounds are the first and last of the sampled times that are no strays. A time beyond them is a
// stray if it is more than gap away, or for one that may well be old, more than pause before the first.
type timeBounds struct {
	first, last int64
	gap, pause  float64
}

func (b timeBounds) excludes(micros int64, mayBeOld bool) bool {
	before, after := float64(b.first)-float64(micros), float64(micros)-float64(b.last)
	return max(before, after) > b.gap || mayBeOld && before > b.pause
}

const yearMicros = 365 * daySeconds * 1e6

// bounds leaves out two kinds of stray. Placeholders such as 0 or the year 9999 may be many, and are
// told by a gap of over a year. Others must be few, and lie beyond a gap that would add a tenth to the
// span, and that chance does not explain.
func (s *timeSample) bounds() timeBounds {
	times := s.micros
	if len(times) == 0 {
		return timeBounds{gap: math.Inf(1), pause: math.Inf(1)}
	}
	slices.Sort(times)
	farGap := func(span float64, _ int) float64 { return max(100*span, yearMicros) }
	times, gap := growCore(times, len(times)/3, farGap)

	pause := func(span float64, distinct int) float64 { return 20 * span / float64(distinct-1) }
	nearGap := func(span float64, distinct int) float64 {
		if distinct == 1 {
			return math.Inf(1) // one large commit says nothing of the pace
		}
		return max(span/10, pause(span, distinct))
	}
	few := min(s.seen/20, max(100, s.seen/1000)) * int64(len(s.micros)) / s.seen
	times, near := growCore(times, min(int(few), len(times)/3), nearGap)

	b := timeBounds{first: times[0], last: times[len(times)-1], gap: min(gap, near)}
	b.pause = min(b.gap, pause(float64(b.last-b.first)+1e6, len(slices.Compact(times))+1))
	return b
}

// growCore starts without some of the sorted times at either end, and takes those back, the nearest
// first, until the next is beyond the widest gap that the core allows. It returns the core and that gap.
func growCore(times []int64, outside int, widest func(span float64, distinct int) float64) ([]int64, float64) {
	from, to := outside, len(times)-outside
	distinct := len(slices.Compact(slices.Clone(times[from:to])))
	for {
		below, above := math.Inf(1), math.Inf(1)
		if from > 0 {
			below = float64(times[from] - times[from-1])
		}
		if to < len(times) {
			above = float64(times[to] - times[to-1])
		}
		gap, limit := min(below, above), widest(float64(times[to-1]-times[from]), distinct)
		if gap > limit || math.IsInf(gap, 1) {
			return times[from:to], limit
		}
		if gap > 0 {
			distinct++
		}
		if below <= above {
			from--
		} else {
			to++
		}
	}
}
