package systems

import (
	"slices"

	"github.com/wabench/wabench/internal/engine"
)

const (
	sparkPartitions = "spark.sql.shuffle.partitions"
	sparkAdaptive   = "spark.sql.adaptive.enabled"
	sparkAdvisory   = "spark.sql.adaptive.advisoryPartitionSizeInBytes"
	sparkBroadcast  = "spark.sql.autoBroadcastJoinThreshold"
)

// sessionOptions belong to the session that runs a MERGE, and not to the table.
var sessionOptions = []Option{
	{Name: sparkPartitions, Default: "200", kind: countUpTo(1, 10_000), Doc: "Partitions of a MERGE's join, each with an even share of every key range"},
	{Name: sparkAdaptive, Default: "true", kind: flag, Doc: "Joins those partitions into tasks, by the shuffle's size and the writers"},
	{Name: sparkAdvisory, Default: "64 MB", kind: size(1), Doc: "The most that such a task reads of a shuffle"},
	{Name: sparkBroadcast, Default: "10 MB", kind: sizeOrMinusOne, Doc: "The largest side of a join that is broadcast; -1 is none"},
}

func isSessionOption(name string) bool {
	return slices.ContainsFunc(sessionOptions, func(o Option) bool { return o.Name == name })
}

func sizeOrMinusOne(text string) (any, string, error) {
	if text == "-1" {
		return int64(-1), text, nil
	}
	return size(0)(text)
}

// onSpark runs a connector's plan for a MERGE.
func onSpark(connector engine.Connector, planOf func(*settings) engine.SparkPlan) component {
	return runsOn(func(s *settings, _ *Parts) *engine.Engine {
		plan := planOf(s)
		plan.Fields, plan.Sizes, plan.RowBytes = s.Schema.Fields, s.Shuffled, s.RowBytes
		plan.Session = engine.Session{
			Partitions: get[int](s, sparkPartitions), Adaptive: get[bool](s, sparkAdaptive),
			AdvisoryBytes: get[int64](s, sparkAdvisory), BroadcastBytes: get[int64](s, sparkBroadcast),
		}
		return engine.Spark(s.Environment, connector, plan)
	}, sessionOptions...)
}

// findFiles is the first join of a MERGE that goes on to read only the files with a match.
var findFiles = engine.Join{Broadcast: engine.Source}

// icebergTaskBytes is what SparkWriteConf advises: 128 MB, times the ratio that it assumes between a
// shuffle under LZ4 and Parquet under zstd.
const icebergTaskBytes = 3 * 128 << 20

// byPartition is the shuffle that Iceberg's hash distribution and Delta's merge.repartitionBeforeWrite add.
func byPartition(s *settings) engine.Rows {
	if s.Schema.Partitioned {
		return engine.WrittenRows
	}
	return engine.NoRows
}

// icebergCopies is RewriteMergeIntoTable's plan for a group-based table, with its runtime filter.
func icebergCopies(s *settings) engine.SparkPlan {
	// Each row has a position, and a number with which the join sees that it matches once.
	copyRows := engine.Join{Touched: true, SourceRows: true, TargetRows: true, Counters: 2}
	return engine.SparkPlan{Joins: []engine.Join{findFiles, copyRows}, JoinWrites: true, Regroups: byPartition(s), RegroupBytes: icebergTaskBytes}
}

// icebergDeltas joins once, and then brings the deletes together by partition, or in a table without
// any by data file (SparkWriteUtil.positionDeltaUpdateMergeDistribution).
func icebergDeltas(s *settings) engine.SparkPlan {
	join := engine.Join{SourceRows: true, Counters: 2}
	return engine.SparkPlan{
		Joins: []engine.Join{join}, Regroups: engine.SourceRows, RegroupBytes: icebergTaskBytes, SpreadsDeletes: !s.Schema.Partitioned,
	}
}

// deltaCopies is ClassicMergeExecutor without vectors.
func deltaCopies(s *settings) engine.SparkPlan {
	copyRows := engine.Join{Touched: true, SourceRows: true, TargetRows: true}
	return engine.SparkPlan{Joins: []engine.Join{findFiles, copyRows}, JoinWrites: true, Regroups: byPartition(s), RollsByRows: true}
}

// deltaVectors joins three times: to find the files, to write the new rows, and to build the vectors.
func deltaVectors(s *settings) engine.SparkPlan {
	newRows := engine.Join{Touched: true, SourceRows: true, Broadcast: engine.Target}
	vectors := engine.Join{Touched: true, Counters: 1, Broadcast: engine.Source}
	return engine.SparkPlan{
		Joins: []engine.Join{findFiles, newRows, vectors}, JoinWrites: true, Regroups: byPartition(s),
		SpreadsDeletes: true, RollsByRows: true,
	}
}

// onSparkForHudi joins the batch with what the index finds, and then sends each row to its file group.
// It does so with RDDs, which the session's settings do not govern.
var onSparkForHudi = runsOn(func(s *settings, _ *Parts) *engine.Engine {
	return engine.Spark(s.Environment, engine.Hudi, engine.SparkPlan{
		Session: engine.Session{Partitions: s.Environment.Writers}, Fields: s.Schema.Fields, Sizes: s.Shuffled,
		Joins: []engine.Join{{SourceRows: true}}, Regroups: engine.SourceRows,
	})
})
