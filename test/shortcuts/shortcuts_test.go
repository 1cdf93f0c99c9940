package shortcuts

import (
	"flag"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
	"github.com/wabench/wabench/test/slow"
)

var whole = flag.Bool("whole", false, "compare on every scenario, and rewrite the tables in results")

var headline = []string{"bytes_written", "stored_bytes_mean", "requests", "scan_est_ms", "point_est_ms", "cost_month_usd"}

// The short cuts aim to be near in nine cases of ten, and never far.
const near, far = 0.10, 0.25

func figure(run simulator.SystemRun, metric string) float64 {
	if metric == "requests" {
		return run.Metrics["puts"] + run.Metrics["gets"]
	}
	return run.Metrics[metric]
}

// pair is one system with its short cuts and without.
type pair struct{ short, exact simulator.SystemRun }

// gap is NaN for a read that the scenario does not have.
func (p pair) gap(metric string) float64 { return figure(p.short, metric)/figure(p.exact, metric) - 1 }

func fallsBehind(run simulator.SystemRun) bool {
	return series.PaceOf(series.Of(run.Series, "lag_s"), run.IntervalSeconds) == series.FallsBehind
}

// wantNear compares every system of a scenario, which must each take a short cut. Further metrics may be off by half as much again.
func wantNear(t *testing.T, horizon time.Duration, text string, further ...string) {
	t.Parallel()
	s, err := scenarios.Parse("small.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	tr := trialOf(s, horizon, "")
	for _, system := range s.Systems {
		p := pair{tr.simulate(t, system.Label, false), tr.exact(t, system.Label)}
		if none := (simulator.ShortCuts{}); p.short.ShortCuts == none || p.exact.ShortCuts != none {
			t.Errorf("%s took the short cuts %+v, and %+v when exact", system.Label, p.short.ShortCuts, p.exact.ShortCuts)
		}
		for _, metric := range append(further, headline...) {
			if gap := p.gap(metric); math.Abs(gap) > near && (math.Abs(gap) > 1.5*near || slices.Contains(headline, metric)) {
				t.Errorf("%s: %s is off by %.0f%%", system.Label, metric, 100*gap)
			}
		}
		if fallsBehind(p.short) != fallsBehind(p.exact) {
			t.Errorf("%s falls behind: %t, and %t when exact", system.Label, fallsBehind(p.short), fallsBehind(p.exact))
		}
	}
}

const day = 24 * time.Hour

// Retention is short, so that what is stored is mostly what leaps have to make up.
func TestLeapsKeepHistoryAndDeletes(t *testing.T) {
	wantNear(t, 6*day, `table = { rows = "2M", file_size = "8 MB", partitions = 5 }
		phases = [{ duration = "1 h", rate = "5/s", mix = { insert = 50, update = 50 }, locality = { kind = "recent", window = "6 h", share = "99%" } }]
		maintenance = { compact_every = "20 min", retain = "1 d" }
		environment = { writers = 1 }
		systems = [{ use = "iceberg-mor" }, { use = "iceberg-eq" }, { use = "delta-dv" }]`,
		"commits", "bytes_metadata", "stored_files_mean", "delete_files_mean", "freshness_s_mean")
}

func TestFourBucketsStandForEighteen(t *testing.T) {
	wantNear(t, 2*day, `table = { rows = "20M" }
		phases = [{ duration = "1 h", rate = "100/s", mix = { insert = 50, update = 50 } }]
		systems = [{ use = "paimon", options = { bucket = 18 } }, { use = "lsm-leveled", options = { bucket = 18 } }]`,
		"data_files_mean", "stored_files_mean", "cpu_compaction_s")
}

func TestSlowEightTenantsStandForForty(t *testing.T) {
	slow.Only(t)
	wantNear(t, day, `table = { rows = "40M", partitions = 40, partition_by = "tenant" }
		phases = [{ duration = "1 h", rate = "200/s", mix = { insert = 20, update = 75, delete = 5 } }]
		environment = { writers = 2 }
		systems = [{ use = "paimon-dv", options = { bucket = 4 } }, { use = "iceberg-eq" }, { use = "iceberg-dv" }, { use = "delta-dv" }, { use = "delta-rs" }]`,
		"commits", "data_files_mean")
}

// The purge rewrites much of the table, and comes only twice.
func TestSlowARecurringPhaseIsNotLeaptOver(t *testing.T) {
	slow.Only(t)
	wantNear(t, 12*day, `table = { rows = "20M", file_size = "32 MB" }
		phases = [
		  { duration = "1 h", rate = "2/s", mix = { insert = 1 } },
		  { commits = 1, every = "7 d", at = "2 d", batch = "7M", mix = { delete = 1 } },
		]
		maintenance = { compact_every = "30 min", retain = "1 h" }
		systems = [{ use = "iceberg-dv" }, { use = "delta-dv" }]`, "bytes_data", "stored_bytes_max", "live_rows")
}

func TestLeapsKeepTheClusterAndItsBill(t *testing.T) {
	t.Parallel()
	s, err := scenarios.Parse("small.toml", []byte(`horizon = "6 d"
		table = { rows = "40M", file_size = "64 MB" }
		phases = [{ duration = "1 h", rate = "5/s" }]
		maintenance = { compact_every = "20 min", retain = "1 d" }
		reads = []
		systems = [{ use = "iceberg-dv" }]`))
	if err != nil {
		t.Fatal(err)
	}
	tr := trial{Scenario: s}
	p := pair{tr.simulate(t, "iceberg-dv", false), tr.simulate(t, "iceberg-dv", true)}
	if p.short.ShortCuts.LeaptSeconds == 0 || p.exact.Metrics["writers"] < 2 {
		t.Fatalf("%v writers took the short cuts %+v", p.exact.Metrics["writers"], p.short.ShortCuts)
	}
	for _, metric := range []string{"writers", "compactors", "writer_utilization", "cost_writer_usd", "cost_maintenance_usd"} {
		if gap := p.gap(metric); !(math.Abs(gap) <= near) {
			t.Errorf("%s is off by %.0f%%", metric, 100*gap)
		}
	}
}
