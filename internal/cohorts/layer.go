package cohorts

import (
	"math"
	"slices"
	"sort"
)

// Layer is a profile that takes part in a sum or a stack. Its counts are multiplied by Weight,
// and its covers by Reach.
type Layer struct {
	*Profile
	Weight, Reach float64
}

// Ages is an interval on the axis of age.
type Ages struct{ From, To float64 }

// AllAges leaves nothing out.
var AllAges = Ages{math.Inf(-1), math.Inf(1)}

// Sum joins sets of keys that have none in common, as far as they lie within some ages.
func Sum(layers []Layer, within Ages) *Profile {
	g, ok := gridOf(layers, within)
	if !ok {
		return nil
	}
	cells := g.newCells()
	for _, l := range layers {
		g.project(l, func(i int, c Cell) {
			sum := &cells[i]
			*sum = Cell{sum.Rows + c.Rows, sum.Tombstones + c.Tombstones, min(sum.Cover+c.Cover, 1)}
		})
	}
	return newProfile(g.ages, g.tiers, cells, maxBands)
}

// Stack merges the changes of consecutive stretches of time, newest first, as far as they lie
// within some ages. It also says how many keys of each are left.
//
// Which keys of a cohort change is independent from one stretch to the next, so a layer hides its
// cover's share of the rows below. A tombstone is never hidden, because no key is used twice.
func Stack(layers []Layer, within Ages) (merged *Profile, left []float64) {
	left = make([]float64, len(layers))
	g, ok := gridOf(layers, within)
	if !ok {
		return nil, left
	}
	cells := g.newCells()
	for n, l := range layers {
		g.project(l, func(i int, c Cell) {
			above := &cells[i]
			shown := c.Rows * (1 - above.Cover)
			*above = Cell{above.Rows + shown, above.Tombstones + c.Tombstones, above.Cover + c.Cover*(1-above.Cover)}
			left[n] += shown + c.Tombstones
		})
	}
	return newProfile(g.ages, g.tiers, cells, maxBands), left
}

// grid has all the edges of some profiles, so that each of its cells lies within one of theirs.
type grid struct{ ages, tiers []float64 }

func gridOf(layers []Layer, within Ages) (g grid, ok bool) {
	var room [8 * maxBands]float64
	ages := room[:0]
	for _, l := range layers {
		if l.Profile == nil {
			continue
		}
		for _, age := range l.ages {
			// Most edges of a wide layer fall on the ends.
			if age = min(max(age, within.From), within.To); len(ages) == 0 || ages[len(ages)-1] != age {
				ages = append(ages, age)
			}
		}
		g.tiers = union(g.tiers, l.tiers)
	}
	slices.Sort(ages)
	ages = slices.Compact(ages)
	g.ages = make([]float64, len(ages))
	copy(g.ages, ages)
	return g, len(g.ages) > 1
}

// union may return one of its arguments, and changes neither.
func union(a, b []float64) []float64 {
	if a == nil || slices.Equal(a, b) {
		return b
	}
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func (g grid) newCells() []Cell { return make([]Cell, (len(g.ages)-1)*(len(g.tiers)-1)) }

// project gives a layer's share of each cell of the grid that it reaches.
func (g grid) project(l Layer, each func(i int, c Cell)) {
	if l.Profile == nil {
		return
	}
	n := len(g.tiers) - 1
	for ages := overlaps(l.ages, g.ages); ages.next(); {
		band := l.band(ages.i)
		if n == 1 {
			c, share := band[0], l.Weight*ages.share
			each(ages.j, Cell{c.Rows * share, c.Tombstones * share, min(c.Cover*l.Reach, 1)})
			continue
		}
		for tiers := overlaps(l.tiers, g.tiers); tiers.next(); {
			c, share := band[tiers.i], l.Weight*ages.share*tiers.share
			each(ages.j*n+tiers.j, Cell{c.Rows * share, c.Tombstones * share, min(c.Cover*l.Reach, 1)})
		}
	}
}

// overlap walks over the pieces that two cuts of one axis have in common.
type overlap struct {
	a, b []float64
	// The piece is this share of interval i of a, and lies in interval j of b.
	i, j  int
	share float64
	// nextI and nextJ are where the walk goes on.
	nextI, nextJ int
}

func overlaps(a, b []float64) overlap {
	return overlap{a: a, b: b, nextI: intervalOf(a, b[0]), nextJ: intervalOf(b, a[0])}
}

// intervalOf finds the interval between two edges that holds a point, or else the nearer end's.
func intervalOf(edges []float64, point float64) int {
	return sort.Search(len(edges)-2, func(i int) bool { return edges[i+1] > point })
}

func (o *overlap) next() bool {
	for o.nextI+1 < len(o.a) && o.nextJ+1 < len(o.b) {
		o.i, o.j = o.nextI, o.nextJ
		from, to := o.a[o.i], o.a[o.i+1]
		width := to - from
		if end := o.b[o.j+1]; end < to {
			to = end
			o.nextJ++
		} else {
			o.nextI++
		}
		if start := o.b[o.j]; start > from {
			from = start
		}
		if to > from {
			o.share = (to - from) / width
			return true
		}
	}
	return false
}
