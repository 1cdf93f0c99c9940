package simulator

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/systems"
)

const oneCommit = "table = { rows = 100 }\nphases = [{ commits = 1, batch = 1 }]"

func TestBadOptions(t *testing.T) {
	for entry, want := range map[string]string{
		use("paimom"):                                          `did you mean "paimon"`,
		use("paimon", "buckets = 4"):                           `did you mean "bucket"`,
		use("paimon", "bucket = 0"):                            "is not from 1 to",
		use("paimon", "bucket = 1", "BUCKET = 2"):              "twice",
		use("paimon", "snapshot.num-retained.max = 3"):         "must be at least",
		use("iceberg-cow", "bucket = 4"):                       `unknown option "bucket" for iceberg-cow`,
		use("iceberg-mor", "write.delete.granularity = 'fle'"): `did you mean "file"`,
		use("iceberg-dv", "min-file-size-bytes = '1 GB'"):      "less than the target size",
	} {
		_, err := tryLab(oneCommit+entry, Options{})
		wantError(t, err, "test.toml:", want)
	}
}

func TestUnmodelledOptionsWarnOrFailWhenStrict(t *testing.T) {
	for entry, want := range map[string]string{
		use("paimon", "'sink.parallelism' = 8"):                  `does not model option "sink.parallelism"`,
		use("paimon", "bucket = -2"):                             "does not model bucket = -2",
		use("paimon", "file.format = 'orc'"):                     "it follows parquet",
		use("cow", "write.merge.mode = 'merge-on-read'"):         "it follows copy-on-write",
		use("paimon") + "maintenance = { concurrent = true }":    "has no effect",
		use("paimon") + "maintenance = { expire_every = '1 h' }": "has no effect",
	} {
		if warnings := mustLab(t, oneCommit+entry, Options{}).Preview().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("warnings = %q, want one with %q", warnings, want)
		}
		_, err := tryLab(oneCommit+entry, Options{Strict: true})
		wantError(t, err, "test.toml:", want)
	}
	mustLab(t, oneCommit+use("paimon", "file.format = 'Parquet'"), Options{Strict: true})
}

func TestOptionValues(t *testing.T) {
	const own = "systems.0.options."
	for _, c := range []struct {
		system, option, want string
		sets                 []string
	}{
		{"paimon", "target-file-size", "128 MB", nil},
		{"paimon", "target-file-size", "2 MB", []string{"table.file_size=2MB"}},
		{"paimon", "target-file-size", "3 MB", []string{"table.file_size=2MB", own + "target-file-size=3mb"}},
		{"paimon", "file.compression", "gzip", []string{"table.codec=gzip"}},
		{"paimon", "file.compression", "snappy", []string{"table.codec=gzip", own + "file.compression=SNAPPY"}},
		{"paimon", "num-sorted-run.stop-trigger", "13", []string{own + "num-sorted-run.compaction-trigger=10"}},
		{"paimon", "num-sorted-run.stop-trigger", "5", []string{own + "num-sorted-run.stop-trigger=2"}},
		{"paimon", "bucket", "1", nil},
		{"paimon", "bucket", "1", []string{"environment.writers=7", own + "bucket=auto"}},
		// Inserts count, and in a table with partitions by time only those of one partition.
		{"paimon", "bucket", "10", []string{"table.row_size=1020", "phases.0.batch=500k", "phases.0.commits=20", "phases.0.mix={ insert = 1 }"}},
		{"paimon", "bucket", "3", []string{
			"table.row_size=1020", "phases.0.batch=500k", "phases.0.commits=20", "phases.0.mix={ insert = 1 }", "table.partitions=1", "table.partition_every=5min",
		}},
		{"lsm-leveled", "compaction_pri", "kRoundRobin", []string{own + "compaction_pri=kroundrobin"}},
		// 9.5 GB in all, and half of that in each of two partitions.
		{"paimon", "bucket", "10", []string{"table.rows=10M", "table.row_size=1020"}},
		{"paimon", "bucket", "5", []string{"table.rows=10M", "table.row_size=1020", "table.partitions=2"}},
		{"lsm-leveled", "max_bytes_for_level_base", "8 MB", []string{"table.file_size=2MB"}},
		{"iceberg-cow", "write.target-file-size-bytes", "512 MB", nil},
		{"iceberg-cow", "min-file-size-bytes", "3 MB", []string{"table.file_size=4MB"}},
		{"iceberg-cow", "history.expire.max-snapshot-age-ms", "5 d", []string{"maintenance.retain=native"}},
		{"iceberg-mor", "delete-file-threshold", "2147483647", nil},
		{"iceberg-eq", "delete-file-threshold", "5", nil},
	} {
		if got := mustLab(t, oneCommit+use(c.system), Options{Strict: true}, c.sets...).Preview().Runs[0].Options[c.option]; got != c.want {
			t.Errorf("%s with %q: %s = %q, want %q", c.system, c.sets, c.option, got, c.want)
		}
	}
}

func TestTheLabsOwnDefaultsAreNoted(t *testing.T) {
	for system, option := range map[string]string{"paimon": "bucket", "iceberg-eq": "delete-file-threshold"} {
		noted := func(options ...string) bool {
			notes := mustLab(t, oneCommit+use(system, options...), Options{}).Preview().Notes
			return slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, system+": "+option) })
		}
		if byDefault, given := noted(), noted(option+" = 4"); !byDefault || given {
			t.Errorf("%s: %s is noted by default: %v, and when given: %v", system, option, byDefault, given)
		}
	}
}

// A user may paste back the options that a report shows.
func TestReportedOptionsAreAccepted(t *testing.T) {
	for _, system := range systems.All {
		shown := mustLab(t, oneCommit+use(system.Name), Options{}).Preview().Runs[0].Options
		var pasted []string
		for name, value := range shown {
			pasted = append(pasted, "'"+name+"' = '"+value+"'")
		}
		for name, value := range mustLab(t, oneCommit+use(system.Name, pasted...), Options{Strict: true}).Preview().Runs[0].Options {
			if shown[name] != value {
				t.Errorf("%s: %s = %s became %s", system.Name, name, shown[name], value)
			}
		}
	}
}

func TestWorkloadsTooLargeForRealRows(t *testing.T) {
	_, err := tryLab(oneCommit, Options{}, "table.rows=1B")
	wantError(t, err, "that a run on real rows can take")
	_, err = tryLab(oneCommit, Options{}, "phases.0.batch=100M")
	wantError(t, err, "commit more often")
}

func TestUnmodelledValuesStayOutOfTheResult(t *testing.T) {
	const text = "reads = []\ntable = { rows = 10 }\nphases = [{ commits = 1, batch = 1 }]"
	o := simulate(t, text+use("paimon", `"parquet.encryption.footer.key" = "hunter2"`))
	encoded, err := json.Marshal(o.Result)
	if err != nil {
		t.Fatal(err)
	}
	if all := string(encoded) + string(o.Scenario.TOML()); strings.Contains(all, "hunter2") || !strings.Contains(all, "footer.key") {
		t.Errorf("the result must name the option and not its value:\n%s", all)
	}
}
