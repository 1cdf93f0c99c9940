package engine

import (
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/scenarios"
)

// DuckDB merges in one process, and looks at a file's size after each row group.
func DuckDB(env scenarios.Environment, groupRows int64) *Engine {
	return &Engine{Name: "DuckDB", Writer: plane.Writer{Rolling: plane.Rolling{GroupRows: groupRows}}, env: env}
}
