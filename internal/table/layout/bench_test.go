package layout_test

import (
	"testing"
	"time"

	"github.com/wabench/wabench/formats"
)

// BenchmarkSimulatedCommits reports the layout's own share of each step. Give it a fixed length,
// such as -benchtime 1000x, since a table ages and its first commits take most of the samples.
func BenchmarkSimulatedCommits(b *testing.B) {
	for _, sh := range []shape{
		{name: "partitioned", partitions: 372, buckets: 4, files: 1, busyFiles: 40, busy: 3, tail: 25, share: 1, upkeep: 60, retain: time.Hour},
		{name: "one partition", partitions: 1, buckets: 64, files: 50, busy: 1, share: 0.9, upkeep: 60, retain: time.Hour},
		{name: "tiny", partitions: 1, buckets: 1, files: 2, busy: 1, share: 1, upkeep: 60, retain: 7 * 24 * time.Hour},
	} {
		for _, sys := range allSystems {
			b.Run(sh.name+"/"+sys.name, func(b *testing.B) {
				d := newDriver(b, sys, sh, true)
				d.busyFor, d.edits, d.changes = 0, 0, 0
				for b.Loop() {
					d.step()
				}
				b.ReportMetric(float64(d.busyFor.Microseconds())/float64(d.edits), "µs/commit")
				b.ReportMetric(2*float64(d.busyFor.Nanoseconds())/float64(d.changes), "ns/replaced")
			})
		}
	}
}

var deletesSeen formats.Deletes

func BenchmarkDeletes(b *testing.B) {
	for _, sys := range []system{icebergDV, icebergEq} {
		b.Run(sys.name, func(b *testing.B) {
			d := newDriver(b, sys, shape{partitions: 1, buckets: 1, files: 3200, busy: 1, share: 1, upkeep: 60}, true)
			for range 30 {
				d.step()
			}
			snap := d.Current()
			files := snap.Files(formats.Shard{})
			for i := 0; b.Loop(); i++ {
				deletesSeen = snap.Deletes(files[i%len(files)])
			}
		})
	}
}
