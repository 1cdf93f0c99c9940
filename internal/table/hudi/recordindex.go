package hudi

import (
	"math"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// The record index has at least so many shards, of up to so many bytes each.
const indexShards, indexShardBytes = 10, 1 << 30

// These were measured on Hudi 1.2.1 with 210,000 keys: a log's header, and an entry in a log and in
// a base file beside its key. A block of 1 MB, before compression, holds about so many entries.
const indexLogBytes, logEntryBytes, baseEntryBytes, blockEntries = 15_400, 3, 10, 10_000

// recordIndex estimates the record_index partition of the metadata table, and stores nothing.
type recordIndex struct {
	entries, baseBytes int64
	commits            int
	logs, logBytes     int64
}

// commit charges for looking a batch up, and for an entry for each insert and delete.
func (x *recordIndex) commit(t *Table, task *ledger.Task, c layout.Commit) {
	shards := max(indexShards, x.baseBytes/indexShardBytes+1)
	reached := func(keys int64) int64 {
		return int64(math.Round(-float64(shards) * math.Expm1(-float64(keys)/float64(shards))))
	}
	write := func(files, sizeBytes int64) {
		for range files {
			work := task.Piece(ledger.Commit)
			t.Store.CountUnstored(sizeBytes/files, ledger.Index, task, work)
			work.Puts++
		}
	}
	blocks := max(float64(x.entries)/blockEntries, float64(shards))
	blocksRead, probed := -blocks*math.Expm1(-float64(task.Merged.Total())/blocks), reached(task.Merged.Total())
	for range probed {
		task.Piece(ledger.Scan).Add(ledger.Work{
			Opens: 1 + x.logs/shards, Gets: 1 + x.logs/shards + int64(math.Ceil(blocksRead/float64(probed))),
			ReadBytes: x.logBytes/shards + int64(float64(x.baseBytes)*blocksRead/blocks)/probed,
		})
	}
	changed, loads := task.Merged.Inserted+task.Merged.Deleted, len(t.commits) == 1
	x.entries += task.Merged.Inserted - task.Merged.Deleted
	for i := 0; loads && i < len(c.Add); i++ {
		x.entries += c.Add[i].Rows
	}
	if logs := reached(changed); logs > 0 {
		sizeBytes := logs * (indexLogBytes + changed*(t.options.KeyBytes+logEntryBytes)/logs)
		write(logs, sizeBytes)
		x.logs, x.logBytes = x.logs+logs, x.logBytes+sizeBytes
	}
	if x.commits++; !loads && (x.commits%metadataCommits != 0 || x.logs == 0) {
		return
	}
	task.Piece(ledger.Commit).Add(ledger.Work{Gets: shards + x.logs, ReadBytes: x.baseBytes + x.logBytes})
	t.Store.UncountUnstored(x.baseBytes+x.logBytes, ledger.Index)
	x.baseBytes, x.logs, x.logBytes = x.entries*(t.options.KeyBytes+baseEntryBytes)/shards*shards, 0, 0
	write(shards, x.baseBytes)
}
