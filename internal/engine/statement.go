package engine

import (
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
)

// splitRule is how an engine cuts a file of several row groups among its workers. The size of a split
// is the bytes to read over the workers, within two limits. The zero value keeps files whole.
type splitRule struct {
	leastBytes, mostBytes int64
	// reopens says that each split reads the file's footer and deletes for itself.
	reopens bool
}

// byRowGroup is the rule of an engine whose threads share one process.
var byRowGroup = splitRule{leastBytes: 1, mostBytes: 1}

// Execute turns the work that a plane has reported into a statement as the engine runs it on so many
// workers: large files are split, rows are shuffled, and the statement has its fixed cost. It comes
// before the task is timed or booked, and only once.
func (e *Engine) Execute(statement Statement, task *ledger.Task, workers int) {
	if rule := e.splits; rule.mostBytes > 0 {
		task.Split(min(max(task.SplittableBytes()/int64(workers), rule.leastBytes), rule.mostBytes), rule.reopens)
	}
	e.overlapDeletes(task, workers)
	if e.spark != nil {
		e.spark.shuffle(statement, task, workers)
	}
	if fixed := e.costs.Fixed[statement]; fixed.Driver > 0 {
		task.Piece(ledger.Open).Overhead = time.Duration(fixed.Driver * float64(time.Second))
		tasks := task.Piece(ledger.Launch)
		tasks.Overhead = time.Duration(fixed.Tasks * float64(time.Second))
		task.Spread(ledger.Launch, tasks, int64(min(fixed.Width, workers)))
	}
}

// overlapDeletes has each worker wait for only one in every few of the delete files that splits share.
func (e *Engine) overlapDeletes(task *ledger.Task, workers int) {
	for i, piece := range task.Pieces(ledger.Prepare) {
		if e.deleteThreads > 0 && i/workers%e.deleteThreads > 0 {
			piece.AsyncGets = piece.Gets
		}
	}
}
