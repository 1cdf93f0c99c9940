package chart

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"

	"github.com/wabench/wabench/internal/stats/metrics"
)

var nan = math.NaN()

func describe(a axis) string {
	labels := []string{a.label + ":"}
	for _, tick := range a.ticks {
		if !tick.IsMinor() {
			labels = append(labels, tick.Label)
		}
	}
	return strings.Join(labels, " ")
}

func TestValueAxis(t *testing.T) {
	for _, c := range []struct {
		unit  string
		lines [][]float64
		want  string
	}{
		{metrics.Ratio, [][]float64{{1.1, 1.3}}, "y (×): 1 1.05 1.1 1.15 1.2 1.25 1.3"},
		{metrics.Ratio, [][]float64{{0.9, 1.3}}, "y (×): 0 0.2 0.4 0.6 0.8 1 1.2"},
		{metrics.Files, [][]float64{{1, 2}}, "y: 0 1 2"},
		{metrics.Files, [][]float64{{0, 0}}, "y: 0 1"},
		{metrics.Files, [][]float64{{1, 1000}, {0, 0}}, "y: 0 200 400 600 800 1000"},
		{metrics.Bytes, [][]float64{{3 << 30}}, "y (GB): 0 0.5 1 1.5 2 2.5 3"},
		{metrics.Seconds, [][]float64{{5400}}, "y (min): 0 15 30 45 60 75 90"},
		{metrics.Seconds, [][]float64{{86400}}, "y (h): 0 4 8 12 16 20 24"},
		{metrics.Millis, [][]float64{{4000}}, "y (s): 0 1 2 3 4"},
		{metrics.Ratio, [][]float64{{1, nan}, {100}}, "y (×, log scale): 1 2 5 10 20 50 100"},
		{metrics.Bytes, [][]float64{{0, 1 << 20}, {10 << 30}}, "y (MB, log scale): 0 1 10 100 1000 10000"},
	} {
		l := Lines{Quantity: Quantity{"y", c.unit}}
		for _, values := range c.lines {
			l.Lines = append(l.Lines, Line{Values: values})
		}
		if got := describe(l.valueAxis()); got != c.want {
			t.Errorf("%v: got %q, want %q", c.lines, got, c.want)
		}
	}
}

func TestStepsHoldUntilTheNextTimeOrGap(t *testing.T) {
	tr := newTrace(Line{Seconds: []float64{0, 1, 1, 2, 3, 4}, Values: []float64{1, 5, 2, nan, 3, 4}}, 4, true, wideBuckets)
	var got []string
	for _, stretch := range tr.stretches {
		got = append(got, fmt.Sprint(tr.edge(stretch,
			func(s, v float64) vg.Point { return vg.Point{X: vg.Length(s), Y: vg.Length(v)} },
			func(p point) float64 { return p.high })))
	}
	if want := []string{"[{0 1} {1 1} {1 5} {1 2} {2 2}]", "[{3 3} {4 3} {4 4}]"}; !slices.Equal(got, want) {
		t.Errorf("got corners %v, want %v", got, want)
	}
}

func TestThinningKeepsPeaksGapsAndQuietSpells(t *testing.T) {
	const n, quiet = 100_000, 50_000
	var line Line
	for i := range n {
		line.Seconds, line.Values = append(line.Seconds, float64(i)), append(line.Values, float64(10+i%7))
	}
	line.Values[12_345], line.Values[23_456], line.Values[n-2], line.Values[n-1] = 99, 1, 50, 2
	for i := 40_000; i < 50_000; i++ {
		line.Values[i] = nan
	}
	line.Seconds, line.Values = append(line.Seconds, n+quiet), append(line.Values, 3)

	tr := newTrace(line, n+quiet, true, wideBuckets)
	points := slices.Concat(tr.stretches...)
	if len(tr.stretches) != 2 || len(points) > maxPoints {
		t.Fatalf("got %d points in %d stretches, want at most %d in 2", len(points), len(tr.stretches), maxPoints)
	}
	if !slices.ContainsFunc(points, func(p point) bool { return p.high == 99 }) ||
		!slices.ContainsFunc(points, func(p point) bool { return p.low == 1 }) {
		t.Error("an extreme was lost")
	}
	if held := points[len(points)-2]; held != (point{n - 1, 2, 2}) {
		t.Errorf("%v holds through the quiet spell, want the last value before it", held)
	}
}

func TestZoomLevels(t *testing.T) {
	for _, c := range []struct {
		totals []float64
		want   string
	}{
		{[]float64{2, 8, 0}, "[[2 8 0]]"},
		{[]float64{2, 60, 12}, "[[2 60 12] [2 12]]"},
		{[]float64{1000, 100, 3, 2}, "[[1000 100 3 2] [100 3 2] [3 2]]"},
	} {
		var bars []Bar
		for _, total := range c.totals {
			bars = append(bars, Bar{Total: total})
		}
		var got [][]float64
		for i, level := range zoomLevels(bars) {
			got = append(got, nil)
			for _, bar := range level {
				got[i] = append(got[i], bar.Total)
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("got panels %v, want %s", got, c.want)
		}
	}
}

func TestAnyDataGivesAFigure(t *testing.T) {
	notANumber := regexp.MustCompile(`NaN|Inf`)
	times := []float64{0, 0, 60}
	phases := []Phase{{"a", 0, 0, false}, {strings.Repeat("b", 500), 0, 60, false}, {"c", 50, 900, true}}
	for name, body := range map[string]Body{
		"no lines":  Lines{},
		"no bars":   Bars{},
		"no boxes":  Boxes{},
		"no dots":   Scatter{},
		"no curves": Curves{},
		"no cells":  Map{},
		"zeros":     Boxes{Boxes: []Box{{Samples: []float64{0}}, {Samples: []float64{1, 1e9}}}},
		"one spot":  Scatter{Dots: []Dot{{Frontier: true}, {}, {X: Estimate{1, 50}, Y: Estimate{1e9, 1}}, {Y: Estimate{1, 0}}}},
		"one value": Curves{
			Settings: []string{"1", "1.0"}, Numbers: []float64{1, 1}, Curves: []Curve{{Values: []Estimate{{nan, 0}, {}}}},
			Reigns: []Reign{{}, {First: 1, Last: 1}},
		},
		"constant": Lines{Lines: []Line{{Seconds: times, Values: []float64{7, 7, 7}}}, Steps: true, Phases: phases},
		"extremes": Lines{Quantity: Quantity{Unit: metrics.Bytes}, Lines: []Line{
			{Seconds: times, Values: []float64{0, 1e-30, -1}}, {Subject: Subject{Pen: Pen{99, 99, 99}}, Seconds: times, Values: []float64{1e30, math.Inf(1), 1}},
		}},
		"one instant": Lines{Lines: []Line{{Seconds: make([]float64, 999), Values: make([]float64, 999)}}, Steps: true},
	} {
		svg, png, err := Figure{Title: name, Body: body}.Render()
		if err != nil || len(png) == 0 || !strings.Contains(string(svg), name) || notANumber.Match(svg) {
			t.Errorf("%s: got error %v and the figure\n%s", name, err, svg)
		}
	}
}

// sawtooth has so many teeth between two values, in 100 s.
func sawtooth(teeth int, low, high float64) (l Line) {
	for i := range 2 * teeth {
		l.Seconds, l.Values = append(l.Seconds, 50*float64(i)/float64(teeth)), append(l.Values, []float64{low, high}[i%2])
	}
	return l
}

func TestLinesThatWouldHideEachOtherAreParted(t *testing.T) {
	for name, c := range map[string]struct {
		lines []Line
		want  string
	}{
		"apart":       {[]Line{sawtooth(5, 1, 2), sawtooth(5, 8, 9)}, ""},
		"crossing":    {[]Line{{Seconds: []float64{0, 45, 55, 100}, Values: []float64{1, 4, 6, 9}}, {Seconds: []float64{0, 45, 55, 100}, Values: []float64{9, 6, 4, 1}}}, ""},
		"the same":    {[]Line{sawtooth(5, 1, 2), sawtooth(5, 1, 2)}, "All panels have the same axes."},
		"many teeth":  {[]Line{sawtooth(150, 1, 2), sawtooth(5, 8, 9)}, " A band spans the lows and peaks of a dense series."},
		"in the band": {[]Line{sawtooth(150, 1, 9), sawtooth(5, 4, 5)}, "All panels have the same axes. A band spans the lows and peaks of a dense series."},
	} {
		if _, got := (Lines{Lines: c.lines, Steps: true}).layout(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNamesKeepTheirDistance(t *testing.T) {
	got := spreadOut([]vg.Length{120, 100, 99, 1, 0}, 0, 110)
	if want := []vg.Length{110, 110 - namePitch, 110 - 2*namePitch, namePitch, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
