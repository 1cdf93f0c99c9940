package engine

import "github.com/wabench/wabench/scenarios"

// Flink writes a stream, and commits at each checkpoint. Its speeds are taken to be those of the
// connector on Spark.
func Flink(env scenarios.Environment, connector Connector) *Engine {
	e := onJVM("Flink", env, connector)
	e.Streams = true
	delete(e.costs.Fixed, Merge)
	return e
}
