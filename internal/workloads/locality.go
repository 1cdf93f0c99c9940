package workloads

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/wabench/wabench/internal/zipf"
	"github.com/wabench/wabench/scenarios"
)

// pick draws a live row by a locality at a time. There must be one. Every locality draws a rank
// among the live rows, so none slows down or drifts as rows are deleted.
func (h *history) pick(rng *rand.Rand, l *scenarios.Locality, nowMicros int64) int {
	live := h.live.count
	switch l.Kind {
	case "uniform", "":
	case "zipf":
		return h.byPopularity(true).at(zipf.Exponent(l.S).Draw(rng, live))
	case "recent":
		if rng.Float64() < l.Share {
			return h.live.at(live - 1 - rng.IntN(h.windowRows(l, nowMicros)))
		}
	case "oldest":
		if rng.Float64() < l.Share {
			return h.live.at(rng.IntN(h.windowRows(l, nowMicros)))
		}
	case "hot":
		if rng.Float64() < l.Share {
			// A share of the rows has to take in new ones as the table grows. A count does not.
			return h.byPopularity(l.Window.Rows == 0).at(rng.IntN(h.windowRows(l, nowMicros)))
		}
	default:
		panic(fmt.Sprintf("workloads: unknown locality %q", l.Kind))
	}
	return h.live.at(rng.IntN(live))
}

// windowRows counts the live rows in a locality's window, which is at least one.
func (h *history) windowRows(l *scenarios.Locality, nowMicros int64) int {
	live, w := h.live.count, l.Window
	var n int
	switch {
	case w.Rows > 0:
		n = int(min(w.Rows, int64(live)))
	case w.Age > 0 && l.Kind == "oldest":
		n = h.liveBefore(h.insertedMicros(h.live.at(0)) + w.Age.Microseconds())
	case w.Age > 0:
		n = live - h.liveBefore(nowMicros-w.Age.Microseconds())
	default:
		n = shareOf(w.Share, live)
	}
	return max(n, 1)
}

// shareOf rounds a share of n to a count from 1 to n.
func shareOf(share float64, n int) int { return min(max(int(math.Round(share*float64(n))), 1), n) }
