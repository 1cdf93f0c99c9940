package tune

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

const small = `
table = { rows = "20k", file_size = "128 KB", columns = [{ name = "amount", type = "double" }] }
phases = [{ commits = 24, rate = "10/s" }]
reads = [{ kind = "scan" }]
maintenance = { compact_every = "3 min" }
`

func load(t *testing.T, systems string, sets ...string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("small.toml", []byte(small+"systems = ["+systems+"]"), append([]string{"horizon=none", "environment.writers=4", "environment.compactors=2", "environment.billing=shared"}, sets...)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func tuned(t *testing.T, s *scenarios.Scenario, metric string, maxFactor int) *Result {
	t.Helper()
	tuner, err := New(s, Options{Minimize: metric, Simulate: true, Budget: 18, Seeds: 3, MaxFactor: maxFactor})
	if err != nil {
		t.Fatal(err)
	}
	r, err := tuner.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func simulated(t *testing.T, s *scenarios.Scenario, seeds int) *simulator.Result {
	t.Helper()
	r, err := run(t.Context(), s, simulator.Options{Simulate: true, Seeds: seeds})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestResultRepeatsAndItsScenarioGivesItsFigures(t *testing.T) {
	const systems = `{ use = "paimon", options = { bucket = 8, "commit.callbacks" = "hunter2" } }, { use = "dv", label = "paimon-tuned" }`
	var first, second bytes.Buffer
	r := tuned(t, load(t, systems), "cost_month_usd", 0)
	if err := JSON(&first, r); err != nil {
		t.Fatal(err)
	}
	if err := JSON(&second, tuned(t, load(t, systems), "cost_month_usd", 0)); err != nil || first.String() != second.String() {
		t.Errorf("two searches differ (%v)", err)
	}
	if strings.Contains(first.String(), "hunter2") {
		t.Error("the result shows a secret")
	}
	if k := r.Systems[0].Knobs[0]; k.Default != "8" || k.Tuned != "1" || k.Edge != "" {
		t.Errorf("so few changes are cheapest in one bucket, and got %+v", k)
	}

	s, err := scenarios.Parse("tuned.toml", r.Scenario.TOML(), "seed=2")
	if err != nil {
		t.Fatal(err)
	}
	again := simulated(t, s, 3)
	for _, system := range r.Systems {
		if system.Outcome != Improved || system.Candidates != 18 {
			t.Errorf("%s: %s after %d candidates", system.Label, system.Outcome, system.Candidates)
		}
		for label, setting := range map[string]Setting{system.Label: system.Default, system.TunedLabel: system.Tuned} {
			got, want := mean(newYardstick(again, label, "").defaults, metric("cost_month_usd")), setting.Metrics["cost_month_usd"].Mean
			if math.Abs(got/want-1) > 1e-9 {
				t.Errorf("%s costs %v in the scenario, and %v in the result", label, got, want)
			}
		}
	}
}

func TestNotCompactingDoesNotWin(t *testing.T) {
	for lazy, entry := range map[string]string{
		`{ use = "iceberg-eq", maintenance = { compact_every = "never" } }`:                `{ use = "iceberg-eq" }`,
		`{ use = "dv", options = { delete-ratio-threshold = 1, min-input-files = 1000 } }`: `{ use = "dv", options = { delete-ratio-threshold = 0.02 } }`,
		`{ use = "paimon", options = { "num-sorted-run.compaction-trigger" = 100 } }`:      `{ use = "paimon" }`,
	} {
		base := simulated(t, load(t, entry), 1)
		y := newYardstick(base, base.Runs[0].Label, "write_amp")
		if got, own := y.grade(simulated(t, load(t, lazy), 1).Runs), y.grade(base.Runs); got.value >= own.value || got.fault != leavesWork {
			t.Errorf("%s: got %+v against %+v, want a lower value and work left undone", lazy, got, own)
		}
	}
	// In a shorter run, one more file by chance passes for a pile.
	r := tuned(t, load(t, `{ use = "iceberg-eq" }`, "phases.0.commits=36"), "write_amp", 0).Systems[0]
	if r.Outcome != Improved || r.Tuned.Metrics["merge_width_max"].Mean > 2*r.Default.Metrics["merge_width_max"].Mean {
		t.Errorf("%s, with a merge width of %v", r.Outcome, r.Tuned.Metrics["merge_width_max"])
	}
}

func TestKeepingTheWriterWaitingDoesNotWin(t *testing.T) {
	// Each rewrite of the table keeps the writer out for minutes.
	const usual, hindered = `{ use = "dv", maintenance = { compact_every = "never" } }`, `{ use = "dv", options = { rewrite-all = true } }`
	for checks, want := range map[string]fault{"checks=[]": delaysChanges, `checks=[{ expect = "freshness_s_max < 1 h" }]`: noFault} {
		sets := []string{checks, "environment.encode_speed=3 KB/s"}
		base := simulated(t, load(t, usual, sets...), 1)
		got := newYardstick(base, base.Runs[0].Label, "puts").grade(simulated(t, load(t, hindered, sets...), 1).Runs)
		if got.fault != want {
			t.Errorf("with %s: got %+v", checks, got)
		}
	}
}

const cowInOneTask = `{ use = "cow", options = { "spark.sql.shuffle.partitions" = 1 } }`

func TestAResultAtTheEdgeIsMarked(t *testing.T) {
	// Copy-on-write copies less, the smaller its files are.
	s := load(t, cowInOneTask, "phases.0.rate=2/min", "table.file_size=256KB")
	if k := tuned(t, s, "bytes_ingest", 0).Systems[0].Knobs[0]; k.Tuned != "64 KB" || k.Edge != "lowest" {
		t.Errorf("got %+v", k)
	}
}

func TestACheckOnAnotherSystemMeansItsDefault(t *testing.T) {
	s := load(t, `{ use = "paimon", options = { bucket = 4 } }, `+cowInOneTask, `checks=[{ expect = "puts < 0.9 * cow" }]`)
	r := tuned(t, s, "cost_month_usd", 0)
	paimon, cow := r.Systems[0], r.Systems[1]
	puts := paimon.Tuned.Metrics["puts"].Mean
	if paimon.Outcome != Fixed || puts >= 0.9*cow.Default.Metrics["puts"].Mean || cow.Outcome != Improved {
		t.Errorf("paimon is %s at %v puts, and cow %s from %v", paimon.Outcome, puts, cow.Outcome, cow.Default.Metrics["puts"])
	}
	want := []scenarios.Check{{System: "paimon", Expect: s.Checks[0].Expect}, {System: "paimon-tuned", Expect: s.Checks[0].Expect}}
	if !slices.Equal(r.Scenario.Checks, want) {
		t.Errorf("the tuned scenario checks %v", r.Scenario.Checks)
	}
}

func TestAPhaseKeepsItsOwnSchedule(t *testing.T) {
	r := tuned(t, load(t, `{ use = "dv" }`, "phases.0.maintenance.compact_every=6min"), "cost_month_usd", 0)
	for _, entry := range r.Scenario.Systems {
		if entry.Maintenance.CompactEvery != nil {
			t.Errorf("%s overrides it", entry.Label)
		}
	}
}

func TestTheSustainedRateIsWhereLagStartsToGrow(t *testing.T) {
	// Updates alone would never outrun it: however many there are, a batch holds each key once.
	slow := []string{"environment.encode_speed=3 KB/s", "environment.writers=1", "phases.0.mix={ insert = 1 }"}
	rate := tuned(t, load(t, `{ use = "paimon", options = { bucket = 1 } }`, slow...), "cost_month_usd", 1024).Systems[0].Default.Sustains
	if rate.Bound != "" || math.Abs(rate.ChangesPerSecond/rate.Factor-10) > 1e-9 {
		t.Fatalf("got %+v", rate)
	}
	lag := func(factor float64) float64 {
		s := load(t, `{ use = "paimon", options = { bucket = 1 } }`, append(slow, fmt.Sprintf("phases.0.rate=%.0f/s", factor*rate.ChangesPerSecond))...)
		return simulated(t, s, 1).Runs[0].Metrics["lag_s"]
	}
	if at, above := lag(1), lag(3); at > 300 || above < 900 {
		t.Errorf("at %.0f/s the lag ends at %.0f s, and at three times that at %.0f s", rate.ChangesPerSecond, at, above)
	}
}

func TestStatementsHaveThePaddingColumn(t *testing.T) {
	for size, want := range map[string]bool{"200 B": true, "48 B": false} {
		s, err := scenarios.Parse("padded.toml", []byte(`phases = [{ commits = 1, batch = 1 }]
			table = { rows = 10, row_size = "`+size+`" }`))
		if err != nil {
			t.Fatal(err)
		}
		tuner, err := New(s, Options{Minimize: "puts", Simulate: true})
		if err != nil {
			t.Fatal(err)
		}
		schema, err := tuner.schema()
		if got := err == nil && schema.Fields[len(schema.Fields)-1].Name == "payload"; got != want {
			t.Errorf("%s: got %v (%v)", size, schema.Fields, err)
		}
	}
}

func TestReadsStayFastUnlessSomethingSaysWhatTheyAreWorth(t *testing.T) {
	const usual, lazy = `{ use = "paimon" }`, `{ use = "paimon", options = { bucket = 32 } }`
	for name, c := range map[string]struct {
		metric string
		sets   []string
		want   fault
	}{
		"nothing":              {"cost_month_usd", nil, slowsReads},
		"a rate":               {"cost_month_usd", []string{"reads.scan.rate=1/h"}, noFault},
		"a rate, but no price": {"bytes_load", []string{"reads.scan.rate=1/h"}, slowsReads},
		"a check":              {"bytes_load", []string{`checks=[{ expect = "scan_est_ms < 1 h" }]`}, noFault},
	} {
		y := newYardstick(simulated(t, load(t, usual, c.sets...), 1), "paimon", c.metric)
		if got := y.grade(simulated(t, load(t, lazy, c.sets...), 1).Runs); got.fault != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWorkersAreSearchedToPassACheck(t *testing.T) {
	sets := []string{"environment.writers=auto", "table.rows=5M", "table.file_size=8MB", "maintenance.compact_every=6min", "reads=[]"}
	usual := simulated(t, load(t, `{ use = "dv" }`, sets...), 1).Runs[0].Metrics
	check := fmt.Sprintf(`checks=[{ expect = "commit_p95_s < %g" }]`, 0.6*usual["commit_p95_s"])
	system := tuned(t, load(t, `{ use = "dv" }`, append(sets, check)...), "cost_month_usd", 0).Systems[0]
	writers := system.Tuned.Metrics["writers"].Mean
	if system.Outcome != Fixed || writers < 2*usual["writers"] || !strings.Contains(system.Scripts[0].Text(), fmt.Sprint("Give the writer ", writers, " vCPUs")) {
		t.Errorf("%s, with %v writers against %v", system.Outcome, writers, usual["writers"])
	}
}
