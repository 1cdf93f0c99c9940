// Package engine models the program that runs a table: Spark, Flink, delta-rs, DuckDB or RocksDB.
// Bytes follow from the format and the strategy. An engine decides how its writers cut files, how
// long work takes, and what that costs.
//
// Each engine has a file with its constructor. A system names its engine in package systems.
package engine

import (
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/scenarios"
)

// Engine is one program in one environment. It never changes once it is made.
type Engine struct {
	Name string
	// Writer is how it cuts rows into files.
	Writer plane.Writer

	env scenarios.Environment
}

// Pool is a set of workers, each of one vCPU.
type Pool uint8

// The pools.
const (
	Compactors Pool = iota
	Writers
	Readers
)

// Workers is the size of a pool.
func (e *Engine) Workers(pool Pool) int {
	return [...]int{Compactors: e.env.Compactors, Writers: e.env.Writers, Readers: e.env.Readers}[pool]
}

// parquetJava rolls files as the library does that Spark and Flink write them with.
var parquetJava = plane.Rolling{Buffered: true}
