package interop

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	validation "github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/systems"
)

var sparkFormats = []struct {
	name    string
	engine  *engines.Engine
	systems []string
}{
	{"iceberg", engines.Iceberg, []string{"iceberg-cow", "iceberg-mor", "iceberg-eq", "iceberg-dv"}},
	{"delta", engines.Delta, []string{"delta-cow", "delta-dv", "delta-rs"}},
	{"paimon", engines.Paimon, []string{"paimon", "paimon-dv", "lsm-leveled"}},
	{"hudi", engines.Hudi, []string{"hudi-cow", "hudi-mor"}},
}

func startEngine(t *testing.T, engine *engines.Engine, warehouse string) *engines.Session {
	t.Helper()
	must(t, engine.Check(t.Context()))
	session, err := engine.Start(t.Context(), engines.Options{
		Warehouse: "file://" + warehouse, Say: func(text string) { t.Log(text) },
		Conf: map[string]string{"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS", "spark.sql.shuffle.partitions": "2", "spark.hoodie.embed.timeline.server": "false"},
	})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func runSQL(t *testing.T, session *engines.Session, statements ...string) {
	t.Helper()
	for _, text := range statements {
		if _, err := session.Run(systems.Statement{Text: text}); err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
	}
}

func sparkRows(t *testing.T, session *engines.Session, format string, table kept) []row {
	t.Helper()
	var columns []string
	for _, f := range table.fields {
		columns = append(columns, "`"+f.Name+"`")
	}
	out := t.TempDir()
	runSQL(t, session,
		fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW kept USING %s OPTIONS (path 'file://%s')", format, table.dir),
		fmt.Sprintf("INSERT OVERWRITE DIRECTORY 'file://%s' USING parquet SELECT %s FROM kept", out, strings.Join(columns, ", ")))
	return exported(t, out, table.fields)
}

func exported(t *testing.T, dir string, fields []rows.Field) (all []row) {
	t.Helper()
	must(t, validation.ReadExport(store.Local(dir), "", rows.Schema{Fields: fields}, func(chunk []rows.Column) {
		all = append(all, rowsOf(rows.Columns(chunk), fields)...)
	}))
	return all
}

func TestLongSparkReadsTheLabsTables(t *testing.T) {
	for _, format := range sparkFormats {
		t.Run(format.name, func(t *testing.T) {
			session := startEngine(t, format.engine, t.TempDir())
			for _, system := range format.systems {
				for _, shape := range shapes {
					// After 108 commits, Hudi has logs that it has not compacted.
					table := keep(t, system, slices.Concat(shape.sets, []string{"phases.churn.commits=108"}))
					wantRows(t, system+" "+shape.name, sparkRows(t, session, format.name, table), table.last())
				}
			}
		})
	}
}
