// Package locality says which live rows a change or a query picks. A [Locality] is a distribution
// over the ranks of the rows in some order. The generator of rows draws from it, the generator of
// counts spreads changes by it, and `fit` compares it with what a change file shows.
package locality

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/wabench/wabench/scenarios"
)

// Order ranks the live rows, from zero.
type Order uint8

// The orders.
const (
	OldestFirst Order = iota
	NewestFirst
	// HottestFirst is a seeded order that has nothing to do with keys or ages. A new row may take any place in it.
	HottestFirst
	// HottestOfLoadFirst is the same, but a new row never displaces one of the first load.
	HottestOfLoadFirst
)

// IsByPopularity reports whether the order has nothing to do with age.
func (o Order) IsByPopularity() bool { return o >= HottestFirst }

// Locality sends a share of the picks to a window of the first ranks and the rest anywhere, or
// follows a Zipf curve. The zero value is uniform.
type Locality struct {
	Order Order
	// Share is zero unless there is a window.
	Share  float64
	Window scenarios.Window
	// Zipf is zero unless it is a curve.
	Zipf Zipf

	windowed bool
}

// Of interprets a valid scenario's locality.
func Of(l scenarios.Locality) Locality {
	windowed := func(order Order) Locality {
		return Locality{Order: order, Share: l.Share, Window: l.Window, windowed: true}
	}
	switch l.Kind {
	case "uniform", "":
		return Locality{}
	case "zipf":
		return Locality{Order: HottestFirst, Zipf: Zipf(l.S)}
	case "recent":
		return windowed(NewestFirst)
	case "oldest":
		return windowed(OldestFirst)
	case "hot":
		// A share of the rows has to take in new ones as the table grows. A count does not.
		if l.Window.Rows > 0 {
			return windowed(HottestOfLoadFirst)
		}
		return windowed(HottestFirst)
	}
	panic(fmt.Sprintf("locality: unknown kind %q", l.Kind))
}

// HasWindow is false for a uniform locality and for a curve.
func (l Locality) HasWindow() bool { return l.windowed }

// Aged counts the live rows that were inserted within an age of the newest or the oldest end.
type Aged func(end Order, age time.Duration) float64

// WindowRows is the size of the window, which is at least one row. aged is called only for a window of an age.
func (l Locality) WindowRows(live float64, aged Aged) float64 {
	switch w := l.Window; {
	case w.Rows > 0:
		return min(float64(w.Rows), live)
	case w.Age > 0:
		return max(aged(l.Order, w.Age), 1)
	}
	return max(l.Window.Share*live, 1)
}

// Draw picks one of so many live rows, of which there must be one, by its rank in the order that it returns.
func (l Locality) Draw(rng *rand.Rand, live int, aged Aged) (Order, int) {
	switch {
	case l.Zipf > 0:
		return l.Order, l.Zipf.Draw(rng, live)
	case l.windowed && rng.Float64() < l.Share:
		return l.Order, rng.IntN(int(math.Round(l.WindowRows(float64(live), aged))))
	}
	return OldestFirst, rng.IntN(live)
}

// Within is the distribution function: the share of the picks that fall on so many first ranks.
// windowRows counts only for a locality with a window.
func (l Locality) Within(ranks, windowRows, live float64) float64 {
	switch anywhere := min(ranks/live, 1); {
	case l.Zipf > 0:
		return l.Zipf.Weight(ranks) / l.Zipf.Weight(live)
	case l.windowed:
		return l.Share*min(ranks/windowRows, 1) + (1-l.Share)*anywhere
	default:
		return anywhere
	}
}

// Band is some neighbouring ranks, each of which has the same chance at a pick.
type Band struct{ Rows, Chance float64 }

// Bands gives the distribution in steps, from the first rank on. Those of a curve are each 30% longer than all before.
func (l Locality) Bands(windowRows, live float64) (bands []Band) {
	for from := 0.0; from < live; {
		to := live
		if l.Zipf > 0 {
			to = min(max(math.Ceil(1.3*from), 1), live)
		} else if l.windowed && from == 0 {
			to = min(windowRows, live)
		}
		share := l.Within(to, windowRows, live) - l.Within(from, windowRows, live)
		bands = append(bands, Band{Rows: to - from, Chance: share / (to - from)})
		from = to
	}
	return bands
}
