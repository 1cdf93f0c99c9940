package cohorts

import (
	"math"
	"slices"

	"github.com/wabench/wabench/internal/workload/locality"
)

// census is the table while a batch is applied to it.
type census struct {
	grid
	cells []tally
}

// tally counts one cohort's rows by what the batch has done to them so far.
type tally struct {
	untouched, written, deleted float64
	// repeats counts the changes to keys that the batch had changed before.
	repeats float64
}

func (t tally) live() float64 { return t.untouched + t.written }

func (t tally) times(f float64) tally {
	return tally{t.untouched * f, t.written * f, t.deleted * f, t.repeats * f}
}

// The table has more bands than a file, since every file's are cut from them.
const tableBands = 3 * maxBands

func (c *census) tierCount() int { return len(c.tiers) - 1 }

func (c *census) bandLive(band int) (rows float64) {
	for _, t := range c.cells[band*c.tierCount() : (band+1)*c.tierCount()] {
		rows += t.live()
	}
	return rows
}

func (c *census) tierLive(tier int) (rows float64) {
	for i := tier; i < len(c.cells); i += c.tierCount() {
		rows += c.cells[i].live()
	}
	return rows
}

// ageAt is where the oldest live rows add up to a rank, and tierAt the same for the hottest.
func (c *census) ageAt(rank float64) float64  { return edgeAt(c.ages, c.bandLive, rank) }
func (c *census) tierAt(rank float64) float64 { return edgeAt(c.tiers, c.tierLive, rank) }

// cut says which interval a new edge would part, and what share of it lies below.
func cut(edges []float64, at float64) (i int, share float64, ok bool) {
	i, found := slices.BinarySearch(edges, at)
	if found || i == 0 || i == len(edges) {
		return 0, 0, false
	}
	return i - 1, (at - edges[i-1]) / (edges[i] - edges[i-1]), true
}

func (c *census) cutAge(at float64) {
	band, share, ok := cut(c.ages, at)
	if !ok {
		return
	}
	n := c.tierCount()
	c.ages = slices.Insert(c.ages, band+1, at)
	c.cells = slices.Insert(c.cells, band*n, slices.Clone(c.cells[band*n:(band+1)*n])...)
	for i := band * n; i < (band+1)*n; i++ {
		c.cells[i], c.cells[i+n] = c.cells[i].times(share), c.cells[i].times(1-share)
	}
}

func (c *census) cutTier(at float64) {
	tier, share, ok := cut(c.tiers, at)
	if !ok {
		return
	}
	cells := make([]tally, 0, len(c.cells)+len(c.ages))
	for i, t := range c.cells {
		if i%c.tierCount() == tier {
			cells = append(cells, t.times(share), t.times(1-share))
		} else {
			cells = append(cells, t)
		}
	}
	c.tiers, c.cells = slices.Insert(slices.Clone(c.tiers), tier+1, at), cells
}

// insert opens a band of new rows, spread evenly over the tiers from one place to the last.
func (c *census) insert(rows, fromTier float64) {
	if rows == 0 {
		return
	}
	c.cutTier(fromTier)
	c.ages = append(c.ages, c.ages[len(c.ages)-1]+rows)
	span := c.tiers[len(c.tiers)-1] - fromTier
	for i, from := range c.tiers[:c.tierCount()] {
		var t tally
		if from >= fromTier {
			t.written = rows * (c.tiers[i+1] - from) / span
		}
		c.cells = append(c.cells, t)
	}
}

// update spreads changes over the cells by their chances, and at random within each.
func (c *census) update(changes float64, chances []float64) {
	for i := range c.cells {
		t := &c.cells[i]
		if chances[i] <= 0 || t.live() <= 0 {
			continue
		}
		first := t.untouched * -math.Expm1(changes*math.Log1p(-min(chances[i]/t.live(), 1-roundingError)))
		first = min(first, changes*chances[i])
		t.untouched, t.written, t.repeats = t.untouched-first, t.written+first, t.repeats+changes*chances[i]-first
	}
}

// delete spreads deletes in the same way, but takes a row only once. Those that find a strip empty
// go on to the next, as a window moves on when its rows are gone.
func (c *census) delete(changes float64, chances []float64, along locality.Order) {
	strips, length := len(c.ages)-1, c.tierCount()
	cell := func(strip, i int) int { return strip*length + i }
	switch along {
	case locality.NewestFirst:
		cell = func(strip, i int) int { return (strips-1-strip)*length + i }
	case locality.HottestFirst, locality.HottestOfLoadFirst:
		strips, length = length, strips
		cell = func(strip, i int) int { return i*strips + strip }
	}
	var owed float64
	for visit := 0; visit < strips || visit < 2*strips && owed > 0; visit++ {
		var live float64
		for i := range length {
			at := cell(visit%strips, i)
			if live += c.cells[at].live(); visit < strips {
				owed += changes * chances[at]
			}
		}
		if live <= 0 {
			continue
		}
		share := min(owed/live, 1)
		owed = max(owed-live, 0)
		for i := range length {
			t := &c.cells[cell(visit%strips, i)]
			*t = tally{t.untouched * (1 - share), t.written * (1 - share), t.deleted + t.live()*share, t.repeats + t.written*share}
		}
	}
}

// profile turns the bands from one index up to another into a profile.
func (c *census) profile(from, to, bands int, of func(tally) Cell) *Profile {
	if from == to {
		return nil
	}
	cells := make([]Cell, (to-from)*c.tierCount())
	for i := range cells {
		cells[i] = of(c.cells[from*c.tierCount()+i])
	}
	return newProfile(slices.Clone(c.ages[from:to+1]), c.tiers, cells, bands)
}

// settle forgets what the batch did to which row, and the edges that it no longer needs.
func (c *census) settle() {
	p := c.profile(0, len(c.ages)-1, tableBands, func(t tally) Cell { return Cell{Rows: t.live()} })
	if p == nil {
		return
	}
	c.grid, c.cells = grid{p.ages, p.tiers}, c.cells[:len(p.cells)]
	for i, cell := range p.cells {
		c.cells[i] = tally{untouched: cell.Rows}
	}
}
