package paimon

import (
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// Expire implements [layout.Layout], as ExpireSnapshotsImpl does: by the age of a snapshot's
// successor, which is how long it has been out of date. A real expiry starts a moment after the
// commit whose time is now, so an age that equals the retention is already past it.
func (t *Table) Expire(task *ledger.Task, now, retain time.Duration, pinned int64) error {
	if len(t.retained) == 0 {
		return nil
	}
	work, oldest := task.Piece(ledger.Commit), t.Oldest()
	t.chargeLatestID(work)
	t.chargeEarliestID(work)
	work.Add(ledger.List(0)) // the consumers
	files := t.store.StoredFiles()
	err := t.ExpireWhile(pinned, func(retained []layout.Retained) bool {
		expired := int(retained[0].Number - oldest)
		if expired >= t.options.ExpireLimit || len(retained) <= t.options.MinSnapshots {
			return false
		}
		if len(retained) > t.options.MaxSnapshots {
			return true
		}
		work.Add(t.retained[expired+1].document.read())
		return now-retained[1].Time >= retain
	})
	expired := int(t.Oldest() - oldest)
	if expired > 0 {
		chargeDeletion(task, work, t.retained[:expired+1])
		chargeDeletes(task, files-t.store.StoredFiles())
		t.retained = t.retained[expired:]
	} else if work.Add(probe); t.hasEarliestHint {
		return err
	}
	if err == nil {
		err = t.Overwrite(earliestHint, hintText(t.Oldest()), task, work)
		t.hasEarliestHint = t.hasEarliestHint || err == nil
	}
	return err
}

// chargeEarliestID follows HintFileUtils.findEarliest, which checks that the hint's snapshot exists.
func (t *Table) chargeEarliestID(work *ledger.Work) {
	if work.Add(probe); t.hasEarliestHint {
		work.Add(readHint(t.Oldest()))
	} else {
		work.Add(ledger.List(len(t.retained) + 1))
	}
}

// chargeDeletion charges for what SnapshotDeletion reads to expire all snapshots but the last:
// the deltas of their successors name the data files to delete, and their own lists the
// manifests, unless the last one's lists do too. Each snapshot is read beside the others.
func chargeDeletion(task *ledger.Task, work *ledger.Work, snapshots []snapshotFiles) {
	work.Add(ledger.List(0)) // the tags
	for i, s := range snapshots {
		aside := task.Piece(ledger.Commit)
		aside.Add(s.document.read())
		s.chargeLists(aside)
		if i > 0 {
			aside.Add(s.deltaList.read())
			for _, m := range s.deltaManifests {
				aside.Add(m.read())
			}
		}
	}
}

// chargeDeletes has a thread for each worker delete files one by one (file-operation.thread-num).
func chargeDeletes(task *ledger.Task, files int64) {
	const mostPieces = 256
	for pieces := min(files, mostPieces); pieces > 0; pieces-- {
		task.Piece(ledger.Write).Deletes = files / pieces
		files -= files / pieces
	}
}
