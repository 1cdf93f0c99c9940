package engine

import (
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/scenarios"
)

// RocksDB knows exactly how much it has written to a file. Its costs are those of Paimon on Flink, whose layout it has here.
func RocksDB(env scenarios.Environment) *Engine {
	e := Flink(env, Paimon)
	e.Name, e.Writer.Rolling, e.RestoresBuckets = "RocksDB", plane.Rolling{}, false
	return e
}
