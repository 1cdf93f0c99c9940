package engine

import (
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/scenarios"
)

// DuckDB merges in one process, and looks at a file's size after each row group.
func DuckDB(env scenarios.Environment, groupRows int64) *Engine {
	// s3_uploader_max_filesize over s3_uploader_max_parts_per_file.
	e := newEngine("DuckDB", env, duckLake, plane.Writer{Rolling: plane.Rolling{GroupRows: groupRows}}, upload{80e6, 80e6})
	e.splits, e.services = byRowGroup, []string{"catalog database"}
	return e
}
