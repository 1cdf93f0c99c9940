package simulator

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wabench/wabench/scenarios"
)

// offer is a run whose bill is all requests, and so has an error of 10%.
func offer(label string, usd, dashMillis float64, shortfall string) SystemRun {
	return SystemRun{
		Label: label, Reads: []ReadRun{{Name: "nightly"}, {Name: "dash"}},
		Metrics: figures{"cost_month_usd": usd, "cost_requests_usd": usd, "dash_est_ms": dashMillis, "nightly_est_ms": 9, "freshness_s_mean": 60},
		Cluster: &Cluster{Shortfall: shortfall, Bill: []BillLine{{Metric: "cost_writer_usd", Billing: "always on", VCPUs: 3}}},
	}
}

func TestRecommendation(t *testing.T) {
	s := &scenarios.Scenario{Horizon: time.Hour, Reads: []scenarios.Read{{Name: "nightly", Kind: "scan", PerSecond: 1}, {Name: "dash", PerSecond: 2}}}
	for name, c := range map[string]struct {
		runs   []SystemRun
		failed string
		labels []string
		reason string
	}{
		"the cheapest": {
			runs: []SystemRun{offer("b", 200, 500, ""), offer("a", 100, 2000, "")}, labels: []string{"a"},
			reason: `Use a: 3 vCPUs always on, $100 a month, changes show in 1 min, and "dash" takes 2 s. The runner-up is b, at $200; choose it for a faster "dash" (500 ms against 2 s).`,
		},
		"inside the error": {runs: []SystemRun{offer("b", 109, 1900, ""), offer("a", 100, 2000, ""), offer("c", 113, 1, "")}, labels: []string{"a", "b"}, reason: "better at nothing"},
		"inside the spread": {
			runs: []SystemRun{offer("a", 90, 1, ""), offer("b", 150, 1, ""), offer("a", 110, 1, ""), offer("b", 150, 1, "")}, labels: []string{"a", "b"}, reason: "a and b tie",
		},
		"one falls behind": {runs: []SystemRun{offer("a", 1, 1, "falls behind"), offer("b", 100, 1, "")}, labels: []string{"b"}, reason: "No other system is acceptable: a, at $1, falls behind."},
		"one fails":        {runs: []SystemRun{offer("a", 99, 1, ""), offer("b", 100, 1, "")}, failed: "a", labels: []string{"b"}, reason: `a, at $99, fails the check "x < 1"`},
		"none":             {runs: []SystemRun{offer("a", 1, 1, "falls behind")}, labels: []string{}, reason: "No system is acceptable."},
	} {
		got := recommend(&Result{Scenario: s, Runs: c.runs, Checks: []CheckResult{{Label: c.failed, Expect: "x < 1"}}})
		if !slices.Equal(got.Labels, c.labels) || got.Labels == nil || !strings.Contains(got.Reason, c.reason) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhatIfsAreTheSimulationsThatTheyName(t *testing.T) {
	text := `
		reads = []
		table = { rows = "40M", partitions = 20 }
		phases = [{ duration = "3 h", commit_every = "2 min", rate = "50/s", locality = { kind = "recent", window = "2%" } }]
		environment = { billing = "shared", writers = "auto" }` + use("iceberg-eq") + use("iceberg-dv") + "[[checks]]\nexpect = 'horizon.freshness_s_mean < 5 min'"
	run := func(options Options, sets ...string) *Result {
		s, err := scenarios.Parse("test.toml", []byte(text), append(sets, "horizon=6h")...)
		if err != nil {
			t.Fatal(err)
		}
		lab, err := New(s, options)
		if err != nil {
			t.Fatal(err)
		}
		r, err := lab.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	withWhatIfs := Options{Simulate: true, WhatIf: true}
	rec := run(withWhatIfs).Recommendation
	if len(rec.WhatIf) != 4 || len(run(simulating).Recommendation.WhatIf)+len(run(withWhatIfs, "sweep.table.rows=1M,2M").Recommendation.WhatIf) > 0 {
		t.Fatalf("got %+v, or they ran unasked", rec)
	}
	for i, set := range []string{"phases.0.locality.share=99%", "systems.*.commit_every=6min", "phases.0.rate=150/s", "systems.*.match=key"} {
		own, w := run(simulating, set), rec.WhatIf[i]
		for _, run := range own.Runs {
			if want := run.Metrics["cost_month_usd"]; math.Abs(w.CostMonthUSD[run.Label]/want-1) > 1e-6 {
				t.Errorf("with %s, %s costs %v, and with %s %v", w.Change, run.Label, w.CostMonthUSD[run.Label], set, want)
			}
		}
		if isLonger := w.Name == "interval"; isLonger != strings.Contains(w.Finding, "fails the check") {
			t.Errorf("with %s: %s", w.Change, w.Finding)
		}
		if !slices.Equal(w.Labels, own.Recommendation.Labels) || w.Changes == slices.Contains(w.Labels, rec.Labels[0]) {
			t.Errorf("got %+v, against %v with %s", w, own.Recommendation.Labels, set)
		}
	}
}

func TestALargeTablesWhatIfsTakeAWeek(t *testing.T) {
	text := "reads = []\ntable = { rows = 1000 }\nphases = [{ duration = '1 d', commit_every = '6 h', rate = '1/h' }]\n" + use("paimon") + use("paimon-dv")
	week := resultOf(t, text, simulating, "horizon=7d").Runs[0]
	got := resultOf(t, text, Options{Simulate: true, WhatIf: true, largeFiles: 100}, "horizon=30d").Recommendation.WhatIf
	if w := got[0]; len(got) != 3 || w.Name != "none" || got[2].Seconds != 7*86400 || math.Abs(w.CostMonthUSD["paimon"]/week.Metrics["cost_month_usd"]-1) > 1e-4 {
		t.Errorf("got %+v", got)
	}
}
