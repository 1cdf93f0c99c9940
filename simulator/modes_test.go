package simulator

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/formats"
)

const dozenCommits = `
table = { rows = 4000, file_size = "64 KB" }
phases = [{ commits = 12, batch = 100, mix = { insert = 1, update = 3 } }]
reads = [{ kind = "scan", every = "2 min" }]
environment = { writers = 2 }
`

// only runs one system.
func only(t *testing.T, text, system string, options ...string) SystemRun {
	t.Helper()
	return simulate(t, text+use(system, options...)).Runs[0]
}

func TestChangelogProducers(t *testing.T) {
	logged := func(producer string) float64 {
		return metric(t, only(t, dozenCommits, "paimon", fmt.Sprintf("changelog-producer = %q", producer)), "bytes_changelog")
	}
	// Three changes of four are updates, of which a lookup logs two rows.
	if none, input, lookup := logged("none"), logged("input"), logged("lookup"); none != 0 || input == 0 || lookup < 1.2*input || lookup > 1.75*input {
		t.Errorf("the changelogs take %v, %v and %v bytes", none, input, lookup)
	}
}

// unlogged loses the changelog of each job.
type unlogged struct{ formats.Compactor }

func (f unlogged) Run(p formats.Plane, snap formats.Snapshot, job formats.Job) (formats.Edit, error) {
	edit, err := f.Compactor.Run(p, snap, job)
	edit.Add = slices.DeleteFunc(edit.Add, func(f *formats.File) bool { return f.Kind == formats.Changelog })
	return edit, err
}

func TestALostChangelogFailsTheRowCheck(t *testing.T) {
	lab := mustLab(t, dozenCommits+use("paimon", "changelog-producer = 'lookup'"), Options{})
	lab.entries[0].parts.Compactions[0].Compactor = unlogged{lab.entries[0].parts.Compactions[0].Compactor}
	_, err := runInMemory(lab)
	wantError(t, err, "replaying the changelog")
}

func TestFullCompactionEveryFewCommits(t *testing.T) {
	run := only(t, dozenCommits, "paimon", "full-compaction.delta-commits = 3")
	wantMetrics(t, run, figures{"sorted_runs": 1, "sorted_runs_max": 4})
	wantBetween(t, run, "rows_written", 4*4000, 4*4400+1200)
}

func TestDynamicBucketsRewriteTheirIndex(t *testing.T) {
	options := []string{"bucket = -1", "dynamic-bucket.target-row-num = 100_000"}
	// Both buckets gain a key at each commit, and a key takes four bytes.
	wantBetween(t, only(t, dozenCommits, "paimon", options...), "bytes_index", 12*4*4000, 12*4*4400)
	updates := simulate(t, dozenCommits+use("paimon", options...), "phases.0.mix={ update = 1 }").Runs[0]
	wantMetrics(t, updates, figures{"bytes_index": 0})
}

func TestTagsKeepFilesPastTheirExpiry(t *testing.T) {
	const text = dozenCommits + "maintenance = { retain = 0 }\n"
	options := []string{"snapshot.num-retained.min = 1", "full-compaction.delta-commits = 1"}
	wantMetrics(t, only(t, text, "paimon", options...), figures{"stored_retained_bytes": 0})
	tagged := only(t, text, "paimon", append(options, "tag.automatic-creation = 'process-time'", "tag.creation-period-duration = '3 min'", "tag.num-retained-max = 2")...)
	live := metric(t, tagged, "stored_live_bytes")
	wantBetween(t, tagged, "stored_retained_bytes", 1.8*live, 2.3*live)
}

func TestOnlyAnLSMMergesWithoutReading(t *testing.T) {
	read := func(system string, sets ...string) float64 {
		return metric(t, simulate(t, dozenCommits+use(system), sets...).Runs[0], "bytes_read_ingest")
	}
	for system, lazy := range map[string]bool{"paimon": true, "iceberg-eq": false, "iceberg-dv": false} {
		if plain, partial := read(system), read(system, "table.merge=partial-update", `phases.0.columns=["amount"]`); lazy != (partial < 1.5*plain) {
			t.Errorf("%s reads %v bytes for partial updates, and %v for whole rows", system, partial, plain)
		}
	}
}

const smallFilter = "hoodie.index.bloom.num_entries = 100, hoodie.bloom.index.filter.dynamic.max.entries = 5000"

// listed leaves out the reads of the metadata table.
const listed = "hoodie.metadata.enable = false"

func TestWhatHudisIndexesRead(t *testing.T) {
	const text = `
reads = []
table = { rows = 20_000, keys = "uuid", file_size = "200 KB" }
phases = [{ commits = 4, batch = 1 }]
`
	read := func(index string) float64 {
		options := []string{smallFilter, "hoodie.index.bloom.fpp = 0.001", "hoodie.bucket.index.num.buckets = 8", listed, fmt.Sprintf("hoodie.index.type = %q", index)}
		return metric(t, only(t, text, "hudi-mor", options...), "bytes_read_ingest")
	}
	if simple, bloom, bucket := read("simple"), read("bloom"), read("bucket"); simple < 4*20_000*16 || bloom > simple/2 || bucket > bloom/5 {
		t.Errorf("the simple index reads %v bytes, the bloom index %v and the bucket index %v", simple, bloom, bucket)
	}
	indexed := only(t, text, "hudi-mor", smallFilter, "hoodie.index.type = 'record_level_index'")
	if wantBetween(t, indexed, "bytes_load", 20_000*(46+26), 1e8); indexed.Validated != "" {
		t.Errorf("an estimated index is validated against %q", indexed.Validated)
	}
}

func TestReadOptimizedQueriesAreCheapAndStale(t *testing.T) {
	fresh := only(t, dozenCommits, "hudi-mor", smallFilter, listed)
	stale := only(t, dozenCommits, "hudi-mor", smallFilter, listed, "hoodie.datasource.query.type = 'read_optimized'")
	wantBetween(t, stale, "scan_files", 1, 0.7*metric(t, fresh, "scan_files"))
	wantBetween(t, fresh, "freshness_s_max", 60, 65)
	wantBetween(t, stale, "freshness_s_max", 4*60, 5*65)
}

func TestFlussLogsOnEveryReplica(t *testing.T) {
	const text = dozenCommits + "maintenance = { compact_every = 'never' }\n"
	logged := func(options ...string) float64 {
		return metric(t, only(t, text, "fluss", append(options, "table.datalake.freshness = '1 h'")...), "bytes_changelog")
	}
	// The remote copy makes one more.
	if one, three := logged(), logged("table.replication.factor = 3"); one == 0 || three != 2*one {
		t.Errorf("one replica logs %v bytes, and three %v", one, three)
	}
}

func TestClusteringLetsFiltersSkipFiles(t *testing.T) {
	const text = `
table = { rows = 40_000, file_size = "100 KB" }
phases = [{ commits = 1, batch = 10 }, { duration = "30 s", commit_every = "30 s", rate = 0 }]
maintenance = { compact_every = "1 min" }
reads = [
  { kind = "filter", name = "a", column = "user_id", every = "1 h", count = 10 },
  { kind = "filter", name = "b", column = "product_id", every = "1 h", count = 10 },
]`
	for _, c := range []struct {
		system, option string
		// These are the most that each filter may read, as a share of the table.
		a, b float64
	}{
		{"iceberg-cow", "sort_order = 'user_id', rewrite-all = true", 0.15, 1.2},
		{"delta-dv", "lab.zorderBy = 'user_id, product_id'", 0.5, 0.5},
		{"delta-dv", "lab.clusterBy = 'user_id, product_id'", 0.45, 0.45},
	} {
		plain, clustered := only(t, text, c.system), only(t, text, c.system, c.option)
		wantBetween(t, clustered, "a_bytes", 1, c.a*metric(t, plain, "a_bytes"))
		wantBetween(t, clustered, "b_bytes", 1, c.b*metric(t, plain, "b_bytes"))
		wantBetween(t, clustered, "bytes_compaction", 40_000*40, 40_000*60)
	}
}

func TestASecondFormatCostsOnlyMetadata(t *testing.T) {
	alone, both := only(t, dozenCommits, "delta-cow"), only(t, dozenCommits, "delta-cow", "delta.universalFormat.enabledFormats = 'iceberg'")
	wantMetrics(t, both, figures{"bytes_data": metric(t, alone, "bytes_data")})
	wantBetween(t, both, "bytes_metadata", metric(t, alone, "bytes_metadata")+12*10_000, 1e7)
}

func TestCombinationsThatCannotWorkAreRefused(t *testing.T) {
	for entry, want := range map[string]string{
		use("delta-dv", "delta.universalFormat.enabledFormats = 'iceberg'"): "bring back the rows",
		use("hudi-mor", "xtable.targetFormats = 'delta'"):                   "logs are not carried over",
		use("paimon", "xtable.targetFormats = 'delta'"):                     "stale",
		use("iceberg-cow", "xtable.targetFormats = 'iceberg'"):              "in that format already",
		use("paimon-dv", "write-only = true"):                               "depend on when",
		use("paimon-dv", "changelog-producer = 'full-compaction'"):          "use lookup",
		use("paimon", "merge-engine = 'first-row'"):                         `set table.merge = "first-row"`,
		use("iceberg-cow", "sort_order = 'usr_id'"):                         `did you mean "user_id"`,
	} {
		_, err := tryLab(dozenCommits+entry, Options{})
		wantError(t, err, "test.toml:", want)
	}
	_, err := tryLab(strings.Replace(dozenCommits, `"scan"`, `"incremental"`, 1)+use("paimon"), Options{}, "table.merge=aggregation")
	wantError(t, err, "set it to lookup")
}

func TestHudiCountsTheLoadTowardsItsFirstCompaction(t *testing.T) {
	for commits, compacts := range map[string]bool{"3": false, "4": true} {
		run := only(t, "table = { rows = 100 }\nphases = [{ commits = "+commits+", batch = 10 }]\n", "hudi-mor")
		if got := metric(t, run, "bytes_compaction") > 0; got != compacts {
			t.Errorf("after %s commits, has it compacted? %v", commits, got)
		}
	}
}

// A commit writes three logs of about 16 KB there, and an instant as large.
func TestHudisMetadataTableIsWrittenWithEachCommit(t *testing.T) {
	const text = "table = { rows = 100 }\nphases = [{ commits = 5, batch = 10 }]\n"
	with, without := only(t, text, "hudi-cow"), only(t, text, "hudi-cow", listed)
	wantMetrics(t, with, figures{"bytes_data": metric(t, without, "bytes_data")})
	plain := metric(t, without, "bytes_metadata")
	wantBetween(t, with, "bytes_metadata", plain+5*4*15_000, plain+5*4*17_000)
	_, err := tryLab(text+use("hudi-cow", listed, "hoodie.index.type = 'record_level_index'"), Options{})
	wantError(t, err, "hoodie.metadata.enable", "record index")
}

func TestHudiCompactsBesideItsWriter(t *testing.T) {
	const text = `
table = { rows = 5000 }
phases = [{ commits = 30, batch = 10, mix = { update = 1 } }]
` + instant
	slow := func(options ...string) SystemRun {
		return simulate(t, text+use("hudi-mor", append(options, smallFilter)...), "environment.encode_speed=15KB/s").Runs[0]
	}
	inline, async := slow(), slow("hoodie.datasource.compaction.async.enable = true")
	wantBetween(t, inline, "lag_s_max", 30, 1000)
	wantMetrics(t, async, figures{"lag_s_max": 0, "conflicts": 0})
	// Logs that come while a compaction runs stay, and are owed.
	wantBetween(t, async, "merge_width_max", 7, 12)
	wantBetween(t, async, "bytes_compaction", 1, 1e9)
	never := slow("hoodie.datasource.compaction.async.enable = false", "hoodie.compact.inline = false")
	wantMetrics(t, never, figures{"bytes_compaction": 0, "merge_width": 31, "debt_bytes": metric(t, never, "stored_live_bytes")})
}
