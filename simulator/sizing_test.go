package simulator

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const sized = `
reads = []
environment = { writers = "auto", compactors = "auto" }
[table]
rows = "50M"
[[phases]]
duration = "6 h"
rate = "500/s"
mix = { insert = 1, update = 4 }
locality = { kind = "recent", window = "5%", share = "99.9%" }
`

func meetsRule(run SystemRun) bool {
	m := run.AtHorizon().Metrics
	return m["writer_utilization"] <= 0.7 && m["compactor_utilization"] <= 0.7 && m["late_share"] <= 0.05 && m["late_job_share"] <= 0.05 && run.Cluster.Shortfall == ""
}

func pin(pool string, n float64) string { return fmt.Sprint("systems.0.", pool, "=", n) }

func TestAutoIsTheFewestWritersThatMeetTheRule(t *testing.T) {
	for _, system := range []string{"iceberg-cow", "iceberg-dv", "delta-dv", "hudi-mor"} {
		run := resultOf(t, sized+use(system), simulating).Runs[0]
		writers, compactors := run.Metrics["writers"], pin("compactors", run.Metrics["compactors"])
		if !meetsRule(run) || writers < 2 || run.Metrics["commit_p95_s"] > 61 {
			t.Errorf("%s has %v writers, with %v", system, writers, run.Metrics)
		}
		if pinned := resultOf(t, sized+use(system), simulating, pin("writers", writers), compactors).Runs[0]; !reflect.DeepEqual(pinned, run) {
			t.Errorf("%s gives other figures when its workers are pinned", system)
		}
		if fewer := resultOf(t, sized+use(system), simulating, pin("writers", float64(int(writers*0.8))), compactors).Runs[0]; meetsRule(fewer) {
			t.Errorf("%s has %v writers, and %v would do", system, writers, fewer.Metrics["writers"])
		}
	}
}

func TestTheBusiestHourOfTheHorizonDecides(t *testing.T) {
	text := `
		reads = []
		table = { rows = 1000, columns = [{ name = "n", type = "int" }] }
		phases = [{ duration = "1 h", commit_every = "10 min", rate = "100/s" }, { every = "2 d", at = "30 h", duration = "1 h", commit_every = "10 min", rate = "100k/s" }]
		environment = { writers = "auto", shuffle_speed = "1 MB/s" }` + use("iceberg-eq")
	calm, peak := resultOf(t, text, simulating, "horizon=1d").Runs[0], resultOf(t, text, simulating, "horizon=2d").Runs[0]
	writers, busy := peak.Metrics["writers"], peak.Horizon.Metrics["writer_utilization"]
	if calm.Metrics["writers"] != 1 || writers < 2 || busy > 0.7 || busy*writers/(writers-1) <= 0.7 || peak.Metrics["writer_utilization"] > 0.01 {
		t.Errorf("a calm day has %v writers, and the peak %v at %v", calm.Metrics["writers"], writers, busy)
	}
}

func TestARunOnRowsHasTheWorkersOfItsSimulation(t *testing.T) {
	text := "reads = []\ntable = { rows = '20k', file_size = '64 KB' }\nphases = [{ commits = 6, batch = 500, commit_every = '5 s' }]\nenvironment = { writers = 'auto' }" + use("iceberg-dv")
	want := resultOf(t, text, simulating).Runs[0].Metrics["writers"]
	if got := simulate(t, text).Runs[0].Metrics["writers"]; got != want || want < 2 {
		t.Errorf("got %v writers, want %v", got, want)
	}
}

func TestAShortfallSaysWhy(t *testing.T) {
	for want, sets := range map[string][]string{
		"misses its 1 min interval with 1 writer: it needs":                              {"systems.0.writers=1"},
		"misses its 1 min interval on any number of writers: a commit takes at least 1.": {"environment.commit_latency=90s"},
		"mostly planning and committing the statement":                                   {"environment.commit_latency=90s"},
		"every compaction loses its conflict":                                            {"maintenance.concurrent=true", "maintenance.compact_every=10min", "phases.0.commit_every=20s", "systems.0.use=delta-dv"},
		"falls behind with 1 writer":                                                     {"systems.0.writers=1", "systems.0.max_batch=30k"},
	} {
		r := resultOf(t, sized+use("iceberg-dv"), simulating, sets...)
		run := r.Runs[0]
		if !strings.Contains(run.Cluster.Shortfall, want) || len(r.Recommendation.Labels) > 0 || !strings.Contains(r.Recommendation.Reason, want) {
			t.Errorf("got %q and %+v, want %q", run.Cluster.Shortfall, r.Recommendation, want)
		}
		// Workers that cannot help are not bought.
		if run.Metrics["writers"] > 3 {
			t.Errorf("%s: it has %v writers", want, run.Metrics["writers"])
		}
	}
}

func TestCompactorsKeepAJobShortWhileTheWriterWaits(t *testing.T) {
	sets := []string{"table.file_size=32MB", "phases.0.locality={ kind = 'uniform' }", "systems.0.options.delete-file-threshold=1"}
	run := resultOf(t, sized+use("iceberg-dv"), simulating, sets...).Runs[0]
	half := resultOf(t, sized+use("iceberg-dv"), simulating, append(sets, pin("compactors", float64(int(run.Metrics["compactors"]/2))))...).Runs[0]
	// An hourly job may hold the writer for 5% of that hour.
	if run.Metrics["lag_s_max"] > 200 || half.Metrics["lag_s_max"] < 200 {
		t.Errorf("%v compactors lag by %v s, and half of them by %v s", run.Metrics["compactors"], run.Metrics["lag_s_max"], half.Metrics["lag_s_max"])
	}
}

func TestALargeNeedIsNotTakenForALimit(t *testing.T) {
	sets := []string{"table.rows=1B", "phases.0.locality={ kind = 'uniform' }", "phases.0.duration=20min", "phases.0.commit_every=2min"}
	if run := resultOf(t, sized+use("iceberg-cow"), simulating, sets...).Runs[0]; !meetsRule(run) || run.Metrics["writers"] < 50 {
		t.Errorf("it has %v writers, and %s", run.Metrics["writers"], run.Cluster.Shortfall)
	}
}
