package cohorts

import (
	"slices"
	"sort"
	"sync"
)

// grid is the edges of some cells.
type grid struct{ ages, tiers []float64 }

// draft is a profile in the making. It has all the edges of some others, so that each of its cells
// lies within one of theirs. Its memory is used again.
type draft struct {
	grid
	cells []Cell
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

// draftOf returns empty cells, or nil if no layer lies within the ages.
func draftOf(layers []Layer, within Ages) *draft {
	d := drafts.Get().(*draft)
	ages, sorted := d.ages[:0], true
	d.tiers = nil
	for _, l := range layers {
		if l.Profile == nil {
			continue
		}
		for _, age := range l.ages {
			if age < within.From {
				age = within.From
			} else if age > within.To {
				age = within.To
			}
			// Most edges of a wide layer fall on the ends.
			if last := len(ages) - 1; last < 0 || ages[last] != age {
				ages, sorted = append(ages, age), sorted && (last < 0 || ages[last] < age)
			}
		}
		d.tiers = union(d.tiers, l.tiers)
	}
	if !sorted {
		slices.Sort(ages)
		ages = slices.Compact(ages)
	}
	if d.ages = ages; len(ages) < 2 {
		drafts.Put(d)
		return nil
	}
	n := (len(ages) - 1) * (len(d.tiers) - 1)
	d.cells = slices.Grow(d.cells[:0], n)[:n]
	clear(d.cells)
	return d
}

// profile uses the draft up.
func (d *draft) profile() *Profile {
	p := newProfile(d.ages, d.tiers, d.cells, maxBands)
	drafts.Put(d)
	return p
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

// project gives a layer's share of each cell of the grid that it reaches.
func (g grid) project(l Layer, each func(i int, c Cell)) {
	if l.Profile == nil {
		return
	}
	var room tierRoom
	n, pieces := len(g.tiers)-1, room.piecesOf(l.tiers, g.tiers)
	for ages := overlaps(l.ages, g.ages); ages.next(); {
		band := l.band(ages.i)
		for _, tiers := range pieces {
			c, share := band[tiers.i], l.Weight*ages.share*tiers.share
			each(ages.j*n+int(tiers.j), Cell{c.Rows * share, c.Tombstones * share, atMostOne(c.Cover * l.Reach)})
		}
	}
}

// tierPiece is a share of tier i of one grid that lies in tier j of another. They are the same in every band.
type tierPiece struct {
	i, j  int32
	share float64
}

// tierRoom is memory for the pieces of most grids.
type tierRoom [4]tierPiece

func (room *tierRoom) piecesOf(a, b []float64) []tierPiece {
	pieces := room[:0]
	if len(a) == 2 && len(b) == 2 && a[0] == b[0] && a[1] == b[1] {
		return append(pieces, tierPiece{share: 1})
	}
	if len(a)+len(b) > len(room)+2 {
		pieces = make([]tierPiece, 0, len(a)+len(b))
	}
	for tiers := overlaps(a, b); tiers.next(); {
		pieces = append(pieces, tierPiece{int32(tiers.i), int32(tiers.j), tiers.share})
	}
	return pieces
}

// atMostOne is several times as quick as min, which has to look out for NaN and the sign of zero.
func atMostOne(share float64) float64 {
	if share > 1 {
		return 1
	}
	return share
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
	if len(edges) < 3 || point < edges[1] {
		return 0
	}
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
