package layout

import (
	"fmt"
	"slices"

	"github.com/wabench/wabench/formats"
)

// Snapshot is an immutable [formats.Snapshot]. It shares unchanged shards with its parent.
type Snapshot struct {
	// Number grows with each commit, mostly by one; the empty table is zero.
	Number int64
	// DataFiles and DeleteFiles count live descriptors in the store. Logs are data, and indexes neither.
	DataFiles, DeleteFiles int64

	// deletes counts those in the catalog too.
	deletes int64
	applies Applies
	shards  []formats.Shard
	// pages has the states of the shards, in their order. A commit copies only the pages that it changes.
	pages []*page
}

const pageShards = 32

type page [pageShards]*shardState

// Applies says whether a delete file without a target applies to a data file of its shard. It must
// not if the data file has the higher MaxSeq. Equality deletes apply to the older files whose keys they overlap.
type Applies func(deletes, data *formats.File) bool

// ToNone is the Applies of a protocol whose only files without a target are indexes.
func ToNone(_, _ *formats.File) bool { return false }

// NewSnapshot returns a snapshot of the given files. applies may be nil if every delete file
// has a target.
func NewSnapshot(number int64, files []*formats.File, applies Applies) (*Snapshot, error) {
	return (&Snapshot{Number: number - 1, applies: applies}).With(files, nil)
}

// Shards implements [formats.Snapshot].
func (s *Snapshot) Shards() []formats.Shard { return s.shards }

// Files implements [formats.Snapshot].
func (s *Snapshot) Files(shard formats.Shard) []*formats.File { return s.state(shard).data }

// Size counts a shard's data files and the delete files that they share.
func (s *Snapshot) Size(shard formats.Shard) int {
	state := s.state(shard)
	return len(state.data) + len(state.shared)
}

// AllDeletes lists a shard's delete files, those that apply to nothing included, and its indexes.
func (s *Snapshot) AllDeletes(shard formats.Shard) []*formats.File {
	state := s.state(shard)
	all := slices.Concat(state.shared, state.dangling)
	for i := range state.entries {
		all = append(all, state.entries[i].ownFiles()...)
	}
	slices.SortStableFunc(all[len(state.shared):], byTarget)
	return all
}

// DeletesOf lists the delete files whose target is the given data file, live or not.
func (s *Snapshot) DeletesOf(f *formats.File) []*formats.File {
	if s.deletes == 0 {
		return nil
	}
	return s.state(f.Shard).targeting(f.ID)
}

// Deletes implements [formats.Snapshot].
func (s *Snapshot) Deletes(f *formats.File) formats.Deletes {
	if s.deletes == 0 {
		return formats.Deletes{}
	}
	state := s.state(f.Shard)
	if at := state.place(f.ID); at >= 0 {
		return state.deletes(&state.totalled(s.applies)[at], s.applies)
	}
	return formats.Deletes{}
}

// DeletedAfter reports whether any of the delete files that apply to a live data file has a
// sequence number above the given one. Equality deletes count only with byKey.
func (s *Snapshot) DeletedAfter(f *formats.File, sequence int64, byKey bool) bool {
	state := s.state(f.Shard)
	at := state.place(f.ID)
	if at < 0 {
		return false
	}
	e := &state.totalled(s.applies)[at]
	later := func(d *formats.File) bool { return d.MaxSeq > sequence && (byKey || d.Kind != formats.EqualityDeletes) }
	return slices.ContainsFunc(e.ownFiles(), later) || (byKey || e.sharedPositions > 0) &&
		slices.ContainsFunc(state.sharedSince(sequence+1), func(d *formats.File) bool { return later(d) && s.applies(d, e.file) })
}

// Has reports whether a file is live, at the level that its descriptor gives.
func (s *Snapshot) Has(f *formats.File) bool { return s.hasAll([]*formats.File{f}) }

func (s *Snapshot) hasAll(files []*formats.File) bool {
	var state *shardState
	at := -1
	for i, f := range files {
		if i == 0 || f.Shard != files[i-1].Shard {
			state = s.state(f.Shard)
		}
		var live bool
		if f.Kind.HoldsRows() {
			at = state.find(f.ID, at)
			live = at >= 0 && state.entries[at].file.Level == f.Level
		} else if f.Target == 0 {
			// The descriptor may be from before the commit that gave the file its number.
			live = indexOfID(state.sharedSince(f.MaxSeq), f.ID) >= 0 || indexOfID(state.shared, f.ID) >= 0
		} else if at = state.find(f.Target, at); at >= 0 {
			live = indexOfID(state.entries[at].ownFiles(), f.ID) >= 0
		} else {
			live = indexOfID(state.targeting(f.Target), f.ID) >= 0
		}
		if !live {
			return false
		}
	}
	return true
}

var emptyShard shardState

func (s *Snapshot) state(shard formats.Shard) *shardState {
	if i := s.place(shard); i >= 0 {
		return s.stateAt(i)
	}
	return &emptyShard
}

func (s *Snapshot) stateAt(i int) *shardState { return s.pages[i/pageShards][i%pageShards] }

// place returns the index of a shard, or -1. Most tables have the same buckets in every partition,
// and no gaps, so it first looks where such a table has it.
func (s *Snapshot) place(shard formats.Shard) int {
	if len(s.shards) == 0 {
		return -1
	}
	buckets := s.shards[len(s.shards)-1].Bucket + 1
	if i := (shard.Partition-s.shards[0].Partition)*buckets + shard.Bucket; 0 <= i && i < len(s.shards) && s.shards[i] == shard {
		return i
	}
	if i, ok := slices.BinarySearchFunc(s.shards, shard, formats.Shard.Compare); ok {
		return i
	}
	return -1
}

// Differs reports whether a shard's files differ from those of an earlier snapshot of the table.
func (s *Snapshot) Differs(since *Snapshot, shard formats.Shard) bool {
	return s.state(shard) != since.state(shard)
}

// Changed lists the shards that differ from an earlier snapshot of the table.
func (s *Snapshot) Changed(since *Snapshot) []formats.Shard {
	var changed []formats.Shard
	if len(s.shards) > 0 && len(s.shards) == len(since.shards) && &s.shards[0] == &since.shards[0] {
		for p, now := range s.pages {
			for i := 0; now != since.pages[p] && i < pageShards; i++ {
				if now[i] != since.pages[p][i] {
					changed = append(changed, s.shards[p*pageShards+i])
				}
			}
		}
		return changed
	}
	for i, shard := range s.shards {
		if since.state(shard) != s.stateAt(i) {
			changed = append(changed, shard)
		}
	}
	for _, shard := range since.shards {
		if s.place(shard) < 0 {
			changed = append(changed, shard)
		}
	}
	return changed
}

// With returns the next snapshot. Every file in remove must be live. Unlike the other methods, it
// must not be called on one table's snapshots from several goroutines at once.
func (s *Snapshot) With(add, remove []*formats.File) (*Snapshot, error) {
	next, _, err := s.with(add, remove)
	return next, err
}

// with also returns the data files that are both removed and added.
func (s *Snapshot) with(add, remove []*formats.File) (next *Snapshot, moved map[formats.FileID]bool, _ error) {
	next = new(*s)
	next.Number++
	next.count(add, 1)
	next.count(remove, -1)
	next.pages = slices.Clone(s.pages)
	var opened []placedState
	emptied := false
	for _, edit := range byShard(add, remove) {
		state, ids, ok := s.state(edit.shard).with(edit.Edit, s.applies)
		if !ok {
			return nil, nil, fmt.Errorf("an edit of partition %d, bucket %d adds or removes a file twice", edit.shard.Partition, edit.shard.Bucket)
		}
		for _, id := range ids {
			if moved == nil {
				moved = map[formats.FileID]bool{}
			}
			moved[id] = true
		}
		i := s.place(edit.shard)
		if i < 0 {
			opened = append(opened, placedState{edit.shard, state})
			continue
		}
		if p := i / pageShards; next.pages[p] == s.pages[p] {
			next.pages[p] = new(*s.pages[p])
		}
		next.pages[i/pageShards][i%pageShards], emptied = state, emptied || state.isEmpty()
	}
	if emptied || opened != nil {
		next.repage(opened)
	}
	return next, moved, nil
}

func (s *Snapshot) count(files []*formats.File, sign int64) {
	for _, f := range files {
		switch stored := f.Place == formats.InStore; {
		case f.Kind.HoldsRows() && stored:
			s.DataFiles += sign
		case f.Kind.HoldsRows() || f.Kind == formats.Index:
		case stored:
			s.DeleteFiles += sign
			fallthrough
		default:
			s.deletes += sign
		}
	}
}

type shardEdit struct {
	shard formats.Shard
	formats.Edit
}

// byShard divides an edit. Where a shard's files are next to each other, it does not copy them.
func byShard(add, remove []*formats.File) []shardEdit {
	var edits []shardEdit
	places := map[formats.Shard]int{}
	divide := func(files []*formats.File, part func(*shardEdit) *[]*formats.File) {
		for len(files) > 0 {
			shard, run := files[0].Shard, 1
			for run < len(files) && files[run].Shard == shard {
				run++
			}
			i, known := places[shard]
			if !known {
				i, places[shard], edits = len(edits), len(edits), append(edits, shardEdit{shard: shard})
			}
			if list := part(&edits[i]); *list == nil {
				*list = files[:run:run]
			} else {
				*list = append(*list, files[:run]...)
			}
			files = files[run:]
		}
	}
	divide(add, func(e *shardEdit) *[]*formats.File { return &e.Add })
	divide(remove, func(e *shardEdit) *[]*formats.File { return &e.Remove })
	return edits
}

type placedState struct {
	shard formats.Shard
	state *shardState
}

// repage lays the shards out anew, with some new ones and without the empty ones.
func (s *Snapshot) repage(opened []placedState) {
	all := make([]placedState, 0, len(s.shards)+len(opened))
	for i, shard := range s.shards {
		if !s.stateAt(i).isEmpty() {
			all = append(all, placedState{shard, s.stateAt(i)})
		}
	}
	all = append(all, opened...)
	slices.SortFunc(all, func(a, b placedState) int { return a.shard.Compare(b.shard) })
	s.shards, s.pages = make([]formats.Shard, len(all)), nil
	for i, p := range all {
		if i%pageShards == 0 {
			s.pages = append(s.pages, new(page))
		}
		s.shards[i], s.pages[i/pageShards][i%pageShards] = p.shard, p.state
	}
}
