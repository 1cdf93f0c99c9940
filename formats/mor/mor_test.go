package mor

import (
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/formatstest"
)

func TestCommits(t *testing.T) {
	formatstest.RunScript(t, "testdata/commits", func(d *datadriven.TestData) formats.Strategy {
		switch {
		case d.HasArg("equality"):
			return Equality{TargetFileBytes: 100, Writers: int(formatstest.Arg(t, d, "equality")), ReadsFirst: d.HasArg("reads-first")}
		case d.HasArg("inlining"):
			return Inlining{TargetFileBytes: 100, InlineRows: 10}
		}
		return Position{TargetFileBytes: 100, PerPartition: d.HasArg("per-partition")}
	}, nil)
}
