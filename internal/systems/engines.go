package systems

import (
	"strconv"

	"github.com/wabench/wabench/internal/engine"
)

// runsOn declares an engine.
func runsOn(build func(*settings, *Parts) *engine.Engine, options ...Option) component {
	return component{options: options, build: func(s *settings, p *Parts) { p.Engine = build(s, p) }}
}

var (
	onFlink   = runsOn(func(s *settings, _ *Parts) *engine.Engine { return engine.Flink(s.Environment) })
	onRocksDB = runsOn(func(s *settings, _ *Parts) *engine.Engine { return engine.RocksDB(s.Environment) })
	onDuckDB  = runsOn(func(s *settings, _ *Parts) *engine.Engine {
		return engine.DuckDB(s.Environment, int64(get[int](s, "parquet_row_group_size")))
	})
	onDeltaRS = runsOn(func(s *settings, _ *Parts) *engine.Engine {
		// Without WriterProperties, optimize compresses with zstd where writes use snappy.
		if _, given := s.given["compression"]; !given && sharedCodec(s) == "" {
			return engine.DeltaRS(s.Environment, "zstd")
		}
		return engine.DeltaRS(s.Environment, "")
	})

	// onPlainSpark is for a connector that brings each partition's rows together before it writes them.
	onPlainSpark = runsOn(func(s *settings, _ *Parts) *engine.Engine { return engine.Spark(s.Environment, engine.SparkPlan{}) })
	onSparkJoin  = runsOn(func(s *settings, p *Parts) *engine.Engine { return engine.Spark(s.Environment, joinPlan(s, p)) }, tasksOption)

	onSparkForDelta = runsOn(func(s *settings, p *Parts) *engine.Engine {
		plan := joinPlan(s, p)
		plan.RowBytes = s.RowBytes
		return engine.Spark(s.Environment, plan)
	}, tasksOption)
)

const sparkTasks = "spark.sql.shuffle.partitions"

// tasksOption is the number of tasks that a MERGE's join is cut into.
var tasksOption = Option{
	Name: sparkTasks, Default: "the writers", kind: countUpTo(1, 10_000), Doc: "Tasks of a MERGE's join, each of which gets an even share of every key range",
	derive: func(s *settings) string { return strconv.Itoa(s.Environment.Writers) },
}

// joinPlan has the join's tasks write the files, unless a shuffle by partition gathers their rows.
func joinPlan(s *settings, p *Parts) engine.SparkPlan {
	if _, given := s.given[sparkTasks]; !given {
		p.Notes = append(p.Notes, sparkTasks+" = "+p.Options[sparkTasks]+" is the lab's choice; Spark adapts it to the shuffle's size, up to 200")
	}
	return engine.SparkPlan{JoinTasks: get[int](s, sparkTasks), Gathers: s.Schema.Partitioned}
}
