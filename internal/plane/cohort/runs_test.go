package cohort

import (
	"math"
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/workload/cohorts"
	"github.com/wabench/wabench/scenarios"
)

func TestRunsThatAreKept(t *testing.T) {
	var many [][2]float64
	for i := range mostRuns + 1 {
		many = append(many, [2]float64{float64(20 * i), float64(20*i + 10)})
	}
	for name, c := range map[string]struct {
		pieces [][2]float64
		want   runs
	}{
		"neighbours":    {[][2]float64{{0, 10}, {10, 20}, {19, 30}}, nil},
		"a gap":         {[][2]float64{{0, 10}, {50, 60}, {60, 70}}, runs{{From: 0, To: 10}, {From: 50, To: 70}}},
		"newest first":  {[][2]float64{{10, 20}, {0, 11}}, runs{{From: 10, To: 20}, {From: 0, To: 11}}},
		"mixed":         {[][2]float64{{10, 20}, {0, 15}}, nil},
		"too many runs": {many, nil},
	} {
		var r runs
		for _, ages := range c.pieces {
			r = r.then(&piece{from: ages[0], to: ages[1]}, nil)
		}
		if got := r.kept(); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

// By age, the head would get the old rows and the rest all new ones.
func TestAFileIsCutInTheOrderOfItsRuns(t *testing.T) {
	table := scenarios.Table{Rows: 1000, Keys: "ordered"}
	stream := cohorts.New(table, nil, 1)
	order, all := runs{{From: 900, To: 950}, {From: 100, To: 300}, {From: 950, To: 1000}}, piece{spread: stream.Load().Place().Profile, to: 1000}
	file, _ := order.of(all, 300)
	r := roller{p: &Plane{Table: &Table{keys: stream.Keys()}}, copying: true}
	rest, later := r.addFirst(200, file, order)

	if want := (runs{{From: 900, To: 950}, {From: 100, To: 250}}); !slices.Equal(r.runs, want) {
		t.Errorf("the head has %v, want %v", r.runs, want)
	}
	if want := (runs{{From: 250, To: 300}, {From: 950, To: 1000}}); !slices.Equal(later, want) {
		t.Errorf("the rest has %v, want %v", later, want)
	}
	for _, c := range []struct {
		piece
		rows, from, to, newRows float64
	}{{r.p.pieces[0], 200, 100, 950, 50}, {rest, 100, 250, 1000, 50}} {
		p := c.piece
		newRows := p.rows * p.spread.Within(cohorts.Ages{From: 900, To: 1000}).Keys() / p.spread.Keys()
		if p.rows != c.rows || p.from != c.from || p.to != c.to || math.Abs(newRows-c.newRows) > 1e-6 {
			t.Errorf("%v rows from %v to %v, %v of them new; want %v from %v to %v, %v new", p.rows, p.from, p.to, newRows, c.rows, c.from, c.to, c.newRows)
		}
	}
}
