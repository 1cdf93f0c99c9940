package workloads

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/wabench/wabench/internal/workload/locality"
)

// pick draws a live row at a time. There must be one. A locality draws a rank among the live rows,
// so none slows down or drifts as rows are deleted.
func (h *history) pick(rng *rand.Rand, l locality.Locality, nowMicros int64) int {
	order, rank := l.Draw(rng, h.live.count, func(end locality.Order, age time.Duration) float64 {
		if end == locality.OldestFirst {
			return float64(h.liveBefore(h.insertedMicros(h.live.at(0)) + age.Microseconds()))
		}
		return float64(h.live.count - h.liveBefore(nowMicros-age.Microseconds()))
	})
	switch order {
	case locality.OldestFirst:
		return h.live.at(rank)
	case locality.NewestFirst:
		return h.live.at(h.live.count - 1 - rank)
	}
	return h.byPopularity(order == locality.HottestFirst).at(rank)
}

// shareOf rounds a share of n to a count from 1 to n.
func shareOf(share float64, n int) int { return min(max(int(math.Round(share*float64(n))), 1), n) }
