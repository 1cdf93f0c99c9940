package cohorts

import "math"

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
	d := draftOf(layers, within)
	if d == nil {
		return nil
	}
	cells := d.cells
	for _, l := range layers {
		d.project(l, func(i int, c Cell) {
			sum := &cells[i]
			*sum = Cell{sum.Rows + c.Rows, sum.Tombstones + c.Tombstones, atMostOne(sum.Cover + c.Cover)}
		})
	}
	return d.profile()
}

// Stack merges the changes of consecutive stretches of time, newest first, as far as they lie
// within some ages. It also says how many keys of each are left.
//
// Which keys of a cohort change is independent from one stretch to the next, so a layer hides its
// cover's share of the rows below. A tombstone is never hidden, because no key is used twice.
func Stack(layers []Layer, within Ages) (merged *Profile, left []float64) {
	left = make([]float64, len(layers))
	d := draftOf(layers, within)
	if d == nil {
		return nil, left
	}
	cells := d.cells
	for n, l := range layers {
		d.project(l, func(i int, c Cell) {
			above := &cells[i]
			shown := c.Rows * (1 - above.Cover)
			*above = Cell{above.Rows + shown, above.Tombstones + c.Tombstones, above.Cover + c.Cover*(1-above.Cover)}
			left[n] += shown + c.Tombstones
		})
	}
	return d.profile(), left
}
