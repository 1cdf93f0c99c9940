package engine

import (
	"github.com/wabench/wabench/scenarios"
)

// RocksDB knows exactly how much it has written to a file.
func RocksDB(env scenarios.Environment) *Engine { return &Engine{Name: "RocksDB", env: env} }
