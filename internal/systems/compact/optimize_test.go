package compact_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/formatstest"
	"github.com/wabench/wabench/internal/systems/compact"
)

// TestDelta runs the files in testdata_delta as TestBinPack does its own. Each command, optimize or
// neighbours, picks with a size of 100M, runs the jobs and prints what they write.
func TestDelta(t *testing.T) {
	datadriven.Walk(t, "testdata_delta", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			c := map[string]formats.Compactor{
				"optimize":   &compact.Optimize{MinFileBytes: 100 << 20, MaxFileBytes: 100 << 20, MaxDeletedRatio: 0.05},
				"neighbours": &compact.Neighbours{TargetFileBytes: 100 << 20},
			}[d.Cmd]
			if c == nil {
				d.Fatalf(t, "unknown command %q", d.Cmd)
			}
			formatstest.Configure(t, d, c)
			table := formatstest.ParseTable(t, d.Input)
			after := table
			var plane formatstest.Plane
			for _, job := range c.Pick(table, shard, formats.Tick{}) {
				edit, err := c.Run(&plane, table, job)
				if err == nil {
					after, err = after.Apply(edit) // fails if two jobs share an input
				}
				if err != nil || len(edit.Remove) != len(job.Inputs) || c.Stalls(table, shard) {
					t.Fatalf("removed %d of %d inputs: error %v", len(edit.Remove), len(job.Inputs), err)
				}
			}
			return cmp.Or(strings.TrimSpace(plane.Log()), "nothing")
		})
	})
}

func TestOptimizeReturnsWriteErrors(t *testing.T) {
	errFull := errors.New("disk full")
	table := formatstest.ParseTable(t, "size=1 x2")
	edit, err := compact.Optimize{}.Run(&formatstest.Plane{WriteErr: errFull}, table, formats.Job{Inputs: table.Files(shard)})
	if !errors.Is(err, errFull) || len(edit.Remove) > 0 {
		t.Errorf("got %+v and error %v, want no edit and %v", edit, err, errFull)
	}
}
