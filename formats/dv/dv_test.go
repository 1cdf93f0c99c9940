package dv

import (
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/formatstest"
)

func TestCommits(t *testing.T) {
	formatstest.RunScript(t, "testdata/commits", func(d *datadriven.TestData) formats.Strategy {
		return Strategy{TargetFileBytes: 100, ChangeFeed: d.HasArg("feed")}
	}, nil)
}
