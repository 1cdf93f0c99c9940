package reports

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/simulator"
)

// The values are out of order, as a user may write them.
var (
	rates = simulator.Axis{Path: "rate", Values: []string{"1/s", "16/s", "4/s", "64/s"}, Numbers: []float64{1, 16, 4, 64}}
	sizes = simulator.Axis{Path: "size", Values: []string{"small", "large"}}
)

// seeded has three seeds, each of which ingests and compacts a tenth more than the first.
func seeded(t testing.TB) *simulator.Result {
	r := sample(t)
	for seed := range int64(2) {
		for _, s := range shapes {
			more := 1.1 + 0.1*float64(seed)
			s.ingest, s.compaction = s.ingest*more, s.compaction*more
			run := s.run()
			run.Seed = 2 + seed
			r.Runs = append(r.Runs, run)
		}
	}
	return r
}

// swept has three systems. Copy-on-write gains from a higher rate and from small files.
func swept(t testing.TB, axes ...simulator.Axis) *simulator.Result {
	r := sample(t)
	r.Sweep, r.Runs, r.Checks, r.Notes = axes, nil, nil, nil
	points := []map[string]any{{}}
	for _, axis := range axes {
		var next []map[string]any
		for _, point := range points {
			for _, value := range axis.Values {
				next = append(next, maps.Clone(point))
				next[len(next)-1][axis.Path] = value
			}
		}
		points = next
	}
	for _, point := range points {
		for _, s := range []shape{shapes[0], shapes[2], shapes[3]} {
			if s.label == "iceberg-cow" {
				s.ingest /= rates.Numbers[slices.Index(rates.Values, point["rate"].(string))]
				if point["size"] == "small" {
					s.ingest /= 2
				}
			}
			run := s.run()
			run.Point = point
			r.Runs = append(r.Runs, run)
		}
	}
	return r
}

func TestOneKey(t *testing.T) {
	t.Parallel()
	r := swept(t, rates)
	r.Checks = []simulator.CheckResult{
		{Expect: "x < 1", Label: "paimon", Point: map[string]any{"rate": "64/s"}},
		{Expect: "x < 1", Label: "paimon", Point: map[string]any{"rate": "1/s"}, Passed: true},
	}
	wantText(t, verdictText(r),
		"iceberg-mor writes least from 1/s to 16/s (tied with others at 16/s); iceberg-cow at 64/s. The winner changes with rate between 16/s and 64/s.",
		"paimon reads fastest at 1/s; iceberg-cow from 4/s to 64/s.", "iceberg-cow falls behind or short of the interval, and wins nothing, where rate is 1/s.",
		`paimon fails the check "x < 1" where rate is 64/s.`)
	if c := checksOf(r); len(c.Passed) > 0 || !strings.HasPrefix(c.Failed[0], "paimon at rate = 64/s") {
		t.Errorf("got checks %+v", c)
	}
	files := save(t, t.TempDir(), r)
	wantCharts(t, files, "sweep-written sweep-read sweep-cost sweep-freshness sweep-lag sweep-stored")
	wantText(t, files["charts/sweep-cost.svg"], "crossover")
	wantNoText(t, files["charts/sweep-stored.svg"], "crossover")
	wantText(t, files["charts/sweep-cost.csv"], "iceberg-cow,1/s,246,0\niceberg-cow,4/s,61.5,0\n")
	wantText(t, files["series.csv"], "seed,rate,time_s,", "paimon,1,16/s,0,")
	wantText(t, files["report.html"], "<summary>rate = 16/s</summary>", r.Definitions["merge_width"].Description)
}

func TestAPassingTieIsNoCrossover(t *testing.T) {
	r := priced([]float64{1, 2, 2, 3}, []float64{2, 2, 3, 2})
	r.Sweep = []simulator.Axis{ascending(rates)}
	for i := range r.Runs {
		r.Runs[i].Point, r.Runs[i].Seed = map[string]any{"rate": r.Sweep[0].Values[i/2]}, 1
	}
	wantText(t, verdictText(r), "a costs least from 1/s to 16/s (tied with others at 4/s); b at 64/s.")
}

func TestMoreKeys(t *testing.T) {
	r := swept(t, sizes, rates)
	wantText(t, verdictText(r), "iceberg-mor writes least at 5 of 8 points; iceberg-cow where rate is 16/s or 64/s.", "iceberg-cow reads fastest at 7 of 8 points")
	wantText(t, chartData(t, r, "winners-cost"), "size,rate,", "small,16/s,iceberg-cow,7.6875\nlarge,16/s,iceberg-mor,15\n")

	r = swept(t, rates, sizes, simulator.Axis{Path: "codec", Values: []string{"zstd", "none"}})
	wantText(t, tableText(t, r), "16/s, small, none  iceberg-cow")
	if charts := chartsOf(r); len(charts) > 0 {
		t.Errorf("three keys have the chart %s", charts[0].name)
	}
}

func TestSweepOfOneSystem(t *testing.T) {
	r := swept(t, rates)
	r.Runs = slices.DeleteFunc(r.Runs, func(run simulator.SystemRun) bool { return run.Label != "iceberg-cow" })
	wantText(t, verdictText(r), "iceberg-cow costs least at rate = 64/s: $3.84 a month. It costs most at rate = 4/s: $61.5 a month.", "reads alike at every point")
}

func TestInterruptedSweep(t *testing.T) {
	t.Parallel()
	for name, r := range map[string]*simulator.Result{"sweep-cost": swept(t, rates), "winners-cost": swept(t, rates, sizes)} {
		// The second point lacks two of its systems.
		r.Complete, r.Runs = false, r.Runs[:4]
		files := save(t, t.TempDir(), r)
		for _, text := range []string{files["report.html"], tableText(t, r)} {
			wantText(t, text, incomplete, "Only 2 of the sweep", "Not every system ran")
		}
		wantText(t, files["charts/"+name+".svg"], "Incomplete")
		r.Runs = nil
		wantCharts(t, save(t, t.TempDir(), r), "")
	}
}

func TestSweepTextStaysText(t *testing.T) {
	t.Parallel()
	const text = "=../<i>\x1b"
	hostile := simulator.Axis{Path: text, Values: []string{text, "@" + strings.Repeat("W", 200)}}
	for _, r := range []*simulator.Result{swept(t, rates, hostile), swept(t, simulator.Axis{Path: "rate", Values: rates.Values[:1]}, hostile)} {
		for i := range r.Runs {
			r.Runs[i].Label = text + r.Runs[i].Label
		}
		for name, content := range save(t, t.TempDir(), r) {
			switch {
			case strings.HasSuffix(name, ".csv"):
				wantText(t, content, "'=../")
				wantNoText(t, "\n"+content, ",=", "\n=", ",@", "\n@")
			case strings.HasSuffix(name, ".svg"), name == "report.html":
				wantNoText(t, content, "<i>")
			}
		}
		for line := range strings.Lines(tableText(t, r)) {
			if prose.Cells.StringWidth(line) > prose.Width || strings.Contains(line, "\x1b") {
				t.Errorf("the table holds %q", line)
			}
		}
	}
}
