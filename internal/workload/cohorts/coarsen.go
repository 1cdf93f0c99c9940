package cohorts

import (
	"math"
	"slices"
)

// coarsen joins neighbouring bands, and then tiers, that are alike, and after them those that
// differ least until no more than the given numbers are left.
func (p *Profile) coarsen(bands, tiers int) {
	p.ages, p.cells = joinStrips(p.ages, p.cells, bands)
	if len(p.tiers) > 2 {
		edges, cells := joinStrips(slices.Clone(p.tiers), transposed(p.cells, p.bands()), tiers)
		if len(edges) < len(p.tiers) {
			p.tiers, p.cells = edges, transposed(cells, len(edges)-1)
		}
	}
}

func transposed(cells []Cell, strips int) []Cell {
	out, n := make([]Cell, len(cells)), len(cells)/strips
	for strip := range strips {
		for i, c := range cells[strip*n : (strip+1)*n] {
			out[i*strips+strip] = c
		}
	}
	return out
}

// joinStrips coarsens one axis in place. The cells between two of its edges are a strip.
func joinStrips(edges []float64, cells []Cell, limit int) ([]float64, []Cell) {
	if len(edges) <= 2 {
		return edges, cells
	}
	n := len(cells) / (len(edges) - 1)
	pair := func(i int) (a, b []Cell, shareOfA float64) {
		return cells[i*n : (i+1)*n], cells[(i+1)*n : (i+2)*n], (edges[i+1] - edges[i]) / (edges[i+2] - edges[i])
	}
	join := func(i int) {
		a, b, share := pair(i)
		for i, c := range b {
			a[i] = Cell{a[i].Rows + c.Rows, a[i].Tombstones + c.Tombstones, a[i].Cover*share + c.Cover*(1-share)}
		}
	}
	// Of hundreds of files' strips most are alike, and one pass joins those. It leaves losses[i] between strips i and i+1.
	losses := make([]float64, 0, 2*maxBands)
	for next := 1; next < len(edges)-1; next++ {
		last := len(losses)
		edges[last+2] = edges[next+1]
		copy(cells[(last+1)*n:], cells[next*n:(next+1)*n])
		loss := misplaced(pair(last))
		for loss == 0 {
			join(last)
			if edges[last+1] = edges[last+2]; last == 0 {
				break
			}
			last--
			losses, loss = losses[:last], misplaced(pair(last))
		}
		if loss != 0 {
			losses = append(losses, loss)
		}
	}
	edges, cells = edges[:len(losses)+2], cells[:(len(losses)+1)*n]
	for len(losses) > 0 {
		least := 0
		for i, loss := range losses {
			if loss < losses[least] {
				least = i
			}
		}
		if len(edges)-1 <= limit && losses[least] > 0 {
			break
		}
		join(least)
		cells = slices.Delete(cells, (least+1)*n, (least+2)*n)
		edges, losses = slices.Delete(edges, least+1, least+2), slices.Delete(losses, least, least+1)
		for i := max(least-1, 0); i <= least && i < len(losses); i++ {
			losses[i] = misplaced(pair(i))
		}
	}
	return edges, cells
}

// misplaced counts the keys that joining two strips would move from one to the other. It is zero
// only if they are alike. No real difference may pass for none, however small: a slow workload
// adds to it with every commit.
func misplaced(a, b []Cell, shareOfA float64) (keys float64) {
	for i := range a {
		keys += apart(a[i].Rows*(1-shareOfA), b[i].Rows*shareOfA) + apart(a[i].Tombstones*(1-shareOfA), b[i].Tombstones*shareOfA)
		if apart(a[i].Cover, b[i].Cover) > 0 {
			keys += roundingError
		}
	}
	return keys
}

const roundingError = 1e-9

// apart is the distance between two figures that are not negative, or zero if rounding explains it.
func apart(a, b float64) float64 {
	if d := math.Abs(a - b); d > roundingError*(a+b) {
		return d
	}
	return 0
}
