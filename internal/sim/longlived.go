package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/wabench/wabench/formats"
)

// ages tells the rewrites that a leap does as often as the commits would from those that come with each turn. The
// former are of long-lived files that compaction would take even if nothing new had come.
type ages struct {
	longLived time.Duration
	// births says which file was the newest at some times.
	births []birth
	// due has the long-lived files that the running compaction would have picked by themselves.
	due map[formats.FileID]bool
}

type birth struct {
	at time.Duration
	id formats.FileID
}

func (a *ages) note(now time.Duration, added []*formats.File) {
	for _, f := range added {
		if n := len(a.births); n > 0 && a.births[n-1].at == now {
			a.births[n-1].id = max(a.births[n-1].id, f.ID)
		} else if n == 0 || f.ID > a.births[n-1].id {
			a.births = append(a.births, birth{now, f.ID})
		}
	}
}

// newestOld is the last file that is long-lived at a time. The first load always is.
func (a *ages) newestOld(now time.Duration) formats.FileID {
	if len(a.births) == 0 {
		return 0
	}
	young, _ := slices.BinarySearchFunc(a.births, now-a.longLived, func(b birth, at time.Duration) int { return cmp.Compare(b.at, at) })
	return a.births[max(young-1, 0)].id
}

// oldFiles is a snapshot without the files after some ID.
type oldFiles struct {
	formats.Snapshot
	newest formats.FileID
}

func (s oldFiles) Files(shard formats.Shard) []*formats.File {
	return slices.DeleteFunc(slices.Clone(s.Snapshot.Files(shard)), func(f *formats.File) bool { return f.ID > s.newest })
}

// picked is shown the jobs of a compaction that starts.
func (a *ages) picked(now time.Duration, compactor formats.Compactor, base formats.Snapshot, picks []formats.Job) {
	a.due = map[formats.FileID]bool{}
	old, asked := oldFiles{base, a.newestOld(now)}, map[formats.Shard]bool{}
	for _, pick := range picks {
		if asked[pick.Shard] || !slices.ContainsFunc(pick.Inputs, func(f *formats.File) bool { return f.ID <= old.newest }) {
			continue
		}
		asked[pick.Shard] = true
		for _, job := range compactor.Pick(old, pick.Shard, formats.Tick{Time: now}) {
			for _, f := range job.Inputs {
				a.due[f.ID] = true
			}
		}
	}
}

// share is that of an edit's new data which comes from such rewrites.
func (a *ages) share(edit formats.Edit) float64 {
	var old, removed, added float64
	for _, f := range edit.Remove {
		if f.Kind != formats.Data {
			continue
		}
		if removed += float64(f.SizeBytes); a.due[f.ID] {
			old += float64(f.SizeBytes)
		}
	}
	for _, f := range edit.Add {
		if f.Kind == formats.Data {
			added += float64(f.SizeBytes)
		}
	}
	return old / max(removed, added, 1)
}
