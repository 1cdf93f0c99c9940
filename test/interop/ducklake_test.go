package interop

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/storage/rows"
)

// duckDB reads through a session, which can have one table attached at a time.
func duckDB(session *engines.Session, fields []rows.Field) reader {
	return func(t *testing.T, dir string, filters []filter) (answers [][]row) {
		runSQL(t, session, fmt.Sprintf("ATTACH 'ducklake:sqlite:%s/catalog.sqlite' AS lake (READ_ONLY)", dir))
		defer runSQL(t, session, "DETACH lake")
		for _, f := range filters {
			query, out := `FROM lake."table"`, t.TempDir()
			if f.op != "" {
				query += fmt.Sprintf(" WHERE %q %s", f.column, f.op)
			}
			if !f.value.null() {
				query += " '" + strings.ReplaceAll(f.value.String(), "'", "''") + "'"
			}
			runSQL(t, session, fmt.Sprintf("COPY (%s) TO '%s' (DICTIONARY_SIZE_LIMIT 0)", query, filepath.Join(out, "rows.parquet")))
			answers = append(answers, exported(t, out, fields))
		}
		return answers
	}
}

func TestDuckDBReadsTheLabsLake(t *testing.T) {
	t.Parallel()
	session := startEngine(t, engines.DuckDB, t.TempDir())
	for name, sets := range map[string][]string{
		"in files": {option("rewrite_delete_threshold=0.3")},
		"inlined":  {option("rewrite_delete_threshold=0.3"), option("data_inlining_row_limit=1000")},
	} {
		for _, shape := range shapes {
			t.Run(name+"/"+shape.name, func(t *testing.T) {
				k := keep(t, "ducklake", slices.Concat(shape.sets, sets))
				if m := k.run.Metrics; m["bytes_compaction"] == 0 || m["merge_width"] < 2 {
					t.Error("the table was never compacted, or has no deletes left for the reader")
				}
				wantOraclesRows(t, k, duckDB(session, k.fields))
			})
		}
	}
}
