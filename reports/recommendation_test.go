package reports

import (
	"strings"
	"testing"

	"github.com/wabench/wabench/reports/internal/chart"
	"github.com/wabench/wabench/simulator"
)

// recommended is the sample with clusters. Its cheapest system, iceberg-dv, misses its interval.
func recommended(t *testing.T) *simulator.Result {
	r := sample(t)
	for i := range r.Runs {
		run := &r.Runs[i]
		run.Metrics["writers"], run.Metrics["compactors"], run.Setup = float64(i+1), 7, []string{"bucket = 1"}
		run.Cluster = &simulator.Cluster{Bill: []simulator.BillLine{{Item: "driver", Metric: "cost_writer_usd", Billing: "always on", VCPUs: 1, Hours: 720, USD: 54.72}}}
	}
	r.Runs[3].Cluster.Bill[0].Metric, r.Runs[3].Setup = "cost_maintenance_usd", nil
	r.Runs[5].Cluster.Shortfall = "misses its 1 min interval on any number of writers"
	r.Recommendation = &simulator.Recommendation{
		Labels: []string{"iceberg-mor"}, Reason: "Use <iceberg-mor>.", WhatIf: []simulator.WhatIf{{Change: "three times the rate", Finding: "paimon wins instead."}},
	}
	return r
}

func wantOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, after, found := strings.Cut(text, part)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
		text = after
	}
}

func TestTheFirstScreenIsTheRecommendationAndOneTable(t *testing.T) {
	var b strings.Builder
	r := recommended(t)
	must(t, FirstScreen(&b, r))
	wantOrder(t, strings.Join(strings.Fields(b.String()), " "), "Use <iceberg-mor>.", "At a glance", "iceberg-mor recommended $15", "4 7 iceberg-eq", "5 - paimon",
		"iceberg-dv runs late $8", "iceberg-cow falls behind $246", "With three times the rate: paimon wins instead.",
		"iceberg-dv misses its 1 min interval on any number of writers. It wins nothing.", "iceberg-dv: bucket = 1.", "iceberg-mor: upstream's defaults.", "FAIL")
	wantNoText(t, b.String(), "Upkeep", "Cost a month")
	wantText(t, tableText(t, r), "Use <iceberg-mor>.", "Upkeep", "$54.7  always on")

	page := save(t, t.TempDir(), r)["report.html"]
	wantOrder(t, page, "Use &lt;iceberg-mor&gt;.", "<table", `download="cost.svg"`, "What would change it", "<details>", "Upkeep")
	if opening, _, _ := strings.Cut(page, "What would change it"); strings.Count(opening, "<table") != 1 || strings.Count(opening, "<figure") != 1 || strings.Count(page, "cost.svg") != 1 {
		t.Error("the page does not open with one table and one chart of its own")
	}
}

func TestASystemThatFallsShortWinsNothing(t *testing.T) {
	r := recommended(t)
	wantText(t, verdictText(r), "iceberg-mor writes least", "iceberg-mor costs least")
	wantNoText(t, verdictText(r), "iceberg-dv writes", "iceberg-dv reads", "iceberg-dv costs")
	frontier := chartNamed(t, r, "frontier")
	for _, dot := range frontier.figure.Body.(chart.Scatter).Dots {
		if short := dot.Name == "iceberg-dv" || dot.Name == "iceberg-cow"; dot.Starred != short || short && dot.Frontier || dot.Name == "iceberg-mor" && !dot.Frontier {
			t.Errorf("got %+v", dot)
		}
	}
	wantText(t, frontier.figure.Subtitle, "* Falls behind or misses its interval")
}

func TestTitlesStateFindings(t *testing.T) {
	r := recommended(t)
	r.Runs[0].FilesByLevel = []simulator.Series{r.Runs[0].Series["l0_files"], nil, r.Runs[0].Series["merge_width"]}
	for name, want := range map[string]string{
		"cost":             "iceberg-mor costs least, $15 a month; lsm-leveled costs $32",
		"merge-width":      "Merge width peaks at 29 in iceberg-eq, against 1 in iceberg-cow",
		"written-by-cause": "iceberg-cow writes most, 528 MB in all, and 100% of that is ingest",
		"write-amp":        "Write amplification is 61.5x in iceberg-cow, against 2x in iceberg-dv",
		"files-paimon":     "paimon holds 0 to 4 files in level 0 and 1 to 5 in level 2",
	} {
		if got := chartNamed(t, r, name).figure.Title; got != want || !isChartName(name) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if got, want := chartNamed(t, swept(t, rates), "sweep-cost").figure.Title, "iceberg-mor costs least at 1/s, and iceberg-cow at 64/s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
