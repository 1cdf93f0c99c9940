package cohorts

import "slices"

// Hazard is the chance that some changes take a live row, by cohort.
type Hazard struct {
	grid
	cells []chance
	// The hottest cohorts are those with a chance of hot or more. They have hotRows in all the table.
	hot, hotRows float64
}

type chance struct{ hit, deleted float64 }

// Hazard returns what the profile's keys do to older rows.
func (p *Profile) Hazard() *Hazard {
	if p == nil {
		return nil
	}
	h := &Hazard{grid: grid{ages: []float64{p.ages[0]}, tiers: p.tiers}}
	n := len(p.tiers) - 1
	for i := range p.bands() {
		for _, c := range p.band(i) {
			var deleted float64
			if c.Tombstones > 0 {
				deleted = c.Cover * c.Tombstones / c.keys()
			}
			h.cells = append(h.cells, chance{c.Cover, deleted})
		}
		// Bands that differ only in how many rows they have left are one to a file.
		if last := len(h.cells) - n; i > 0 && slices.EqualFunc(h.cells[last-n:last], h.cells[last:], alike) {
			h.cells, h.ages = h.cells[:last], h.ages[:len(h.ages)-1]
		}
		h.ages = append(h.ages, p.ages[i+1])
	}
	for _, c := range p.cells {
		h.hot = max(h.hot, c.Cover/2)
	}
	for _, c := range p.cells {
		if c.Cover >= h.hot && c.Cover > 0 {
			h.hotRows += c.keys() / c.Cover
		}
	}
	return h
}

func alike(a, b chance) bool { return apart(a.hit, b.hit) == 0 && apart(a.deleted, b.deleted) == 0 }

// Exposure is what a hazard does to some rows, as shares of them.
type Exposure struct {
	// Hit is the mean share that is replaced or deleted.
	Hit, Deleted float64
	// Repeated is the share of those hit that the same changes, drawn again, would hit too.
	Repeated float64
	// Region is the share of the rows, taken in order of age, over which the hits spread.
	Region float64
}

// Claim is what so many rows expect of the hits. Which tier a row is in is chance, so that even
// hot keys that are sure to change leave some files out; and so is its age, unless keys are ordered.
func (e Exposure) Claim(rows float64, ordered bool) Claim {
	crowded := e.Hit
	if ordered {
		crowded /= e.Region
	}
	return Claim{Mean: rows * e.Hit, Variance: rows * e.Hit * max(1-crowded, 0)}
}

// Reaches reports whether any row of some ages can be hit.
func (h *Hazard) Reaches(ages Ages) bool {
	return h != nil && ages.To > h.ages[0] && ages.From < h.ages[len(h.ages)-1]
}

// even returns the chance of all rows of a profile, if they have the same.
func (h *Hazard) even(p *Profile) (c chance, ok bool) {
	from, to := p.Ages()
	if !h.Reaches(Ages{from, to}) {
		return chance{}, true
	}
	if len(h.tiers) > 2 || from < h.ages[0] {
		return chance{}, false
	}
	for i, end := range h.ages[1:] {
		if from < end {
			return h.cells[i], to <= end
		}
	}
	return chance{}, false
}

// On works out the exposure of a profile's rows.
func (h *Hazard) On(p *Profile) (e Exposure) {
	if c, ok := h.even(p); ok {
		return Exposure{c.hit, c.deleted, c.hit, 1}
	}
	var crowding float64
	var room tierRoom
	n, pieces := len(h.tiers)-1, room.piecesOf(p.tiers, h.tiers)
	for ages := overlaps(p.ages, h.ages); ages.next(); {
		band, chances := p.band(ages.i), h.cells[ages.j*n:]
		var rows, hit float64
		for _, tiers := range pieces {
			exposed, c := band[tiers.i].Rows*ages.share*tiers.share, chances[tiers.j]
			rows, hit = rows+exposed, hit+exposed*c.hit
			e.Repeated, e.Deleted = e.Repeated+exposed*c.hit*c.hit, e.Deleted+exposed*c.deleted
		}
		if hit > 0 {
			e.Hit, crowding = e.Hit+hit, crowding+hit*hit/rows
		}
	}
	if crowding == 0 {
		return Exposure{}
	}
	return Exposure{e.Hit / p.rows, e.Deleted / p.rows, e.Repeated / e.Hit, e.Hit * e.Hit / crowding / p.rows}
}

// Survivors gives the spread of the rows that are not hit if the chances are so many times as high.
// Its total means nothing: where all are equally exposed, or none is expected to be left, it is p itself.
func (h *Hazard) Survivors(p *Profile, times float64) *Profile {
	return h.thin(p, func(c chance) float64 { return min(c.hit*times, 1) })
}

// Undeleted is Survivors for rows that stay in their place when they are updated.
func (h *Hazard) Undeleted(p *Profile) *Profile {
	return h.thin(p, func(c chance) float64 { return c.deleted })
}

// HotRows counts the table's rows that are most likely to be hit.
func (h *Hazard) HotRows() float64 { return h.hotRows }

// HotShare is the share of a profile's rows that are among them.
func (h *Hazard) HotShare(p *Profile) (share float64) {
	for ages := overlaps(p.ages, h.ages); ages.next(); {
		for tiers := overlaps(p.tiers, h.tiers); tiers.next(); {
			if h.cells[ages.j*(len(h.tiers)-1)+tiers.j].hit >= h.hot {
				share += p.band(ages.i)[tiers.i].Rows * ages.share * tiers.share / p.rows
			}
		}
	}
	return share
}

// WithHot gives the spread of rows that have so many times as many hot ones.
func (h *Hazard) WithHot(p *Profile, times float64) *Profile {
	return h.thin(p, func(c chance) float64 {
		if c.hit >= h.hot {
			return 1 - times
		}
		return 0
	})
}

func (h *Hazard) thin(p *Profile, lost func(chance) float64) *Profile {
	if _, ok := h.even(p); ok {
		return p
	}
	from, to := p.Ages()
	g := draftOf([]Layer{{Profile: p}, {Profile: &Profile{ages: h.ages, tiers: h.tiers}}}, Ages{from, to})
	if g == nil {
		return p
	}
	cells := g.cells
	g.project(Layer{p, 1, 0}, func(i int, c Cell) { cells[i] = c })
	var room tierRoom
	pieces := room.piecesOf(g.tiers, h.tiers)
	for ages := overlaps(g.ages, h.ages); ages.next(); {
		for _, tiers := range pieces {
			cells[ages.i*(len(g.tiers)-1)+int(tiers.i)].Rows *= 1 - lost(h.cells[ages.j*(len(h.tiers)-1)+int(tiers.j)])
		}
	}
	left := g.profile()
	if left.rows < roundingError*p.rows {
		return p
	}
	return left
}
