package cohorts

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawProfile(t *rapid.T) *Profile {
	edges := func(label string, most int) (all []float64) {
		for _, edge := range rapid.SliceOfNDistinct(rapid.IntRange(0, 40), 2, most, rapid.ID).Draw(t, label) {
			all = append(all, float64(edge))
		}
		slices.Sort(all)
		return all
	}
	ages, tiers := edges("ages", maxBands+1), edges("tiers", 4)
	cells, count := make([]Cell, (len(ages)-1)*(len(tiers)-1)), rapid.IntRange(0, 8)
	for i := range cells {
		cells[i] = Cell{float64(count.Draw(t, "rows")), float64(count.Draw(t, "tombstones")), float64(count.Draw(t, "cover")) / 8}
	}
	return newProfile(ages, tiers, cells, maxBands)
}

func TestWithinIsTheSumOfOneLayer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, age := drawProfile(t), rapid.IntRange(-2, 42)
		from := age.Draw(t, "from")
		ages := Ages{float64(from), float64(max(from, age.Draw(t, "to")))}
		before := slices.Clone(p.cells)
		got, want := p.Within(ages), Sum([]Layer{{p, 1, 1}}, ages)
		if !slices.Equal(p.cells, before) || (got == nil) != (want == nil) {
			t.Fatalf("%v of %v is %v, want %v", ages, p, got, want)
		}
		if got == nil {
			return
		}
		if got.from != want.from || got.to != want.to {
			t.Fatalf("from %v to %v, want %v to %v", got.from, got.to, want.from, want.to)
		}
		for _, pair := range [][2]float64{
			{got.Rows(), want.Rows()}, {got.Keys(), want.Keys()}, {got.GapBits() * got.Keys(), want.GapBits() * want.Keys()},
			{got.meanCover(0, got.bands()), want.meanCover(0, want.bands())},
		} {
			if math.Abs(pair[0]-pair[1]) > 1e-9 {
				t.Fatalf("%v of %v is %v, want %v", ages, p, got, want)
			}
		}
	})
}

// Every sum is worked out in the same memory, of which a profile must keep nothing.
func TestALaterSumLeavesAProfileAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawProfile(t), drawProfile(t)
		sum := Sum([]Layer{{a, 1, 1}, {b, 2, 1}}, AllAges)
		ages, cells := slices.Clone(sum.ages), slices.Clone(sum.cells)
		Stack([]Layer{{b, 3, 1}, {a, 1, 1}}, Ages{0.5, 39.5})
		if !slices.Equal(sum.ages, ages) || !slices.Equal(sum.cells, cells) || math.Abs(sum.Keys()-a.Keys()-2*b.Keys()) > 1e-9 {
			t.Fatalf("the sum of %v and twice %v is now %v", a, b, sum)
		}
	})
}
