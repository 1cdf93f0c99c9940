package engine

import (
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/scenarios"
)

// SparkPlan is what a format's connector makes of a MERGE on Spark.
type SparkPlan struct {
	// JoinTasks is zero unless the join's tasks write the files. Gathers says that a further shuffle
	// by partition comes between.
	JoinTasks int
	Gathers   bool
	// RowBytes, unless zero, is the size of a row for a connector that can only roll files by
	// spark.sql.files.maxRecordsPerFile.
	RowBytes float64
}

// Spark runs each commit as a batch job.
func Spark(env scenarios.Environment, plan SparkPlan) *Engine {
	writer := plane.Writer{Rolling: parquetJava, JoinTasks: plan.JoinTasks, Gathers: plan.Gathers}
	if plan.RowBytes > 0 {
		writer.Rolling = plane.Rolling{RowBytes: plan.RowBytes}
	}
	return &Engine{Name: "Spark", Writer: writer, env: env}
}
