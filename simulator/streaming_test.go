package simulator

import (
	"math"
	"testing"
)

const tieredEachMinute = `
table = { rows = 1000, columns = [{ name = "count", type = "int" }] }
phases = [{ commits = 30, commit_every = "20 s", batch = 100 }]
reads = [{ kind = "point", count = 3 }]
systems = [{ use = "fluss", options = { "bucket.num" = 4, "table.datalake.freshness" = "1 min" } }, { use = "paimon" }]
`

func TestTieringLagsOnTooFewCompactors(t *testing.T) {
	lag := func(sets ...string) float64 {
		return metric(t, simulate(t, tieredEachMinute, append(sets, "environment.put_latency=10s")...).Runs[0], "tiering_lag_s_max")
	}
	// A job stores two files for each bucket.
	if few, many := lag("environment.compactors=1"), lag("environment.compactors=8"); few < many+60 || many < 45 {
		t.Errorf("the lake lags by %.0f s with one compactor, and by %.0f s with eight", few, many)
	}
}

func TestARewriteBesideAStreamCanMissItsTurns(t *testing.T) {
	const text = `
reads = []
table = { rows = 100 }
phases = [{ commits = 10, batch = 1 }]
maintenance = { compact_every = "1 min" }
systems = [{ use = "iceberg-eq", options = { rewrite-all = true } }]
`
	wantMetrics(t, simulate(t, text).Runs[0], figures{"compaction_overruns": 0})
	// Only the rewrite decodes rows.
	slow := simulate(t, text, "table.rows=5000", "environment.decode_speed=4 KB/s").Runs[0]
	wantBetween(t, slow, "compaction_overruns", 3, 9)
}

func TestAKeyStoreAnswersLookups(t *testing.T) {
	runs := simulate(t, tieredEachMinute).Runs
	wantMetrics(t, runs[0], figures{"point_requests": 0, "point_bytes": 4096})
	wantBetween(t, runs[0], "point_est_ms", 1, 2)
	wantBetween(t, runs[1], "point_est_ms", 100, math.Inf(1))
}

func TestMoreWritersChangeNothingThatAnLSMWrites(t *testing.T) {
	const text = `
reads = []
table = { rows = 5000, file_size = "32 KB" }
phases = [{ commits = 20, batch = 200 }]
systems = [{ use = "paimon" }, { use = "lsm-leveled" }]
`
	few, many := simulate(t, text, "environment.writers=2").Runs, simulate(t, text, "environment.writers=64").Runs
	for i := range few {
		wantMetrics(t, many[i], figures{"rows_written": metric(t, few[i], "rows_written")})
	}
}

func TestABucketsWriterIsOpenedAgainOnlyAfterTwoIdleCommits(t *testing.T) {
	// One change a commit goes to one of two buckets.
	const text = `
reads = []
table = { rows = 100 }
phases = [{ commits = 40, batch = 1 }]
maintenance = { compact_every = "never", expire_every = "never" }
systems = [{ use = "paimon", options = { bucket = 2, write-only = true } }]
`
	gets := func(sets ...string) float64 { return metric(t, simulate(t, text, sets...).Runs[0], "gets") }
	if sparse, dense := gets(), gets("phases.0.batch=50"); sparse < dense+10 {
		t.Errorf("%.0f requests where buckets fall idle, and %.0f where none does", sparse, dense)
	}
}
