package workloads

import "math/bits"

// popularity ranks the live rows in a seeded order that has nothing to do with their keys or ages.
// Inserts and deletes never change the order of the other rows, so hot rows stay hot.
//
// It stores one bit a row. Rows come in generations: the load is generation 0, and each later one
// doubles the number of rows. A row's place is its shuffled offset within its generation, combined
// with the generation in one of two ways.
type popularity struct {
	// interleaved puts a new generation's rows between all the older ones, so that new rows are as
	// likely to be hot as old ones. Otherwise they go behind, and never displace a hot row.
	interleaved bool
	firstRows   int
	// newest is the last generation that places have room for.
	newest int
	seed   uint64
	places rankSet
}

func newPopularity(h *history, interleaved bool, seed uint64) *popularity {
	p := &popularity{interleaved: interleaved, firstRows: max(h.gen.loadRows, 1), seed: seed}
	p.rebuild(h)
	return p
}

func (p *popularity) rebuild(h *history) {
	p.newest = p.generation(max(h.inserted()-1, 0))
	p.places = newRankSet(p.firstRows<<p.newest, func(yield func(int) bool) {
		for row := range h.live.all {
			if !yield(p.place(row)) {
				return
			}
		}
	})
}

// add takes the row that was last added to the history.
func (p *popularity) add(h *history, row int) {
	if p.generation(row) > p.newest {
		p.rebuild(h)
	} else {
		p.places.add(p.place(row))
	}
}

func (p *popularity) remove(row int) { p.places.remove(p.place(row)) }

func (p *popularity) generation(row int) int { return bits.Len(uint(row / p.firstRows)) }

// span returns a generation's first row, and the shuffle of its offsets.
func (p *popularity) span(generation int) (int, shuffle) {
	start, size := 0, p.firstRows
	if generation > 0 {
		size <<= generation - 1
		start = size
	}
	return start, newShuffle(uint64(size), derive(p.seed, generation))
}

// place, when interleaved, gives the newest generation the odd numbers, the one before it the odd
// multiples of two, and so on.
func (p *popularity) place(row int) int {
	generation := p.generation(row)
	start, order := p.span(generation)
	offset := int(order.forward(uint64(row - start)))
	switch {
	case !p.interleaved:
		return start + offset
	case generation == 0:
		return offset << p.newest
	}
	return (2*offset + 1) << (p.newest - generation)
}

// at returns the live row of a rank, where zero is the hottest.
func (p *popularity) at(rank int) int {
	place := p.places.at(rank)
	if !p.interleaved {
		start, order := p.span(p.generation(place))
		return start + int(order.backward(uint64(place-start)))
	}
	zeros := bits.TrailingZeros(uint(place))
	start, order := p.span(max(p.newest-zeros, 0))
	return start + int(order.backward(uint64(place>>min(zeros+1, p.newest))))
}
