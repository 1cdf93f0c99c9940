package simulator

import (
	"math"
	"strings"
	"testing"
)

func TestMatchSaysWhichFilesAMergeSearches(t *testing.T) {
	// The changes fall in the last file of the last of four partitions, which have five files each.
	const text = `
reads = []
table = { rows = 20000, partitions = 4, file_size = "1 KB" }
phases = [{ commits = 1, batch = 20, locality = { kind = "recent", window = 500 } }]
environment = { writers = 1 }
`
	for _, system := range []string{"iceberg-dv", "delta-cow", "ducklake"} {
		var rows, counts []float64
		for _, match := range []string{"range", "partitions", "key"} {
			run := simulate(t, text+use(system), "systems.0.match="+match).Runs[0]
			estimate, _ := onCounts(t, text+use(system), "systems.0.match="+match)
			rows, counts = append(rows, metric(t, run, "gets")), append(counts, metric(t, estimate.Runs[0], "gets"))
		}
		for _, gets := range [][]float64{rows, counts} {
			// Four more files, and then fifteen more.
			if perFile := (gets[1] - gets[0]) / 4; perFile < 1 || math.Abs((gets[2]-gets[1])/15-perFile) > 0.2 {
				t.Errorf("%s makes %v requests", system, gets)
			}
		}
	}
}

// oneLargeFile is about 450 MB, in four row groups.
const oneLargeFile = `
table = { rows = "10M" }
phases = [{ commits = 1, batch = 1 }]
`

func TestReadersShareALargeFile(t *testing.T) {
	scan := func(readers string) float64 {
		r, _ := onCounts(t, oneLargeFile+use("iceberg-dv"), "environment.readers="+readers)
		return metric(t, r.Runs[0], "scan_est_ms")
	}
	if one, four, many := scan("1"), scan("4"), scan("32"); four > one/2.5 || math.Abs(many/four-1) > 0.05 {
		t.Errorf("a scan takes %v ms with one reader, %v ms with 4 and %v ms with 32", one, four, many)
	}
}

func TestALargeFileIsUploadedInParts(t *testing.T) {
	text := oneLargeFile + use("iceberg-cow", `"spark.sql.shuffle.partitions" = 1`)
	s3, _ := onCounts(t, text)
	local, _ := onCounts(t, text, "environment.profile=local")
	// The request that would send it whole starts the upload, and one more ends it.
	parts := math.Ceil(metric(t, s3.Runs[0], "bytes_data") / (32 << 20))
	wantBetween(t, s3.Runs[0], "bytes_data", 400<<20, 500<<20)
	wantMetrics(t, s3.Runs[0], figures{"puts": metric(t, local.Runs[0], "puts") + parts + 1})
}

// A commit takes 90 s and 1 s for each 1,000 changes, and 500 changes come each second.
func TestALateWritersIntervalSettles(t *testing.T) {
	const text = `
reads = []
table = { rows = 0 }
phases = [{ duration = "4 h", commit_every = "1 s", rate = "500/s", mix = { insert = 1 } }]
` + instant
	r, _ := onCounts(t, text+use("paimon", "bucket = 1", "write-only = true"), "maintenance.compact_every=never",
		"environment.commit_latency=90s", "environment.merge_rate=1000/s", "environment.writers=1")
	run := r.Runs[0]
	perChange := metric(t, run, "cpu_ingest_s") / metric(t, run, "changes")
	settled := 90 / (1 - 500*perChange)
	if settled < 100 {
		t.Fatalf("a change takes %v s, which is too little to show", perChange)
	}
	wantBetween(t, run, "commit_p95_s", 0.98*settled, 1.02*settled)
	wantBetween(t, run, "freshness_s_max", 1.96*settled, 2.04*settled)
}

// The file is one row group, and five pages of each column.
func TestALookupSkipsPagesWhereUpstreamsReaderDoes(t *testing.T) {
	const text = `
table = { rows = "100k", columns = [{ name = "v", type = "double" }] }
phases = [{ duration = "1 min", rate = 0 }]
reads = [{ kind = "scan", every = "1 h" }, { kind = "point", every = "1 h", count = 5 }]
environment = { writers = 1 }
`
	for system, share := range map[string]float64{use("paimon", "bucket = 1"): 0.2, use("delta-cow"): 0.2, use("iceberg-cow"): 1, use("ducklake"): 1} {
		point, scan := onBoth(t, "point_bytes", 0.1, text+system), onBoth(t, "scan_bytes", 0.1, text+system)
		if math.Abs(point/scan-share) > 0.05 {
			t.Errorf("a lookup reads %v of %v bytes in%s", point, scan, system)
		}
	}
}

// Each of a join's four tasks has rows of all three partitions.
func TestAShuffleBeforeTheWriteGathersFiles(t *testing.T) {
	const text = `
reads = []
table = { rows = 3000, partitions = 3, partition_by = "tenant" }
phases = [{ commits = 1, batch = 300 }]
`
	fourTasks := []string{"spark.sql.shuffle.partitions = 4", "spark.sql.adaptive.enabled = false"}
	for _, c := range []struct {
		system, option, partitions string
		files                      float64
	}{
		{"iceberg-cow", "write.merge.distribution-mode = 'hash'", "3", 3},
		{"iceberg-cow", "write.merge.distribution-mode = 'range'", "3", 3},
		{"iceberg-cow", "write.merge.distribution-mode = 'none'", "3", 12},
		{"iceberg-cow", "write.distribution-mode = 'none'", "3", 3},
		{"delta-cow", "delta.autoOptimize.optimizeWrite = false", "0", 4},
		{"delta-cow", "delta.autoOptimize.optimizeWrite = true", "0", 1},
	} {
		table := text
		if c.partitions == "0" {
			table = strings.Replace(text, `, partitions = 3, partition_by = "tenant"`, "", 1)
		}
		if got := onBoth(t, "data_files_written", 0, table+use(c.system, append(fourTasks, c.option)...)); got != c.files {
			t.Errorf("%s with %s writes %v files, want %v", c.system, c.option, got, c.files)
		}
	}
}

func TestACompactionThatFindsNothingStillCosts(t *testing.T) {
	r, _ := onCounts(t, "table = { rows = 100 }\nphases = [{ commits = 3, batch = 10 }]\n"+use("delta-cow"), "maintenance.compact_every=2min")
	wantMetrics(t, r.Runs[0], figures{"bytes_compaction": 0})
	wantBetween(t, r.Runs[0], "cpu_compaction_s", 1, 20)
}

func TestAWideValueCostsLessForItsBytes(t *testing.T) {
	perByte := func(columns string) float64 {
		text := "table = { rows = 5000, codec = 'none', columns = [" + columns + "] }\nphases = [{ commits = 1, batch = 1 }]\n" +
			"reads = [{ kind = 'scan', every = '1 h' }]\nenvironment = { overhead = 0 }\n" + use("iceberg-cow")
		return onBoth(t, "scan_cpu_ms", 0.1, text) / onBoth(t, "scan_bytes", 0.1, text)
	}
	if narrow, wide := perByte("{ name = 'a', type = 'bigint' }"), perByte("{ name = 'a', type = 'string', length = 400 }"); wide > narrow/2 || wide < narrow/4 {
		t.Errorf("a byte takes %v ms in 8-byte values, and %v ms in long strings", narrow, wide)
	}
}
