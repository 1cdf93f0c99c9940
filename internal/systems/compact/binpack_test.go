package compact_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/formatstest"
	"github.com/wabench/wabench/internal/systems/compact"
)

// defaults are Iceberg's, for a target of 100 MB.
var defaults = compact.BinPack{
	TargetFileBytes: 100 << 20, MinFileBytes: 75 << 20, MaxFileBytes: 180 << 20, MaxGroupBytes: 100 << 30,
	MinInputFiles: 5, DeleteFileThreshold: math.MaxInt32, DeleteRatioThreshold: 0.3,
}

var shard formats.Shard

// TestBinPack runs the files in testdata; -rewrite regenerates their results. Each command takes
// options as Field=value and files in the notation of package formatstest.
//
//	pick   the groups that are due, one to a line
//	run    the tasks that rewrite all the files as one group, and the sizes that come out
func TestBinPack(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			b, table := defaults, formatstest.ParseTable(t, d.Input)
			formatstest.Configure(t, d, &b)
			var out strings.Builder
			switch d.Cmd {
			case "pick":
				for _, job := range b.Pick(table, shard, formats.Tick{}) {
					fmt.Fprintln(&out, formatstest.Names(job.Inputs))
				}
			case "run":
				var plane formatstest.Plane
				edit, err := b.Run(&plane, table, formats.Job{Inputs: table.Files(shard)})
				if err != nil {
					t.Fatal(err)
				}
				out.WriteString(plane.Log() + "sizes")
				for _, f := range edit.Add {
					fmt.Fprintf(&out, " %.4gM", float64(f.SizeBytes)/(1<<20))
				}
			default:
				d.Fatalf(t, "unknown command %q", d.Cmd)
			}
			return cmp.Or(out.String(), "nothing")
		})
	})
}

// Every option ranges down to zero, which must neither hang nor lose a file.
func TestBinPackRewritesEachInputOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		size := rapid.Int64Range(0, 200)
		b := compact.BinPack{
			TargetFileBytes: size.Draw(rt, "target"), MinFileBytes: size.Draw(rt, "min"), MaxFileBytes: size.Draw(rt, "max"),
			MaxGroupBytes: 10 * size.Draw(rt, "group"), MinInputFiles: rapid.IntRange(0, 5).Draw(rt, "files"),
			DeleteFileThreshold: rapid.IntRange(0, 1).Draw(rt, "threshold"), RewriteAll: rapid.Bool().Draw(rt, "all"),
		}
		var text strings.Builder
		var wantBytes int64
		for _, sizeBytes := range rapid.SliceOfN(rapid.Int64Range(1, 300), 0, 40).Draw(rt, "sizes") {
			fmt.Fprintf(&text, "f size=%d bucket=1\n", sizeBytes)
			wantBytes += sizeBytes
		}
		shard := formats.Shard{Bucket: 1}
		before := formatstest.ParseTable(t, text.String())
		after := before
		var plane formatstest.Plane
		for _, job := range b.Pick(before, shard, formats.Tick{}) {
			edit, err := b.Run(&plane, before, job)
			if err == nil {
				after, err = after.Apply(edit) // fails if two jobs share an input
			}
			if err != nil || len(edit.Remove) != len(job.Inputs) {
				rt.Fatalf("removed %d of %d inputs: error %v", len(edit.Remove), len(job.Inputs), err)
			}
		}
		var gotBytes int64
		for _, f := range after.Files(shard) {
			gotBytes += f.SizeBytes
		}
		if gotBytes != wantBytes || b.Stalls(before, shard) {
			rt.Fatalf("%d bytes became %d, stalls %t", wantBytes, gotBytes, b.Stalls(before, shard))
		}
	})
}

func TestBinPackReturnsWriteErrors(t *testing.T) {
	errFull := errors.New("disk full")
	table := formatstest.ParseTable(t, "size=1 x5")
	edit, err := defaults.Run(&formatstest.Plane{WriteErr: errFull}, table, formats.Job{Inputs: table.Files(shard)})
	if !errors.Is(err, errFull) || len(edit.Remove) > 0 {
		t.Errorf("got %+v and error %v, want no edit and %v", edit, err, errFull)
	}
}
