package groups

import (
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/formatstest"
)

func TestCommits(t *testing.T) {
	formatstest.RunScript(t, "testdata/commits", func(d *datadriven.TestData) formats.Strategy {
		return Strategy{
			Logs: d.HasArg("logs"), Index: formats.Bloom, BucketCount: int(formatstest.Arg(t, d, "buckets")), ReadOptimized: d.HasArg("read-optimized"),
			TargetFileBytes: 100, SmallFileBytes: 80, GuessedRowBytes: 1, SmallCandidates: 1,
		}
	}, Compactor{})
}
