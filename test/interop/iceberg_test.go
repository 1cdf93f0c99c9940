package interop

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"
	icebergio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/wabench/wabench/internal/storage/rows"
)

func openIceberg(t *testing.T, dir string) *table.Table {
	t.Helper()
	hint, err := os.ReadFile(filepath.Join(dir, "metadata", "version-hint.text"))
	must(t, err)
	location := filepath.Join(dir, "metadata", "v"+strings.TrimSpace(string(hint))+".metadata.json")
	opened, err := table.NewFromLocation(t.Context(), table.Identifier{"lab", "table"}, location, icebergio.LoadFSFunc(nil, location), nil)
	must(t, err)
	return opened
}

// scanIceberg reads the whole of each file that a filter's plan keeps.
func scanIceberg(t *testing.T, from *table.Table, f filter, options ...table.ScanOption) (all []row) {
	t.Helper()
	tasks, err := from.Scan(append(options, table.WithRowFilter(expression(f)))...).PlanFiles(t.Context())
	must(t, err)
	for i := range tasks {
		tasks[i].Residual = iceberg.AlwaysTrue{}
	}
	_, batches, err := from.Scan(options...).ReadTasks(t.Context(), tasks)
	must(t, err)
	for batch, err := range batches {
		must(t, err)
		all = appendRows(all, batch)
		batch.Release()
	}
	return all
}

// icebergGo lets iceberg-go prune manifests and files, but not row groups: it skips one in which
// exactly half of a column is null, because it compares the nulls with the other values instead of
// with all (inclusiveMetricsEval.TestRowGroup in 0.7.0).
func icebergGo(t *testing.T, dir string, filters []filter) (answers [][]row) {
	opened := openIceberg(t, dir)
	for _, f := range filters {
		answers = append(answers, slices.DeleteFunc(scanIceberg(t, opened, f), func(r row) bool { return !f.keeps(r) }))
	}
	return answers
}

func expression(f filter) iceberg.BooleanExpression {
	switch f.op {
	case "":
		return iceberg.AlwaysTrue{}
	case "is null":
		return iceberg.IsNull(iceberg.Reference(f.column))
	}
	n := f.value.number
	literal := map[string]iceberg.Literal{
		"bigint": iceberg.NewLiteral(n), "int": iceberg.NewLiteral(int32(n)), "double": iceberg.NewLiteral(f.value.float()),
		"boolean": iceberg.NewLiteral(n != 0), "string": iceberg.NewLiteral(f.value.text),
		"date": iceberg.NewLiteral(iceberg.Date(n)), "timestamp": iceberg.NewLiteral(iceberg.Timestamp(n)),
		"decimal": iceberg.NewLiteral(iceberg.Decimal{Val: decimal128.FromI64(n), Scale: rows.DecimalScale}),
	}[f.value.kind]
	op := map[string]iceberg.Operation{"<=": iceberg.OpLTEQ, ">=": iceberg.OpGTEQ, "=": iceberg.OpEQ}[f.op]
	return iceberg.LiteralPredicate(op, iceberg.Reference(f.column), literal)
}

// icebergManifestsMerged looks for a manifest with both new and older files, which only a merge
// makes: one that is rewritten to drop a file has no new ones.
func icebergManifestsMerged(t *testing.T, dir string) bool {
	return slices.ContainsFunc(openIceberg(t, dir).Metadata().Snapshots(), func(s table.Snapshot) bool {
		manifests, err := s.Manifests(icebergio.LocalFS{})
		must(t, err)
		return slices.ContainsFunc(manifests, func(m iceberg.ManifestFile) bool { return m.AddedDataFiles() > 0 && m.ExistingDataFiles() > 0 })
	})
}

// Every snapshot is read, so this also checks time travel.
func TestIcebergRowIDsAreStable(t *testing.T) {
	t.Parallel()
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			t.Parallel()
			k := keep(t, "iceberg-dv", slices.Concat(shape.sets, shortHistory))
			opened := openIceberg(t, k.dir)
			idOf, keyOf := map[value]value{}, map[value]value{}
			commit, compactions := -1, 0
			for _, snapshot := range opened.Metadata().Snapshots() {
				if snapshot.Summary.Operation == table.OpReplace {
					compactions++
				} else {
					commit++
				}
				got := scanIceberg(t, opened, filter{}, table.WithSnapshotID(snapshot.SnapshotID), table.WithRowLineage())
				for _, r := range got {
					key, id, updated := r.key(), r["_row_id"], r["_last_updated_sequence_number"]
					if idOf[key].null() && keyOf[id].null() {
						idOf[key], keyOf[id] = id, key
					}
					if id.null() || idOf[key] != id || keyOf[id] != key {
						t.Fatalf("snapshot %d: key %v has row id %v; the key had %v, and the id was key %v's", snapshot.SequenceNumber, key, id, idOf[key], keyOf[id])
					}
					delete(r, "_row_id")
					delete(r, "_last_updated_sequence_number")
					isNew := updated.number == snapshot.SequenceNumber
					if compaction := snapshot.Summary.Operation == table.OpReplace; updated.null() || compaction && isNew || !compaction && !isNew && k.changed(commit, key) {
						t.Fatalf("snapshot %d (%s): key %v was last updated in %v", snapshot.SequenceNumber, snapshot.Summary.Operation, key, updated)
					}
				}
				wantRows(t, snapshot.SequenceNumber, got, k.history[commit])
			}
			if commit != len(k.history)-1 || compactions < 2 {
				t.Errorf("the table has %d commits of %d, and %d compactions", commit, len(k.history)-1, compactions)
			}
		})
	}
}
