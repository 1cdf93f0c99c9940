package simulator

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wabench/wabench/scenarios"
)

func TestWriteAmplification(t *testing.T) {
	o := simulate(t, `
reads = []
table = { rows = 1000 }
phases = [
  { name = "new", commits = 2, batch = 50, mix = { insert = 1 } },
  { name = "same", commits = 3, batch = 100, mix = { noop = 1 } },
]`+useAll())
	for _, run := range o.Runs {
		written, rowBytes := metric(t, run, "bytes_written"), metric(t, run, "row_bytes")
		wantMetrics(t, run, figures{
			"changes": 400, "commits": 5, "live_rows": 1100,
			"write_amp":           written / (400 * rowBytes),
			"write_amp_effective": written / (100 * rowBytes),
			"write_amp_ingest":    metric(t, run, "bytes_ingest") / (400 * rowBytes),
			"write_amp_rows":      metric(t, run, "rows_written") / 400,
			"stored_amp":          metric(t, run, "stored_bytes") / (1100 * rowBytes),
		})
		// The others write new rows later, twice, or into files that they have.
		writesOnce := !slices.Contains([]string{"fluss", "paimon-dv", "hudi-cow", "hudi-mor"}, run.System)
		if got := run.Phases[0].Metrics["rows_written"]; writesOnce && got != 100 {
			t.Errorf("%s: 100 inserts wrote %v rows", run.Label, got)
		}
		if value, ok := run.Phases[1].Metrics["write_amp_effective"]; ok {
			t.Errorf("%s: a phase that altered no row has write_amp_effective = %v", run.Label, value)
		}
	}
}

func TestIdleTableHasNoFlowsAndNoRatiosOfThem(t *testing.T) {
	for _, run := range simulate(t, "table = { rows = 100 }\nphases = [{ duration = '5 min', rate = 0 }]"+useAll()).Runs {
		wantMetrics(t, run, figures{"bytes_written": 0, "commits": 0, "settle_bytes_max": 0, "debt_bytes_max": 0, "merge_width": 1})
		for _, name := range []string{"write_amp", "write_amp_rows", "commit_p95_s", "lag_s", "freshness_s_max"} {
			if value, ok := run.Metrics[name]; ok {
				t.Errorf("%s: %s = %v, want none", run.Label, name, value)
			}
		}
	}
}

// One bucket or file gets an insert a minute. At five small files, both systems want to compact.
func TestDebt(t *testing.T) {
	const text = `
reads = []
table = { rows = 0 }
phases = [{ commits = 5, batch = 10, mix = { insert = 1 } }]
` + instant
	const oneTask = "systems.0.options.spark.sql.shuffle.partitions=1"
	owing := simulate(t, text+use("iceberg-cow"), oneTask, "maintenance.compact_every=never").Runs[0]
	wantMetrics(t, owing, figures{"debt_bytes": metric(t, owing, "bytes_data"), "debt_bytes_mean": 0, "settle_bytes": 0})
	// There are 0, 1, 2, 3 and 4 files for a minute each.
	wantMetrics(t, owing, figures{"data_files": 5, "data_files_max": 5, "data_files_mean": 2})

	paid := simulate(t, text+use("iceberg-cow"), oneTask, "maintenance.compact_every=5min").Runs[0]
	wantMetrics(t, paid, figures{"debt_bytes": 0, "debt_bytes_max": metric(t, owing, "bytes_data"), "data_files": 1})

	lsm := simulate(t, text+use("paimon", "bucket = 1")).Runs[0]
	wantMetrics(t, lsm, figures{"debt_bytes": 0, "debt_bytes_max": float64(lsm.BytesByLevel[0]), "l0_files_max": 5, "sorted_runs": 1})
}

// A tenth of the first of four equal files is deleted. Settling rewrites what is left of it.
func TestSettleBytes(t *testing.T) {
	const text = `
reads = []
table = { rows = 4000, file_size = "1 KB" }
phases = [{ commits = 1, batch = 100, mix = { delete = 1 }, locality = { kind = "oldest", window = 500 } }]
environment = { writers = 1 }
`
	o := simulate(t, text+use("iceberg-cow")+use("iceberg-mor")+use("iceberg-dv")+use("iceberg-eq"))
	rewritten := metric(t, o.Runs[0], "bytes_data")
	wantMetrics(t, o.Runs[0], figures{"settle_bytes": 0, "rows_written": 900})
	for i, memory := range []float64{1000 / 8, 1000 / 8, 100 * 8} {
		run := o.Runs[i+1]
		wantBetween(t, run, "settle_bytes", 0.97*rewritten, 1.03*rewritten)
		wantMetrics(t, run, figures{"rows_written": 0, "delete_files": 1, "merge_width": 2, "delete_memory_bytes": memory})
	}
}

// The run lasts 4 minutes, so a month repeats it 10,800 times.
func TestCosts(t *testing.T) {
	const text = `
table = { rows = 500 }
phases = [{ commits = 4, batch = 20 }]
reads = [{ kind = "scan", every = "2 min" }]
` + instant + `
storage_price = 1000
put_price = 5
get_price = 2
worker_price = 3
billing = "shared"
`
	const repeats = 10_800
	sets := []string{"environment.put_latency=1s", "environment.get_latency=500ms"}
	unread, read := simulate(t, text+useAll(), sets...), simulate(t, text+useAll(), append(sets, "reads.0.rate=1/day")...)
	for i, run := range unread.Runs {
		// A listing counts and waits as a read does, and costs 3 more, as a write does.
		puts, gets, lists := metric(t, run, "puts"), metric(t, run, "gets"), float64(unread.Tables[i].Report().Work.Lists)
		// Storage is the mean of the last quarter.
		var stored float64
		times := run.Series["time_s"]
		for at := range len(times) - 1 {
			stored += run.Series["stored_bytes"][at] * max(times[at+1]-max(times[at], 180), 0) / 60
		}
		storage, requests, compute := stored/(1<<30)*1000, repeats*(5*puts+2*gets+3*lists)/1000, repeats*(puts+gets/2)/3600*3
		wantMetrics(t, run, figures{
			"cost_storage_usd": storage, "cost_requests_usd": requests, "cost_compute_usd": compute,
			"cost_month_usd": storage + requests + compute,
		})
		scans := read.Tables[i].Report().Reads[0]
		monthly := 30 / float64(len(scans.Series["time_s"]))
		scanGets, scanLists, overlapped := 30*metric(t, read.Runs[i], "scan_requests"), monthly*float64(scans.Work.Lists), monthly*float64(scans.Work.AsyncGets)
		wantMetrics(t, read.Runs[i], figures{
			"gets": gets, "cost_requests_usd": requests + (2*scanGets+3*scanLists)/1000, "cost_compute_usd": compute + (scanGets-overlapped)/2/3600*3,
		})
	}
}

// The only scan comes after a compaction, but the worst one would have come just before it.
func TestWorstReadIncludesTheMomentBeforeCompaction(t *testing.T) {
	const text = `
table = { rows = 100 }
phases = [{ commits = 5, batch = 10, mix = { insert = 1 } }, { duration = "1 min", rate = 0 }]
reads = [{ kind = "scan", every = "1 h" }]
` + instant + "readers = 1"
	run := func(every string) SystemRun {
		return simulate(t, text+use("iceberg-dv"), "environment.get_latency=1s", "maintenance.compact_every="+every).Runs[0]
	}
	compacted, left := run("5min"), run("never")
	wantMetrics(t, left, figures{"scan_est_ms": 1000 * metric(t, left, "scan_requests"), "data_files": 6})
	worst := metric(t, left, "scan_est_ms")
	wantMetrics(t, compacted, figures{"scan_est_max_ms": worst, "data_files": 1})
	// Each of the five files that went took a tail, a footer and a row group.
	wantBetween(t, compacted, "scan_est_ms", 3000, worst-5*3000+1)
}

func TestRowBytes(t *testing.T) {
	rowBytes := func(table string) float64 {
		s, err := scenarios.Parse("test.toml", []byte("phases = [{ commits = 1, batch = 1 }]\n[table]\nrows = 1\n"+table))
		if err != nil {
			t.Fatal(err)
		}
		lab, err := New(s, Options{})
		if err != nil {
			t.Fatal(err)
		}
		return lab.Preview().Runs[0].Metrics["row_bytes"]
	}
	if got := rowBytes(""); got < 45 || got > 55 {
		t.Errorf("the default row takes %.1f bytes, want about 50", got)
	}
	_, err := tryLab("table = { rows = 1, row_size = 20 }\nphases = [{ commits = 1, batch = 1 }]", Options{})
	wantError(t, err, "test.toml:1", "give table.columns")
}

// The size is taken from a table that was written, and not from the reference that set the padding.
func TestRowSizeIsWhatATableStores(t *testing.T) {
	for _, codec := range []string{"zstd", "snappy", "none"} {
		for _, size := range []float64{150, 1024} {
			text := fmt.Sprintf("reads = []\ntable = { rows = 2000, row_size = %v, codec = %q }\nphases = [{ duration = '1 min', rate = 0 }]", size, codec)
			run := simulate(t, text+use("iceberg-cow")).Runs[0]
			wantBetween(t, run, "row_bytes", 0.9*size, 1.1*size)
			wantBetween(t, run, "bytes_load", 0.9*size*2000, 1.1*size*2000)
		}
	}
}
