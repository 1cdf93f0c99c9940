package compact

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wabench/wabench/formats"
)

// Optimize is Delta's OPTIMIZE on Spark. It joins small and much deleted files, smallest first,
// and never cuts one. With MinSmallFiles it is auto compaction.
type Optimize struct {
	// A file under MinFileBytes is a candidate (optimize.minFileSize).
	MinFileBytes int64
	// So is one with more than MaxDeletedRatio of its rows deleted (optimize.maxDeletedRowsRatio).
	MaxDeletedRatio float64
	// MaxFileBytes bounds the input of one new file (optimize.maxFileSize).
	MaxFileBytes int64
	// MinSmallFiles is how many files under MinFileBytes a partition needs (autoCompact.minNumFiles).
	MinSmallFiles int
	// Purge goes on to rewrite every other file that has a vector, even alone (REORG TABLE APPLY (PURGE)).
	Purge bool
}

var _ formats.Compactor = Optimize{}

// Pick returns one job for each bin (OptimizeExecutor.groupFilesIntoBins). A candidate that is
// alone in its bin stays as it is, however much of it is deleted.
func (o Optimize) Pick(snap formats.Snapshot, shard formats.Shard, _ formats.Tick) []formats.Job {
	var candidates []*formats.File
	small := 0
	for _, f := range snap.Files(shard) {
		if f.SizeBytes < o.MinFileBytes {
			small++
		}
		if f.SizeBytes < o.MinFileBytes || float64(snap.Deletes(f).OwnPositions)/float64(f.Rows) > o.MaxDeletedRatio {
			candidates = append(candidates, f)
		}
	}
	if small < o.MinSmallFiles {
		return nil
	}
	bins := slices.DeleteFunc(o.bins(candidates), alone)
	if o.Purge {
		taken := map[*formats.File]bool{}
		for _, f := range slices.Concat(bins...) {
			taken[f] = true
		}
		marked := slices.DeleteFunc(slices.Clone(snap.Files(shard)), func(f *formats.File) bool {
			return taken[f] || snap.Deletes(f).Files == 0
		})
		bins = append(bins, o.bins(marked)...)
	}
	return jobsOf(shard, bins)
}

func (o Optimize) bins(files []*formats.File) [][]*formats.File {
	slices.SortStableFunc(files, func(a, b *formats.File) int { return cmp.Compare(a.SizeBytes, b.SizeBytes) })
	return packInOrder(files, o.MaxFileBytes)
}

// Run writes the live rows of a bin as one file.
func (Optimize) Run(plane formats.Plane, snap formats.Snapshot, job formats.Job) (formats.Edit, error) {
	return join(plane, snap, job, formats.Output{})
}

// Stalls is always false: a Delta writer never waits for maintenance.
func (Optimize) Stalls(formats.Snapshot, formats.Shard) bool { return false }

// packInOrder fills one bin after another. A file that is too large gets one to itself.
func packInOrder(files []*formats.File, binBytes int64) [][]*formats.File {
	return pack(files, func(f *formats.File) int64 { return f.SizeBytes }, binBytes, 1, false)
}

func alone(bin []*formats.File) bool { return len(bin) == 1 }

func jobsOf(shard formats.Shard, bins [][]*formats.File) []formats.Job {
	var jobs []formats.Job
	for _, bin := range bins {
		jobs = append(jobs, formats.Job{Shard: shard, Inputs: bin})
	}
	return jobs
}

// join writes the live rows of a job's inputs as one output.
func join(plane formats.Plane, snap formats.Snapshot, job formats.Job, out formats.Output) (formats.Edit, error) {
	splits := make([]formats.Split, len(job.Inputs))
	for i, f := range job.Inputs {
		splits[i] = formats.Split{Runs: [][]*formats.File{{f}}, Deletes: snap.Deletes(f)}
	}
	out.Shard = job.Shard
	files, err := plane.Write(formats.Source{Splits: splits}, out)
	if err != nil {
		return formats.Edit{}, fmt.Errorf("compact partition %d: %w", job.Shard.Partition, err)
	}
	return formats.Edit{Add: files, Remove: slices.Clone(job.Inputs)}, nil
}
