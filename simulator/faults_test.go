package simulator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/sim"
	"github.com/wabench/wabench/internal/sim/rowcheck"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/storage/store/storetest"
	"github.com/wabench/wabench/internal/table/layout"
)

// brief is the least that makes every system commit, compact and expire.
const brief = `
reads = []
table = { rows = 40, codec = "none", columns = [{ name = "a", type = "int" }] }
phases = [{ commits = 4, batch = 12, mix = { insert = 1, update = 2, delete = 1 } }]
maintenance = { compact_every = "2 min", expire_every = "3 min", retain = "1 min" }
environment = { writers = 1, compactors = 1 }
`

const paimonUpkeep = `"num-sorted-run.compaction-trigger" = 2, "snapshot.num-retained.min" = 1, "manifest.merge-min-count" = 2`

// faultCases name, beside a system, some of the changes that its run must make.
var faultCases = map[string]struct{ system, makes string }{
	"paimon": {use("paimon", paimonUpkeep, `"changelog-producer" = "input"`, `"tag.automatic-creation" = "process-time"`,
		`"tag.creation-period-duration" = "2 min"`, `"tag.num-retained-max" = 1`), "replace:EARLIEST remove:snapshot- remove:tag- remove:changelog-"},
	"paimon-dv":   {use("paimon-dv", paimonUpkeep), "write:index-manifest remove:index/"},
	"published":   {use("delta-cow", `"xtable.targetFormats" = "iceberg"`), "replace:version-hint"},
	"iceberg-mor": {use("iceberg-mor", `"min-input-files" = 2`, `"write.metadata.delete-after-commit.enabled" = true`, `"write.metadata.previous-versions-max" = 1`), "remove:snap- remove:metadata.json"},
	"iceberg-eq":  {use("iceberg-eq", `"min-input-files" = 2`), "remove:snap-"},
	"iceberg-dv":  {use("iceberg-dv", `"min-input-files" = 2`), "remove:.puffin"},
	"delta-dv":    {use("delta-dv", `"delta.checkpointInterval" = 2`), "write:.crc write:checkpoint replace:_last_vacuum_info remove:deletion_vector"},
	"delta-rs":    {use("delta-rs", `"delta.checkpointInterval" = 2`, `"delta.logRetentionDuration" = "interval 1 minutes"`), "replace:_last_checkpoint remove:.json"},
	"hudi-mor": {use("hudi-mor", `"hoodie.compact.inline.max.delta.commits" = 2`, `"hoodie.parquet.small.file.limit" = 0`, `"hoodie.clean.commits.retained" = 1`, `"hoodie.keep.min.commits" = 2`, `"hoodie.keep.max.commits" = 3`),
		"write:.clean replace:_version_ remove:.log. remove:.deltacommit"},
	"ducklake": {use("ducklake", `"data_inlining_row_limit" = 5`), "remove:.parquet"},
	"fluss":    {use("fluss", `"table.datalake.freshness" = "1 min"`, `"kv.snapshot.interval" = "1 min"`), "write:snapshot- remove:fluss/log"},
}

// copiesOnWrite tells the cases whose one file leaves nothing to compact.
func copiesOnWrite(name string) bool { return name == "delta-rs" || name == "published" }

// Each write and each removal of a run fails in turn, in each way.
func TestAFailedWriteLeavesTheLastCommit(t *testing.T) {
	for name, c := range faultCases {
		t.Run(name, func(t *testing.T) {
			lab, sound := mustLab(t, brief+c.system, Options{Strict: true}), &storetest.Faulty{Memory: store.Memory{}}
			whole, err := runOn(t.Context(), lab, sound)
			if err = errors.Join(err, closeAll(whole.Tables, false)); err != nil {
				t.Fatal(err)
			}
			if metric(t, whole.Runs[0], "bytes_compaction") == 0 && !copiesOnWrite(name) {
				t.Error("nothing was compacted, so the test proves little")
			}
			for want := range strings.FieldsSeq(c.makes) {
				verb, part, _ := strings.Cut(want, ":")
				if !slices.ContainsFunc(sound.Changes, func(c storetest.Change) bool { return c.Verb == verb && strings.Contains(c.Path, part) }) {
					t.Errorf("the run makes no change like %s, so the test proves little", want)
				}
			}
			t.Log(len(sound.Changes), "changes")
			for at, change := range sound.Changes {
				for _, fault := range []storetest.Fault{storetest.Refused, storetest.Unanswered, storetest.Outage} {
					if err := survives(t.Context(), lab, whole.Tables[0], &storetest.Faulty{Memory: store.Memory{}, Fault: fault, At: at}, change); err != nil {
						t.Errorf("change %d (%s %s), %s: %v", at, change.Verb, change.Path, fault, err)
					}
				}
			}
		})
	}
}

// survives runs into a fault. whole is the table of a run without one.
func survives(ctx context.Context, lab *Lab, whole *sim.Table, backend *storetest.Faulty, struck storetest.Change) (err error) {
	guard := store.NewGuard(backend)
	o, failure := runOn(ctx, lab, guard)
	t := o.Tables[0]
	defer func() { err = errors.Join(err, closeAll(o.Tables, false)) }()
	if !errors.Is(failure, storetest.ErrInjected) || !strings.Contains(failure.Error(), struck.Path) || !strings.HasPrefix(failure.Error(), t.Label+", after commit ") {
		return fmt.Errorf("the run does not name the system, the file and the cause: %v", failure) //nolint:errorlint // it may be nil
	}
	backend.Fault = ""
	if err := holdsLastCommit(ctx, t, whole); err != nil {
		return err
	}
	if err := guard.Clear(); err != nil {
		return err
	}
	if left, _ := backend.List(""); len(left) > 0 {
		return fmt.Errorf("clearing the store leaves %s", left[0].Path)
	}
	return nil
}

// holdsLastCommit opens a table cold. It must be at the last snapshot that its writer knows of, or
// at that of the failed commit, with the rows that the oracle had then.
func holdsLastCommit(ctx context.Context, t, whole *sim.Table) error {
	known := t.Layout.Current().Number
	reader, err := t.Parts.Open(t.Store)
	switch {
	case known == 0 && (errors.Is(err, layout.ErrNoTable) || err == nil && reader.Latest() == 0):
		return nil
	case err != nil:
		return err
	case reader.Latest() < known:
		return fmt.Errorf("the table is back at snapshot %d from %d", reader.Latest(), known)
	}
	got, err := t.Checker.Scan(ctx, reader)
	if err != nil {
		return err
	}
	landmarks, last := whole.Checker.Landmarks, whole.Checker.LandmarkOf(reader.Latest())
	if want := landmarks[last].Sum; got != want {
		return fmt.Errorf("snapshot %d has other rows than the oracle (%d, and %d)", reader.Latest(), got.Rows, want.Rows)
	}
	if t.Parts.OpenPublished != nil && known > 1 {
		got, err := t.Checker.ScanPublished(ctx)
		if err != nil {
			return fmt.Errorf("the published table: %w", err)
		}
		if !slices.ContainsFunc(landmarks[max(last-1, 0):last+1], func(l rowcheck.Landmark) bool { return l.Sum == got }) {
			return errors.New("the published table has the rows of neither this commit nor the one before")
		}
	}
	if _, tagged := t.Layout.(layout.Tagged); tagged {
		// A snapshot that has expired is found by its tag, or not at all.
		for number := range reader.Latest() {
			if _, err := reader.Snapshot(number+1, layout.Partitions{}); err != nil && !strings.Contains(err.Error(), "snapshot/snapshot-") {
				return err
			}
		}
	}
	return readHistory(reader)
}

// readHistory reads what inspect would.
func readHistory(reader layout.Reader) error {
	versions, err := reader.Versions()
	for i := 0; i < len(versions) && err == nil; i++ {
		_, err = reader.Change(versions[i].Number)
	}
	return err
}
