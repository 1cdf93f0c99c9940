package simulator

import (
	"math"
	"slices"
	"testing"
)

// Each commit takes 90 s and one is due every 60 s. A batch's oldest change came 60 s before it was due.
func TestSlowCommitsLag(t *testing.T) {
	const text = `
reads = []
table = { rows = 100 }
phases = [{ commits = 4, batch = 10 }, { duration = "10 min", rate = 0 }, { commits = 1, batch = 10 }]
` + instant
	for maxBatch, want := range map[string]figures{
		// They start at 60, 150 and 240 s, when two batches are there, and on time after the pause.
		"20": {"commits": 4, "lag_s_max": 60, "lag_s_mean": 22.5, "freshness_s_max": 210, "freshness_s_mean": 172.5},
		// The fourth batch has to wait until 330 s.
		"19": {"commits": 5, "lag_s_max": 90, "lag_s_mean": 36, "freshness_s_max": 240, "freshness_s_mean": 186},
	} {
		for _, run := range simulate(t, text+useAll(), "environment.commit_latency=90s", "systems.*.max_batch="+maxBatch).Runs {
			wantMetrics(t, run, want)
			wantMetrics(t, run, figures{"lag_s": 0, "freshness_s": 150, "commit_p95_s": 90, "commit_max_s": 90, "stall_s": 0, "changes": 50})
		}
	}
}

// idleRewrites leaves a table of 100 rows alone for a minute, so that rewrites of all of it can be
// counted by the rows written.
const idleRewrites = `
reads = []
table = { rows = 100 }
phases = [{ duration = "30 s", commit_every = "1 s", rate = 0 }, { duration = "30 s", commit_every = "1 s", rate = 0 }]
maintenance = { compact_every = "10 s" }
` + instant

func TestCompactionSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		sets []string
		jobs float64
	}{
		"every tick, the last instant included": {nil, 6},
		// Jobs run from 10 to 35 s and from 40 to 65 s.
		"ticks during a job are skipped": {[]string{"environment.commit_latency=25s"}, 2},
		"never":                          {[]string{"maintenance.compact_every=never"}, 0},
		// 10, 20 and 30 s, and then 45 and 60 s.
		"a phase overrides the scenario": {[]string{"phases.1.maintenance.compact_every=15s"}, 5},
		"a phase switches it off":        {[]string{"phases.0.maintenance.compact_every=never"}, 3},
		"a system overrides a phase":     {[]string{"phases.1.maintenance.compact_every=15s", "systems.*.maintenance.compact_every=30s"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			for _, run := range simulate(t, idleRewrites+useAllWith("rewrite-all", "true"), c.sets...).Runs {
				wantMetrics(t, run, figures{"rows_written": 100 * c.jobs, "conflicts": 0})
			}
		})
	}
}

// A job runs from 55 to 65 s, and a batch is due at 60 s. Everything takes 10 s.
const jobBeforeCommit = `
reads = []
table = { rows = 100 }
phases = [{ commits = 1, batch = 1 }]
maintenance = { compact_every = "55 s" }
` + instant

func TestMaintenanceBetweenCommitsDelaysTheWriter(t *testing.T) {
	for _, run := range simulate(t, jobBeforeCommit+useAllWith("rewrite-all", "true"), "environment.commit_latency=10s", "maintenance.concurrent=false").Runs {
		wantMetrics(t, run, figures{"lag_s": 5, "commit_max_s": 10, "freshness_s": 75, "conflicts": 0, "bytes_aborted": 0})
	}
}

func TestByDefaultMaintenancePausesAllButAStream(t *testing.T) {
	for _, run := range simulate(t, jobBeforeCommit+useAllWith("rewrite-all", "true"), "environment.commit_latency=10s").Runs {
		wantMetrics(t, run, figures{"lag_s": map[bool]float64{true: 0, false: 5}[run.System == "iceberg-eq"], "conflicts": 0})
	}
}

func TestWriterRedoesALostBatch(t *testing.T) {
	for system, want := range map[string]figures{
		"iceberg-cow": {"conflicts": 1, "commit_max_s": 20, "rows_written": 100 + 2*100},
		"iceberg-mor": {"conflicts": 1, "commit_max_s": 20, "rows_written": 100 + 2*1},
		"iceberg-dv":  {"conflicts": 1, "commit_max_s": 20, "rows_written": 100 + 2*1},
		// It never read the table, so nothing can change under it.
		"iceberg-eq": {"conflicts": 0, "commit_max_s": 10, "rows_written": 100 + 1},
	} {
		run := simulate(t, jobBeforeCommit+use(system, "rewrite-all = true"), "environment.commit_latency=10s", "maintenance.concurrent=true").Runs[0]
		wantMetrics(t, run, want)
		wantMetrics(t, run, figures{"commits": 1, "changes": 1, "lag_s": 0})
		wantBetween(t, run, "bytes_compaction", 1, math.Inf(1))
		if lost := metric(t, run, "bytes_aborted") > 0; lost != (want["conflicts"] > 0) {
			t.Errorf("%s: bytes_aborted = %v", system, run.Metrics["bytes_aborted"])
		}
	}
}

// The rewrite at 30 s encodes some 400 KB, which takes until long after the commits at 40 and 50 s.
const commitsDuringJob = `
reads = []
table = { rows = 5000 }
phases = [{ commits = 5, commit_every = "10 s", batch = 1 }]
maintenance = { compact_every = "30 s", concurrent = true }
` + instant

func TestSlowCompactionAgainstConcurrentDeletes(t *testing.T) {
	for _, c := range []struct {
		system, option string
		survives       bool
	}{
		{"iceberg-eq", "use-starting-sequence-number = true", true},
		{"iceberg-eq", "use-starting-sequence-number = false", false},
		{"iceberg-mor", "write.delete.granularity = 'file'", false},
		{"iceberg-mor", "write.delete.granularity = 'partition'", false},
		{"iceberg-dv", "use-starting-sequence-number = true", false},
	} {
		t.Run(c.system+" "+c.option, func(t *testing.T) {
			run := simulate(t, commitsDuringJob+use(c.system, "rewrite-all = true", c.option), "environment.encode_speed=4KB/s").Runs[0]
			// The lost rows count as written too.
			wantMetrics(t, run, figures{"rows_written": 5005, "lag_s_max": 0})
			if c.survives {
				wantMetrics(t, run, figures{"conflicts": 0, "bytes_aborted": 0, "data_files": 3})
			} else {
				wantMetrics(t, run, figures{"conflicts": 1, "bytes_compaction": 0, "data_files": 6})
				wantBetween(t, run, "bytes_aborted", 0.8*metric(t, run, "bytes_load"), math.Inf(1))
			}
		})
	}
}

// Every merge rewrites the whole table, which takes minutes, and a commit is due every 10 s.
const outrunCompactor = `
reads = []
table = { rows = 5000 }
phases = [{ commits = 12, commit_every = "10 s", batch = 20 }]
` + instant

func TestStopTrigger(t *testing.T) {
	for _, c := range []struct {
		system, stop, level string
		options             []string
		// Paimon tests its trigger before a flush, so it is capped one run above it. RocksDB waits
		// at its own. free is the level when all 12 flushes pile up, with the load if runs count.
		capped, free float64
	}{
		{"paimon", "num-sorted-run.stop-trigger", "sorted_runs_max", []string{"num-sorted-run.compaction-trigger = 2", "compaction.total-size-threshold = '1 GB'"}, 5, 13},
		{"lsm-leveled", "level0_stop_writes_trigger", "l0_files_max", []string{"level0_file_num_compaction_trigger = 1", "num_levels = 2"}, 4, 12},
	} {
		run := func(stop string) SystemRun {
			options := append(slices.Clone(c.options), "bucket = 1", c.stop+" = "+stop)
			return simulate(t, outrunCompactor+use(c.system, options...), "environment.encode_speed=2KB/s").Runs[0]
		}
		stopped, free := run("4"), run("1000")
		wantBetween(t, stopped, c.level, c.capped-1, c.capped)
		wantBetween(t, stopped, "stall_s", 100, math.Inf(1))
		wantBetween(t, stopped, "lag_s_max", 100, math.Inf(1))
		wantMetrics(t, free, figures{c.level: c.free, "stall_s": 0, "lag_s_max": 0})
		wantBetween(t, free, "debt_bytes_max", 0.9*metric(t, free, "bytes_load"), math.Inf(1))
	}
}

func TestRetention(t *testing.T) {
	// Commits at 1 to 6 min each replace the table's one file, and expiry follows the last.
	const text = `
reads = []
table = { rows = 100 }
phases = [{ commits = 6, batch = 1 }]
maintenance = { expire_every = "1 min" }
` + instant
	const option = "systems.0.options.history.expire."
	for name, c := range map[string]struct {
		sets  []string
		files int
	}{
		"an hour keeps all":            {nil, 7},
		"nothing but the current file": {[]string{"maintenance.retain=0"}, 1},
		"those of 4, 5 and 6 min":      {[]string{"maintenance.retain=150s"}, 3},
		"no expiry":                    {[]string{"maintenance.retain=0", "maintenance.expire_every=never"}, 7},
		"the last expiry was at 4 min": {[]string{"maintenance.retain=0", "maintenance.expire_every=4min"}, 3},
		"a least number of snapshots":  {[]string{"maintenance.retain=0", option + "min-snapshots-to-keep=4"}, 4},
		"phase over scenario":          {[]string{"phases.0.maintenance.retain=0"}, 1},
		"system over phase":            {[]string{"phases.0.maintenance.retain=0", "systems.0.maintenance.retain=90s"}, 2},
		"option over system":           {[]string{"systems.0.maintenance.retain=0", option + "max-snapshot-age-ms=150000"}, 3},
		"native is five days":          {[]string{"maintenance.retain=0", "systems.0.maintenance.retain=native"}, 7},
	} {
		if got := parquetFiles(simulate(t, text+use("iceberg-cow"), append(c.sets, "environment.writers=1")...).backends[0]); got != c.files {
			t.Errorf("%s: %d files are stored, want %d", name, got, c.files)
		}
	}
}

// Four batches are due a minute apart, and a commit takes 90 s. The third waits 60 s, takes two, and ends at 330 s.
func TestLagEndsWhenTheWriterCatchesUp(t *testing.T) {
	const text = `
reads = []
table = { rows = 100 }
phases = [{ commits = 4, batch = 10 }, { duration = "1 h", rate = 0 }]
maintenance = { compact_every = "never" }
` + instant
	run := simulate(t, text+use("iceberg-dv"), "environment.commit_latency=90s").Runs[0]
	wantMetrics(t, run, figures{"lag_s_max": 60, "lag_s": 0})
	last := len(run.Series["lag_s"]) - 1
	for run.Series["lag_s"][last] == 0 {
		last--
	}
	if caughtUp := run.Series["time_s"][last+1]; caughtUp < 330 || caughtUp > 330.001 {
		t.Errorf("lag ended at %v s, want 330", caughtUp)
	}
}
