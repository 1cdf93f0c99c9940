package simulator

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/formats/cow"
	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
)

const steady = `
reads = [{ kind = "scan", rate = "1/h" }]
[table]
rows = 4000
[[phases]]
duration = "1 h"
commit_every = "10 min"
rate = "10/min"
mix = { insert = 1, update = 3 }
`

func resultOf(t *testing.T, text string, options Options, sets ...string) *Result {
	t.Helper()
	r, err := mustLab(t, text, options, sets...).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var simulating = Options{Simulate: true}

func TestAHorizonIsTheLongerSimulationBesideTheRun(t *testing.T) {
	text := steady + use("paimon") + use("iceberg-dv")
	long := resultOf(t, text, simulating, "phases.0.duration=1d", "horizon=1h")
	for _, options := range []Options{{}, simulating} {
		alone, r := resultOf(t, text, options), resultOf(t, text, options, "horizon=1d")
		for i, run := range r.Runs {
			if h := run.Horizon; h.Seconds != 86400 || h.Metrics["commits"] != 144 || !reflect.DeepEqual(h.Metrics, long.Runs[i].Metrics) {
				t.Errorf("%s: the horizon has %v, and a run of its length %v", run.Label, h.Metrics, long.Runs[i].Metrics)
			}
			for name, value := range run.Metrics {
				want := alone.Runs[i].Metrics[name]
				if strings.HasPrefix(name, "cost_") {
					want = run.Horizon.Metrics[name]
				}
				if value != want && r.Definitions[name].Basis != "timed" {
					t.Errorf("%s: %s = %v, want %v", run.Label, name, value, want)
				}
			}
			wantStorage := run.Horizon.Metrics["stored_bytes_mean"] / (1 << 30) * r.Scenario.Environment.StorageGBMonth
			if got := run.Metrics["cost_storage_usd"]; math.Abs(got/wantStorage-1) > 1e-9 {
				t.Errorf("%s: storage costs %v, and the mean stored bytes %v", run.Label, got, wantStorage)
			}
		}
	}
}

func TestAWeeklyPhaseComesWeekly(t *testing.T) {
	text := steady + `
		[[phases]]
		name = "purge"
		every = "7 d"
		at = "2 d"
		commits = 1
		batch = 30
		mix = { delete = 1 }` + use("delta-cow")
	daily := []string{"phases.0.duration=1d", "phases.0.commit_every=1d"}
	for set, want := range map[string]string{"seed=1": `"purge" never comes round`, "phases.purge.at=3h": "count it once in every 1 d"} {
		if warnings := mustLab(t, text, simulating, append(daily, set)...).Preview().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("with %s the warnings are %q, want %q", set, warnings, want)
		}
	}
	r := resultOf(t, text, simulating, append(daily, "horizon=30d")...)
	if purged := r.Runs[0].Horizon.Phases[1].Metrics["changes"]; purged != 4*30 || len(r.Warnings) > 0 {
		t.Errorf("%v rows were purged, with the warnings %q", purged, r.Warnings)
	}
}

func TestAHorizonEndsWhereItMust(t *testing.T) {
	for want, c := range map[string]struct {
		sets        []string
		maxFiles    int64
		least, most float64
	}{
		// 4,000 rows last for 40 commits of 100 deletes.
		"runs out of rows": {sets: []string{"phases.0.mix={delete=1}"}, least: 40 * 600, most: 40 * 600},
		"comes to hold":    {sets: []string{"maintenance.compact_every=never"}, maxFiles: 400, least: 3600, most: 200 * 600},
	} {
		r := resultOf(t, steady+use("iceberg-eq"), Options{Simulate: true, maxFiles: c.maxFiles}, append(c.sets, "horizon=30d")...)
		h := r.Runs[0].Horizon
		says := func(warning string) bool {
			return strings.Contains(warning, want) && strings.Contains(warning, "instead of 30 d")
		}
		if h.Seconds < c.least || h.Seconds > c.most || !strings.Contains(h.EndedBy, want) || !slices.ContainsFunc(r.Warnings, says) {
			t.Errorf("want %q: it ends after %v s, because %q, with the warnings %q", want, h.Seconds, h.EndedBy, r.Warnings)
		}
		if c.maxFiles > 0 && h.Metrics["data_files"]+h.Metrics["delete_files"] > float64(c.maxFiles) {
			t.Errorf("it ends with %v data files and %v delete files", h.Metrics["data_files"], h.Metrics["delete_files"])
		}
	}
}

func TestARunThatPassesTheFileLimitIsStopped(t *testing.T) {
	lab := mustLab(t, steady+use("paimon")+use("iceberg-eq"), Options{Simulate: true, maxFiles: 100}, "phases.0.duration=1d", "maintenance.compact_every=never")
	_, err := lab.Run(context.Background())
	wantError(t, err, "iceberg-eq comes to hold", "the limit is 100")
}

func TestChecksCanNameTheHorizon(t *testing.T) {
	text := steady + use("paimon") + "[[checks]]\nexpect = \"commits < 10\"\n[[checks]]\nexpect = \"Horizon.commits < 10\""
	if c := resultOf(t, text, simulating, "horizon=2h").Checks; !c[0].Passed || c[1].Passed || c[1].Value != 12 || c[1].Metric != "horizon.commits" {
		t.Errorf("got %+v", c)
	}
	_, err := tryLab(text, simulating)
	wantError(t, err, "has no horizon")
}

func TestTheFirstCompactionFindsTheLoadAtRest(t *testing.T) {
	text := "reads = []\n[table]\nrows = \"200M\"\npartitions = 3\n[[phases]]\nduration = \"1 d\"\ncommit_every = \"1 d\"\nrate = 0\n" + useAll() +
		use("iceberg-cow", `"write.target-file-size-bytes" = "64 MB"`, `"target-file-size-bytes" = "512 MB"`) + "label = \"small-writes\"\n" +
		use("delta-rs", `target_size = "1 GB"`) + "label = \"large-target\"\n"
	r := resultOf(t, text, simulating)
	for _, run := range r.Runs {
		if len(r.Runs) != len(systems.All)+2 || metric(t, run, "bytes_compaction") > 0 {
			t.Errorf("%s compacts %v bytes of an idle table", run.Label, run.Metrics["bytes_compaction"])
		}
	}
}

func TestALiquidTableIsLoadedClustered(t *testing.T) {
	r, _ := onCounts(t, "table = { rows = '3B' }\nphases = [{ duration = '3 h', commit_every = '30 min', batch = 1000, mix = { insert = 1 } }]\nreads = []\n"+
		use("delta-cow", `lab.clusterBy = "amount"`))
	m := r.Runs[0].Metrics
	if m["bytes_load"] < 100<<30 || m["bytes_written"] > m["bytes_load"]/1000 || m["stored_bytes_max"] > 1.01*m["bytes_load"] {
		t.Errorf("a load of %g bytes is followed by %g, and %g are stored", m["bytes_load"], m["bytes_written"], m["stored_bytes_max"])
	}
}

func TestOnlyASteadyScenarioThatCanBeSimulatedHasAMonthByDefault(t *testing.T) {
	const table, steady = "table = { rows = 100 }\n", "phases = [{ commits = 2, rate = '1/h', commit_every = '1 d' }]\nmaintenance = { compact_every = '1 d', expire_every = '1 d' }\n"
	plugin := Plugin{Name: "mine", Base: "iceberg-cow", Strategy: cow.Strategy{TargetFileBytes: 1 << 20}}
	for name, c := range map[string]struct {
		text, warning string
		days          float64
	}{
		"steady":        {table + steady + use("paimon"), "", 30},
		"story":         {table + "phases = [{ commits = 2, batch = 1 }]\n" + use("paimon"), "", 0},
		"not simulated": {table + steady + use("delta-cow", `lab.zorderBy = "updated_at"`), "there is no horizon", 0},
		"plug-in":       {table + steady + use("mine"), "the plug-in mine", 0},
		"asked for":     {"horizon = '3 d'\n" + table + steady + use("mine"), "", 3},
	} {
		s, err := scenarios.Parse("test.toml", []byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		lab, err := newLab(s, Options{Plugins: []Plugin{plugin}}, testReferenceRows)
		if err != nil {
			t.Fatal(err)
		}
		if sized := c.warning == ""; lab.choosesWorkers() != sized || !sized && lab.entries[0].built() != (engine.Workers{engine.Writers: 4, engine.Compactors: 2}) {
			t.Errorf("%s has the workers %v", name, lab.entries[0].workers)
		}
		warnings := strings.Join(lab.warnings, "\n")
		if days := lab.horizon.end.Hours() / 24; days != c.days || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s: the horizon is %g days, with the warnings %q", name, days, warnings)
		}
	}
}

// Each system leaps on its own, and a batch of a leap is drawn as one.
func TestShortCutsDoNotDependOnCores(t *testing.T) {
	text := "horizon = '6 d'\ntable = { rows = '1M', file_size = '4 MB' }\nphases = [{ duration = '1 h', rate = '1/s' }]\nmaintenance = { compact_every = '20 min' }\nenvironment = { compactors = 4 }\nreads = [{ kind = 'scan' }]\n" +
		use("iceberg-dv") + use("iceberg-eq")
	on := func(cores int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		r, err := mustLab(t, text, Options{Simulate: true}).Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if leapt := r.Runs[0].Horizon.ShortCuts.LeaptSeconds; leapt < 3*24*3600 || r.Runs[0].Horizon.Metrics["commits"] != 6*24*60 {
			t.Errorf("%g s were leapt, for %g commits", leapt, r.Runs[0].Horizon.Metrics["commits"])
		}
		data, _ := json.Marshal(r)
		return data
	}
	if !bytes.Equal(on(1), on(4)) {
		t.Error("the results differ")
	}
}
