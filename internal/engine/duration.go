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

// BusySeconds is how long one worker takes over some work.
func (e *Engine) BusySeconds(w ledger.Work) float64 { return e.busySeconds(&w) }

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
	var room [16]worker
	workers = min(workers, len(pieces))
	// The workers form a heap, with the one that is free first on top.
	heap := slices.Grow(room[:0], workers)
	for i := range workers {
		heap = append(heap, worker{number: i})
	}
	for _, w := range pieces {
		took(heap[0].number, w)
		heap[0].until += e.busySeconds(w)
		seconds = max(seconds, heap[0].until)
		for i, child := 0, 1; child < workers; i, child = child, 2*child+1 {
			if child+1 < workers && heap[child+1].before(heap[child]) {
				child++
			}
			if !heap[child].before(heap[i]) {
				break
			}
			heap[i], heap[child] = heap[child], heap[i]
		}
	}
	return seconds
}

// worker is busy until some second.
type worker struct {
	number int
	until  float64
}

func (w worker) before(other worker) bool {
	return w.until < other.until || w.until == other.until && w.number < other.number
}
