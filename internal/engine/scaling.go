package engine

import (
	"math"
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
)

// Scaling says how a task's duration depends on its workers. It has a part for each stage of the ledger, and a
// last one for any wait for compaction.
type Scaling [ledger.Stages + 1]struct {
	// A part takes its total over the workers, but no less than its floor.
	floorSeconds, totalSeconds float64
}

const waitPart = ledger.Stages

// Scaling works that out from a task that ran on so many workers. A stage's floor is its longest piece, unless the
// engine has cut the stage to fit its workers, and would cut it finer for more. It does so to all stages of a commit.
func (e *Engine) Scaling(task *ledger.Task, workers int, isCommit bool) (s Scaling) {
	for stage := ledger.Open; stage < ledger.Stages; stage++ {
		part, pieces := &s[stage], task.Pieces(stage)
		for _, w := range pieces {
			seconds := e.busySeconds(w)
			part.floorSeconds, part.totalSeconds = max(part.floorSeconds, seconds), part.totalSeconds+seconds
		}
		fitsWorkers := len(pieces) >= workers && part.floorSeconds <= 2*part.totalSeconds/float64(workers)
		switch {
		case stage == ledger.Open:
			part.floorSeconds = part.totalSeconds + e.env.CommitLatency.Seconds()
		case fitsWorkers && (isCommit || stage == ledger.Launch || stage == ledger.Shuffle):
			part.floorSeconds = 0
		}
	}
	return s
}

// AddWait adds a wait for the jobs of so many shards, which had so many workers. No job is split.
func (s *Scaling) AddWait(wait time.Duration, shards float64, workers int) {
	s[waitPart].floorSeconds += wait.Seconds() / math.Ceil(max(shards/float64(workers), 1))
	s[waitPart].totalSeconds += wait.Seconds() * min(shards, float64(workers))
}

// Seconds is the least that the task takes on so many workers.
func (s *Scaling) Seconds(workers int) (seconds float64) {
	for _, part := range s {
		seconds += max(part.floorSeconds, part.totalSeconds/float64(workers))
	}
	return seconds
}

// Floor is the time that no number of workers takes away, and what most of it goes to.
func (s *Scaling) Floor() (seconds float64, bottleneck string) {
	longest := ledger.Open
	for i, part := range s {
		if seconds += part.floorSeconds; part.floorSeconds > s[longest].floorSeconds {
			longest = ledger.Stage(i)
		}
	}
	return seconds, bottlenecks[longest]
}

var bottlenecks = [...]string{
	ledger.Open:    "planning and committing the statement, on one thread",
	ledger.Launch:  "the tasks that every statement starts",
	ledger.Plan:    "reading the table's metadata",
	ledger.Prepare: "loading delete files",
	ledger.Scan:    "searching files that cannot be split further",
	ledger.Shuffle: "a shuffle that has no more tasks",
	ledger.Write:   "the one task that writes the largest partition, bucket or file",
	ledger.Commit:  "writing the table's metadata",
	waitPart:       "waiting for a bucket's compaction, which has one thread",
}
