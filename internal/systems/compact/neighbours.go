package compact

import (
	"slices"

	"github.com/wabench/wabench/formats"
)

// Neighbours is optimize.compact in delta-rs. It joins only files that follow each other in the
// log, so a large file keeps the small ones on either side of it apart.
type Neighbours struct {
	// TargetFileBytes bounds the input of one job, and is where its output rolls (delta.targetFileSize).
	TargetFileBytes int64
}

var _ formats.Compactor = Neighbours{}

// Pick returns one job for each bin of two files or more.
func (n Neighbours) Pick(snap formats.Snapshot, shard formats.Shard, _ formats.Tick) []formats.Job {
	return jobsOf(shard, slices.DeleteFunc(packInOrder(snap.Files(shard), n.TargetFileBytes), alone))
}

// Run writes the rows of a bin in their order.
func (n Neighbours) Run(plane formats.Plane, snap formats.Snapshot, job formats.Job) (formats.Edit, error) {
	return join(plane, snap, job, formats.Output{RollBytes: n.TargetFileBytes})
}

// Stalls is always false: a Delta writer never waits for maintenance.
func (Neighbours) Stalls(formats.Snapshot, formats.Shard) bool { return false }
