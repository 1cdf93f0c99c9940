package layout

import (
	"slices"
	"sync"

	"github.com/wabench/wabench/formats"
)

// splitList has a split for each data file of a shard.
type splitList struct {
	splits []formats.Split
	runs   [][]*formats.File
}

func (l *splitList) fill(state *shardState, applies Applies) []formats.Split {
	files, entries, at := state.data, state.totalled(applies), -1
	l.splits, l.runs = slices.Grow(l.splits[:0], len(files))[:len(files)], slices.Grow(l.runs[:0], len(files))[:len(files)]
	for i, f := range files {
		at = state.find(f.ID, at)
		l.runs[i] = files[i : i+1 : i+1]
		l.splits[i].Runs, l.splits[i].Deletes = l.runs[i:i+1:i+1], state.deletes(&entries[at], applies)
	}
	return slices.Clip(l.splits)
}

// FileSplits gives each data file of a shard as a split of its own. They are kept, since most
// shards are the same from one read to the next.
func (s *Snapshot) FileSplits(shard formats.Shard) []formats.Split {
	state := s.state(shard)
	if kept := state.splits.Load(); kept != nil {
		return *kept
	}
	splits := new(splitList).fill(state, s.applies)
	state.splits.Store(&splits)
	return splits
}

// loan is a snapshot whose splits of one shard lie in memory that is used again.
type loan struct {
	*Snapshot
	shard formats.Shard
	list  splitList
}

var loans = sync.Pool{New: func() any { return new(loan) }}

func (l *loan) FileSplits(shard formats.Shard) []formats.Split {
	if shard != l.shard {
		return l.Snapshot.FileSplits(shard)
	}
	return l.list.fill(l.state(shard), l.applies)
}

// Lend calls use with a view of the snapshot, whose splits of one shard are good only until use
// returns. It is for work that each commit does, on shards that the next one changes again.
func (s *Snapshot) Lend(shard formats.Shard, use func(formats.Snapshot)) {
	l := loans.Get().(*loan)
	l.Snapshot, l.shard = s, shard
	use(l)
	l.Snapshot = nil
	loans.Put(l)
}
