package engine

import (
	"slices"
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
)

// Duration is how long a task takes on so many workers. Its stages follow each other, and within a
// stage each piece goes to the first worker that is free. Nothing here looks at a wall clock, so a
// duration is as repeatable as the counts behind it.
func (e *Engine) Duration(task *ledger.Task, workers int) time.Duration {
	var seconds float64
	for stage := range ledger.Stages {
		seconds += e.schedule(task.Pieces(stage), workersIn(stage, workers), func(int, *ledger.Work) {})
	}
	return Seconds(seconds)
}

// Seconds turns a number of them into a duration.
func Seconds(seconds float64) time.Duration {
	return time.Duration(min(seconds, longestSeconds) * float64(time.Second))
}

func workersIn(stage ledger.Stage, workers int) int {
	if stage == ledger.Open {
		return 1
	}
	return workers
}

// CommitLatency is what the catalog adds to the duration of a task that ends in a commit of its own.
func (e *Engine) CommitLatency() time.Duration { return e.env.CommitLatency }

// longestSeconds keeps an absurdly slow profile from overflowing a Duration. It is 100 years.
const longestSeconds = 100 * 365 * 24 * 3600

// busySeconds is how long one worker takes. Waiting for storage and computing do not overlap.
func (e *Engine) busySeconds(w *ledger.Work) float64 {
	env := &e.env
	// The conversions keep the compiler from fusing a multiply and an add, which would make
	// the result depend on the processor.
	return float64(float64(w.Gets-w.AsyncGets+w.Lists)*env.GetLatency.Seconds()) +
		float64(float64(w.Puts-w.AsyncPuts+w.Deletes)*env.PutLatency.Seconds()) +
		float64(w.ReadBytes)/env.ReadBytesPerSecond +
		float64(w.WriteBytes)/env.WriteBytesPerSecond +
		e.costs.CPUSeconds(w)
}

// CPUSeconds is the part of some work's time that is not spent waiting for storage.
func (e *Engine) CPUSeconds(w ledger.Work) float64 { return e.costs.CPUSeconds(&w) }

// Fold joins the pieces that each of so many workers would take, so that a task that goes on
// growing stays small. Its total stays the same.
func (e *Engine) Fold(task *ledger.Task, allWorkers int) {
	for stage := range ledger.Stages {
		pieces, workers := task.Pieces(stage), workersIn(stage, allWorkers)
		if len(pieces) <= workers {
			continue
		}
		sums := make([]ledger.Work, workers)
		e.schedule(pieces, workers, func(worker int, w *ledger.Work) { sums[worker].Add(*w) })
		task.Replace(stage, sums)
	}
}

// schedule gives each piece to the first worker that is free, and returns when the last is done.
func (e *Engine) schedule(pieces []*ledger.Work, workers int, took func(worker int, w *ledger.Work)) (seconds float64) {
	var room [16]float64
	workers = min(workers, len(pieces))
	busy := slices.Grow(room[:0], workers)[:workers]
	for _, w := range pieces {
		first := 0
		for i, until := range busy {
			if until < busy[first] {
				first = i
			}
		}
		took(first, w)
		busy[first] += e.busySeconds(w)
		if busy[first] > seconds {
			seconds = busy[first]
		}
	}
	return seconds
}
