package compact

import (
	"slices"

	"github.com/wabench/wabench/formats"
)

// Cluster is Delta's OPTIMIZE with ZORDER BY, or on a table with CLUSTER BY. It rewrites whole
// partitions, in ranges of a curve.
type Cluster struct {
	Clustering *formats.Clustering
	// FileBytes is the input that one range stands for (optimize.maxFileSize).
	FileBytes int64
	// CubeBytes, unless zero, makes it liquid clustering: it leaves a partition alone that has no
	// new file, and so it does the output of a job with at least that much (optimize.clustering.mergeStrategy.minCubeSize).
	CubeBytes int64
}

var _ formats.Compactor = Cluster{}

// A file's Level says what clustering has made of it.
const (
	inOpenCube = 1 + iota
	inFullCube
)

// Pick returns at most one job.
func (c Cluster) Pick(snap formats.Snapshot, shard formats.Shard, _ formats.Tick) []formats.Job {
	files := snap.Files(shard)
	if c.CubeBytes > 0 {
		if !slices.ContainsFunc(files, func(f *formats.File) bool { return f.Level == 0 }) {
			return nil
		}
		files = slices.DeleteFunc(slices.Clone(files), func(f *formats.File) bool { return f.Level == inFullCube })
	}
	if len(files) == 0 {
		return nil
	}
	return []formats.Job{{Shard: shard, Inputs: files}}
}

// Run writes one file for each range.
func (c Cluster) Run(plane formats.Plane, snap formats.Snapshot, job formats.Job) (formats.Edit, error) {
	inputBytes := totalBytes(job.Inputs)
	out := formats.Output{Clustering: c.Clustering, Ranges: int(max(inputBytes/c.FileBytes, 1))}
	if c.CubeBytes > 0 {
		if out.Level = inOpenCube; inputBytes >= c.CubeBytes {
			out.Level = inFullCube
		}
	}
	return join(plane, snap, job, out)
}

// Stalls is always false: a Delta writer never waits for maintenance.
func (Cluster) Stalls(formats.Snapshot, formats.Shard) bool { return false }
