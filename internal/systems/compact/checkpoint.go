package compact

import (
	"slices"

	"github.com/wabench/wabench/formats"
)

// Checkpoint is DuckLake's three rewrites in one: it flushes what is inlined, joins small files that
// have no deletes, and rewrites those that have little else.
type Checkpoint struct {
	// TargetFileBytes is what joined files grow to (target_file_size).
	TargetFileBytes int64
	// DeleteThreshold is the share of deleted rows that gets a file rewritten (rewrite_delete_threshold).
	DeleteThreshold float64
}

var _ formats.Compactor = Checkpoint{}

// inlinedDeletes is the memo of a job that flushes the deletes of these files, and rewrites none.
type inlinedDeletes []*formats.File

// Pick returns a job for each run of small files (ducklake_merge_adjacent_files), one for the much
// deleted ones (ducklake_rewrite_data_files), and one for the deletes that are inlined.
func (c Checkpoint) Pick(snap formats.Snapshot, shard formats.Shard, _ formats.Tick) []formats.Job {
	var runs [][]*formats.File
	var run, inlined, spent []*formats.File
	var marked inlinedDeletes
	var runBytes int64
	isInlined := func(f *formats.File) bool { return f.Place == formats.InCatalog }
	endRun := func() {
		if len(run) > 1 || slices.ContainsFunc(run, isInlined) {
			runs = append(runs, run)
		}
		run, runBytes = nil, 0
	}
	for _, f := range snap.Files(shard) {
		switch deletes := snap.Deletes(f); {
		case isInlined(f):
			inlined = append(inlined, f)
		case deletes.Files == 0 && f.SizeBytes < c.TargetFileBytes:
			if run, runBytes = append(run, f), runBytes+f.SizeBytes; runBytes >= c.TargetFileBytes {
				endRun()
			}
		case deletes.Files == 0:
		case float64(deletes.OwnPositions) >= c.DeleteThreshold*float64(f.Rows):
			spent = append(spent, f)
		case deletes.Files > 1 || isInlined(deletes.List()[0]):
			marked = append(marked, f)
		}
	}
	// A flushed file keeps its deleted rows, and so is joined with no other.
	if slices.ContainsFunc(inlined, func(f *formats.File) bool { return snap.Deletes(f).Files > 0 }) {
		endRun()
	}
	run = append(run, inlined...)
	if endRun(); len(spent) > 0 {
		runs = append(runs, spent)
	}
	jobs := jobsOf(shard, runs)
	if len(marked) > 0 {
		jobs = append(jobs, formats.Job{Shard: shard, Memo: marked})
	}
	return jobs
}

// Run writes the live rows of a job, or one delete file for each of its data files.
func (c Checkpoint) Run(plane formats.Plane, snap formats.Snapshot, job formats.Job) (edit formats.Edit, err error) {
	marked, flushes := job.Memo.(inlinedDeletes)
	if !flushes {
		edit, err = join(plane, snap, job, formats.Output{RollBytes: c.TargetFileBytes})
		marked = job.Inputs
	}
	var hits []formats.Hit
	var deletes []*formats.File
	for _, f := range marked {
		if d := snap.Deletes(f); d.Files > 0 {
			hits, deletes = append(hits, formats.Hit{File: f}), append(deletes, d.List()...)
		}
	}
	if edit.Remove = append(edit.Remove, deletes...); flushes {
		edit.DependsOn = marked
		edit.Add, err = plane.Mark(hits, deletes, formats.Output{Kind: formats.PositionDeletes, Shard: job.Shard, PerTarget: true, Parallel: true})
	}
	return edit, err
}

// Stalls is always false: a DuckLake writer never waits for maintenance.
func (Checkpoint) Stalls(formats.Snapshot, formats.Shard) bool { return false }
