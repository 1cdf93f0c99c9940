package tune

import (
	"math"
	"slices"
	"testing"

	"github.com/wabench/wabench/simulator"
)

func searched(t *testing.T, budget int, start point, cost func(point) float64) *search {
	t.Helper()
	measure := func(p point) (grade, error) {
		if math.IsNaN(cost(p)) {
			return grade{}, errSkipped
		}
		return grade{amount: cost(p), value: cost(p)}, nil
	}
	s := &search{budget: budget, measure: measure, sizes: slices.Repeat([]int{7}, len(start))}
	g, _ := measure(start)
	if err := s.run(trial{start, g}); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSearch(t *testing.T) {
	far := func(a, b int) float64 { return math.Abs(float64(a - b)) }
	unless := func(cheap bool) float64 { return map[bool]float64{true: 1, false: 2}[cheap] }
	for name, c := range map[string]struct {
		cost func(point) float64
		want point
	}{
		"a bowl, and a knob that does nothing": {func(p point) float64 { return 1 + far(p[0], 5) + far(p[2], 0) }, point{5, 3, 0}},
		"a gain beyond a plateau":              {func(p point) float64 { return unless(p[1] == 6) }, point{3, 6, 3}},
		"a gain that takes two knobs":          {func(p point) float64 { return unless(p[0] > 3 && p[1] < 3) }, nil},
		"gains too small to count":             {func(p point) float64 { return 1000 + float64(p[0]) }, point{3, 3, 3}},
		"values that cannot run":               {func(p point) float64 { return 1 + math.Sqrt(float64(p[0]-2)) }, point{2, 3, 3}},
	} {
		s := searched(t, 60, point{3, 3, 3}, c.cost)
		if c.want == nil && (s.best.value != 1 || s.best.point[2] != 3) || c.want != nil && !slices.Equal(s.best.point, c.want) {
			t.Errorf("%s: ended at %v, want %v", name, s.best.point, c.want)
		}
	}
}

func TestSearchSpendsExactlyItsBudget(t *testing.T) {
	for _, budget := range []int{0, 1, 7, 30} {
		s := searched(t, budget, point{3, 3, 3}, func(p point) float64 { return float64(1 + p[0]) })
		if len(s.trials)-1 != budget {
			t.Errorf("tried %d of %d", len(s.trials)-1, budget)
		}
	}
	if s := searched(t, 30, point{3}, func(point) float64 { return 1 }); len(s.trials) > 7 {
		t.Errorf("%d trials of 7 points", len(s.trials))
	}
}

func TestBisect(t *testing.T) {
	const top, nowhere = 37, math.MaxInt
	for _, c := range []struct {
		limit, void, last, want int
		bound                   string
	}{
		{0, nowhere, nowhere, 0, ""}, {13, nowhere, nowhere, 13, ""}, {36, nowhere, nowhere, 36, ""},
		{-1, nowhere, nowhere, -1, ""}, {lowestNotch, nowhere, nowhere, lowestNotch, ""},
		{top, nowhere, nowhere, top, MoreThan}, {-99, nowhere, nowhere, lowestNotch, LessThan},
		{99, 12, nowhere, 8, MoreThan}, {99, nowhere, 12, 16, MoreThan},
	} {
		got, bound, _ := bisect(top, func(notch int) (probe, error) {
			return probe{sustained: notch <= c.limit, void: notch >= c.void, last: notch >= c.last}, nil
		})
		if got != c.want || bound != c.bound {
			t.Errorf("%+v: got %q %d", c, bound, got)
		}
	}
}

// runOf has a commit a second, and levels that are written as a digit for each.
func runOf(levels map[string]string) simulator.SystemRun {
	run := simulator.SystemRun{Series: map[string]simulator.Series{}, Metrics: map[string]float64{}}
	for name, digits := range levels {
		run.Series["time_s"], run.Metrics["commits"] = nil, float64(len(digits)-1)
		for i, digit := range digits {
			run.Series["time_s"] = append(run.Series["time_s"], float64(i))
			run.Series[name], run.Metrics[name] = append(run.Series[name], float64(digit-'0')), float64(digit-'0')
		}
	}
	return run
}

func TestCompactionFallsBehind(t *testing.T) {
	const rising, level = "00112233445566778", "12341234123412341"
	for _, c := range []struct {
		debt, width string
		want        bool
	}{
		{rising, rising, true},
		{"09999998887776665", rising, true},
		{rising, level, false},               // a growing table makes larger jobs
		{"00300300300300300", rising, false}, // lazy, but never too busy
	} {
		run := runOf(map[string]string{"debt_bytes": c.debt, "merge_width": c.width, "bytes_ingest": rising, "bytes_compaction": rising})
		if got := compactionFallsBehind(run); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestGainsAreToldFromNoiseSeedBySeed(t *testing.T) {
	runs := func(values ...float64) (runs []simulator.SystemRun) {
		for _, v := range values {
			runs = append(runs, simulator.SystemRun{Metrics: map[string]float64{"m": v}})
		}
		return runs
	}
	y := yardstick{metric: "m", defaults: runs(100, 150, 200)}
	if !gains(y, runs(90, 139, 191)) {
		t.Error("the same saving on each seed is no noise")
	}
	if gains(y, runs(60, 155, 195)) {
		t.Error("a larger saving on one seed alone is noise")
	}
}
