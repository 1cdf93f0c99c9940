// Package cohorts is a workload as counts. Keys that are equally likely to change form a cohort,
// and a batch, a file or the whole table is the number of keys that it holds of each.
//
// Cohorts are cut along two axes. A key's age is its row's number in insert order, and its tier is
// its place in the order by popularity, from zero up. Neither ever changes, so a set of keys that
// was counted long ago can be laid over today's. Partitions by tenant, buckets and random keys have
// nothing to do with either axis, and take an even share of every cohort.
package cohorts

import (
	"math"
	"slices"
)

// Cell is one cohort's part of a profile. Counts are expectations, and need not be whole.
type Cell struct {
	Rows, Tombstones float64
	// Cover is the share of the cohort's older rows that these replace or delete.
	Cover float64
}

func (c Cell) keys() float64 { return c.Rows + c.Tombstones }

// Profile is a set of keys, spread evenly within each cell of a grid of its own. It never changes
// once it is made. Nil is the empty set.
type Profile struct {
	// ages and tiers are the edges of the grid. cells holds all tiers of one band of age after another.
	ages, tiers []float64
	cells       []Cell

	rows, tombstones float64
	// from and to repeat the ends of ages, which are all that most commits ask of most files.
	from, to float64
}

// A profile keeps this many bands and tiers, whatever the size of the table. That gives a moving
// window a dozen steps, and a Zipf curve one tier for each doubling of rank.
const maxBands, maxTiers = 16, 32

// newProfile joins the cells that differ least until the grid is small. It overwrites ages and cells
// on the way, and keeps neither.
func newProfile(ages, tiers []float64, cells []Cell, bands int) *Profile {
	p := Profile{ages: ages, tiers: tiers, cells: cells}
	p.coarsen(bands, maxTiers)
	return p.clone().totalled()
}

// Within returns the keys of some ages.
func (p *Profile) Within(ages Ages) *Profile {
	if p == nil || ages.To <= p.from || p.to <= ages.From || ages.To <= ages.From {
		return nil
	}
	first, last, n := intervalOf(p.ages, ages.From), p.bands()-1, len(p.tiers)-1
	for p.ages[last] >= ages.To {
		last--
	}
	part := (&Profile{ages: p.ages[first : last+2], tiers: p.tiers, cells: p.cells[first*n : (last+1)*n]}).clone()
	if ages.From > p.from {
		part.moveEdge(0, 0, ages.From)
	}
	if ages.To < p.to {
		part.moveEdge(last-first, last-first+1, ages.To)
	}
	return part.totalled()
}

// moveEdge narrows a band of a profile in the making, which loses the keys that lay beyond.
func (p *Profile) moveEdge(band, edge int, age float64) {
	width := p.ages[band+1] - p.ages[band]
	p.ages[edge] = age
	share, cells := (p.ages[band+1]-p.ages[band])/width, p.band(band)
	for i := range cells {
		cells[i].Rows, cells[i].Tombstones = cells[i].Rows*share, cells[i].Tombstones*share
	}
}

// totalled finishes a profile that has its grid and cells.
func (p *Profile) totalled() *Profile {
	for _, c := range p.cells {
		p.rows, p.tombstones = p.rows+c.Rows, p.tombstones+c.Tombstones
	}
	p.from, p.to = p.ages[0], p.ages[len(p.ages)-1]
	return p
}

// clone copies the grid and the cells. With a few cells, as most files have, it is all one piece of memory.
func (p *Profile) clone() *Profile {
	const few = 3
	var (
		c     *Profile
		ages  []float64
		cells []Cell
	)
	switch n := len(p.cells); {
	case n == 1:
		block := new(struct {
			Profile
			ages  [2]float64
			cells [1]Cell
		})
		c, ages, cells = &block.Profile, block.ages[:0], block.cells[:0]
	case n <= few:
		block := new(struct {
			Profile
			ages  [few + 1]float64
			cells [few]Cell
		})
		c, ages, cells = &block.Profile, block.ages[:0], block.cells[:0]
	default:
		c = new(Profile)
	}
	c.ages, c.tiers, c.cells = append(ages, p.ages...), p.tiers, append(cells, p.cells...)
	return c
}

// Rows counts the keys that are not tombstones.
func (p *Profile) Rows() float64 {
	if p == nil {
		return 0
	}
	return p.rows
}

// Keys counts rows and tombstones.
func (p *Profile) Keys() float64 {
	if p == nil {
		return 0
	}
	return p.rows + p.tombstones
}

// Ages returns the two ends of the grid.
func (p *Profile) Ages() (from, to float64) { return p.from, p.to }

func (p *Profile) bands() int { return len(p.ages) - 1 }

func (p *Profile) band(i int) []Cell {
	n := len(p.tiers) - 1
	return p.cells[i*n : (i+1)*n]
}

func (p *Profile) bandTotal(i int) (total Cell) {
	for _, c := range p.band(i) {
		total.Rows, total.Tombstones = total.Rows+c.Rows, total.Tombstones+c.Tombstones
	}
	return total
}

// AgeAt returns the age below which there are this many keys.
func (p *Profile) AgeAt(keys float64) float64 {
	return edgeAt(p.ages, func(i int) float64 { return p.bandTotal(i).keys() }, keys)
}

// edgeAt finds where on an axis the counts between its edges have added up to a rank.
func edgeAt(edges []float64, count func(i int) float64, rank float64) float64 {
	end := edges[0]
	for i := range len(edges) - 1 {
		n := count(i)
		if n <= 0 {
			continue
		}
		if rank < n {
			return edges[i] + (edges[i+1]-edges[i])*max(rank, 0)/n
		}
		rank, end = rank-n, edges[i+1]
	}
	return end
}

// Held returns the ages between which the keys lie, apart from up to this many at either end.
func (p *Profile) Held(slack float64) (from, to float64) {
	first, last := 0, p.bands()-1
	for left := slack; first < last; first++ {
		if left -= p.bandTotal(first).keys(); left < 0 {
			break
		}
	}
	for left := slack; first < last; last-- {
		if left -= p.bandTotal(last).keys(); left < 0 {
			break
		}
	}
	return p.ages[first], p.ages[last+1]
}

// GapBits is the mean logarithm of the distance in age between neighbouring keys.
func (p *Profile) GapBits() (bits float64) {
	for i := range p.bands() {
		if keys := p.bandTotal(i).keys(); keys > 0 {
			bits += keys * math.Log2((p.ages[i+1]-p.ages[i])/keys)
		}
	}
	return bits / p.Keys()
}

// WithoutTombstones is what is left at the bottom of a tree, where nothing older is covered.
func (p *Profile) WithoutTombstones() *Profile {
	if p == nil || p.tombstones == 0 {
		return p
	}
	cells := make([]Cell, len(p.cells))
	for i, c := range p.cells {
		cells[i] = Cell{Rows: c.Rows, Cover: 1}
	}
	return newProfile(slices.Clone(p.ages), p.tiers, cells, maxBands)
}
