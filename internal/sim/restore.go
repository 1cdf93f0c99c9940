package sim

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// bucketWriters gives, for each bucket, the last commit in which its writer had a file to hand over.
type bucketWriters map[formats.Shard]int64

// idleCommits is after how many commits without a file Paimon closes a bucket's writer, which it does
// only once a later commit than that writer's last has been made (AbstractFileStoreWrite.prepareCommit).
const idleCommits = 2

// restore charges a task for each bucket of its edit whose writer has to be opened.
func (t *Table) restore(task *ledger.Task, edit formats.Edit) {
	restorer, ok := t.Layout.(layout.Restorer)
	if !ok || !t.Parts.Engine.RestoresBuckets {
		return
	}
	commit := t.account.total.commits
	for _, f := range edit.Add {
		if last, wasOpen := t.writers[f.Shard]; !wasOpen || commit-last > idleCommits {
			restorer.ChargeRestore(task, f.Shard)
		}
		t.writers[f.Shard] = commit
	}
}

// keepOpen notes the buckets whose writers hand over a compaction's files.
func (w bucketWriters) keepOpen(edit formats.Edit, commit int64) {
	for _, f := range edit.Add {
		if _, wasOpen := w[f.Shard]; wasOpen {
			w[f.Shard] = commit
		}
	}
}
