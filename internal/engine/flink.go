package engine

import (
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/scenarios"
)

// Flink writes a stream, and commits at each checkpoint.
func Flink(env scenarios.Environment) *Engine {
	return &Engine{Name: "Flink", Writer: plane.Writer{Rolling: parquetJava}, env: env}
}
