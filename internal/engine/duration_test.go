package engine

import (
	"math"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/scenarios"
)

var slowMachine = scenarios.Environment{
	GetLatency: time.Second, PutLatency: 2 * time.Second, Writers: 4,
	ReadBytesPerSecond: 10, WriteBytesPerSecond: 20, DecodeBytesPerSecond: 40, EncodeBytesPerSecond: 50, MergeRowsPerSecond: 100,
	ShuffleBytesPerSecond: 25, GetsPer1000: 1000, PutsPer1000: 5000, WorkerHour: 3600, StorageGBMonth: 3,
}

var plain = Flink(slowMachine, Iceberg).Batch()

// taskOf has a piece for each number of seconds.
func taskOf(stages map[ledger.Stage][]int64) *ledger.Task {
	task := new(ledger.Task)
	for stage, pieces := range stages {
		for _, seconds := range pieces {
			task.Piece(stage).Gets = seconds
		}
	}
	return task
}

func TestEachKindOfWorkTakesItsTime(t *testing.T) {
	for seconds, work := range map[time.Duration]ledger.Work{
		3: {Gets: 3}, 4: {Lists: 4}, 6: {Puts: 3}, 14: {Deletes: 7}, 20: {ReadBytes: 200}, 10: {WriteBytes: 200},
		5: {DecodeBytes: 200, DecodeValues: 25}, 8: {EncodeBytes: 400, EncodeValues: 50}, 2: {MergeRows: 200}, 0: {Opens: 9},
		16: {ShuffleBytes: 400, ShuffleValues: 50}, 9: {Overhead: 9 * time.Second}, 11: {Gets: 15, AsyncGets: 6, Puts: 5, AsyncPuts: 4},
	} {
		var task ledger.Task
		task.Piece(ledger.Scan).Add(work)
		if got := plain.Duration(&task, 4); got.Round(time.Millisecond) != seconds*time.Second {
			t.Errorf("%+v takes %v", work, got)
		}
	}
}

func TestPiecesRunSideBySideAndStagesInTurn(t *testing.T) {
	task := taskOf(map[ledger.Stage][]int64{ledger.Scan: {5, 1, 1, 4}, ledger.Commit: {2}})
	for workers, seconds := range map[int]time.Duration{1: 13, 2: 8, 3: 7, 100: 7} {
		if got := plain.Duration(task, workers); got != seconds*time.Second {
			t.Errorf("%d workers take %v", workers, got)
		}
	}
}

func TestAnAbsurdDurationDoesNotOverflow(t *testing.T) {
	if got := plain.Duration(taskOf(map[ledger.Stage][]int64{ledger.Scan: {math.MaxInt64}}), 1); got != longestSeconds*time.Second {
		t.Errorf("got %v", got)
	}
}

func TestFoldKeepsTheTotalAndOpensInSequence(t *testing.T) {
	task := taskOf(map[ledger.Stage][]int64{ledger.Open: {1, 1}, ledger.Scan: {5, 1, 1, 4}})
	plain.Fold(task, 2)
	if got := plain.Duration(task, 2); got != 8*time.Second || task.Total().Gets != 13 || len(task.Pieces(ledger.Scan)) != 2 {
		t.Errorf("%d pieces take %v for %+v", len(task.Pieces(ledger.Scan)), got, task.Total())
	}
}

func TestBill(t *testing.T) {
	// A listing is priced as a write, and waited for as a read.
	work := ledger.Work{Gets: 3, Puts: 2, Lists: 1}
	requests, compute := plain.RequestBill(work), plain.ComputeBill(plain.BusySeconds(work))
	if math.Abs(requests-18) > 1e-9 || math.Abs(compute-8) > 1e-9 || plain.StorageBill(2<<30) != 6 {
		t.Errorf("requests %v, compute %v, storage %v", requests, compute, plain.StorageBill(2<<30))
	}
}
