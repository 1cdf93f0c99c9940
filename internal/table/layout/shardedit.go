package layout

import (
	"cmp"
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
)

// shardEditor makes the next state of a shard.
type shardEditor struct {
	*shardState
	applies Applies
	// defers says that the old entries belong to earlier states too.
	defers bool
	// loose lists the delete files whose target was removed.
	loose []*formats.File
	// moved has the data files that are removed and added again.
	moved []formats.FileID
}

// with fails if the edit adds a data file that is live, or removes a file that is not.
func (s *shardState) with(edit formats.Edit, applies Applies) (_ *shardState, moved []formats.FileID, ok bool) {
	e := shardEditor{shardState: &shardState{data: s.data, shared: s.shared, unordered: s.unordered, dangling: s.dangling}, applies: applies}
	newData := 0
	for _, f := range edit.Add {
		if f.Kind.HoldsRows() {
			newData++
		}
	}
	if s.onlyGrows(edit) {
		e.share(s)
		ok = e.addData(s, edit.Add)
	} else {
		e.entries = append(make([]entry, 0, len(s.entries)+newData), s.totalled(applies)...)
		ok = e.removeDeletes(edit.Remove) && e.replaceData(s, edit, newData)
	}
	if !ok {
		return nil, nil, false
	}
	e.addDeletes(edit.Add)
	return e.shardState, e.moved, true
}

// manyFiles is the size from which a shard's entries are worth sharing with its next state.
const manyFiles = 64

// onlyGrows reports whether an edit of a large shard leaves its entries alone, but for their shared deletes.
func (s *shardState) onlyGrows(edit formats.Edit) bool {
	if len(s.entries) < manyFiles || len(edit.Remove) > 0 {
		return false
	}
	last := s.entries[len(s.entries)-1].id
	highest := last
	for _, f := range edit.Add {
		if !f.Kind.HoldsRows() {
			if f.Target != 0 && f.Target <= last {
				return false
			}
		} else if f.ID <= highest || len(s.sharedSince(f.MaxSeq)) > 0 {
			return false
		} else {
			highest = f.ID
		}
	}
	return true
}

// share has the lists grow in place, and leaves new shared deletes to be counted when somebody asks.
func (e *shardEditor) share(old *shardState) {
	e.defers, e.entries, e.uncounted = true, old.entries, old.uncounted
	if done := old.counted.Load(); done != nil {
		e.entries, e.uncounted = *done, 0
	}
	e.entries = ownTail(e.entries, func(e entry) bool { return e.file != nil })
	e.data = ownTail(e.data, isSet)
}

// ownTail lets a list grow beyond what earlier states see of it, unless another successor of theirs has done so.
func ownTail[T any](list []T, isTaken func(T) bool) []T {
	if n := len(list); n < cap(list) && isTaken(list[:n+1][n]) {
		return slices.Clip(list)
	}
	return list
}

func isSet(f *formats.File) bool { return f != nil }

func (e *shardEditor) removeDeletes(remove []*formats.File) bool {
	var shared, dangling []*formats.File
	at := -1
	for _, f := range remove {
		if f.Kind.HoldsRows() {
			continue
		}
		if f.Target == 0 {
			shared = append(shared, f)
		} else if at = e.find(f.Target, at); at < 0 {
			dangling = append(dangling, f)
		} else if !e.entries[at].removeOwn(f.ID) {
			return false
		}
	}
	var goneShared, goneDangling []*formats.File
	e.shared, goneShared = without(e.shared, shared)
	e.dangling, goneDangling = without(e.dangling, dangling)
	recount(e.entries, goneShared, -1, e.applies)
	return len(goneShared) == len(shared) && len(goneDangling) == len(dangling)
}

// without divides files by whether others have their ID.
func without(files, others []*formats.File) (rest, found []*formats.File) {
	if len(others) == 0 {
		return files, nil
	}
	ids := make(map[formats.FileID]bool, len(others))
	for _, f := range others {
		ids[f.ID] = true
	}
	for _, f := range files {
		if ids[f.ID] {
			found = append(found, f)
		} else {
			rest = append(rest, f)
		}
	}
	return rest, found
}

func (e *shardEditor) replaceData(old *shardState, edit formats.Edit, newData int) bool {
	at, removed := -1, 0
	for _, f := range edit.Remove {
		if !f.Kind.HoldsRows() {
			continue
		}
		if at = e.find(f.ID, at); at < 0 || e.entries[at].file == nil {
			return false
		}
		e.loose = append(e.loose, e.entries[at].ownFiles()...)
		e.entries[at].file = nil
		removed++
	}
	if removed+newData == 0 {
		return true
	}
	e.data, at = make([]*formats.File, 0, len(old.data)-removed+newData), -1
	if removed == 0 {
		e.data = append(e.data, old.data...)
	} else {
		for _, f := range old.data {
			if at = e.find(f.ID, at); e.entries[at].file != nil {
				e.data = append(e.data, f)
			}
		}
		e.entries = slices.DeleteFunc(e.entries, func(e entry) bool { return e.file == nil })
	}
	return e.addData(old, edit.Add)
}

func (e *shardEditor) addData(old *shardState, add []*formats.File) bool {
	sorted, before, oldest := true, len(e.entries), int64(math.MaxInt64)
	for _, f := range add {
		if !f.Kind.HoldsRows() {
			continue
		}
		if n := len(old.entries); n > 0 && f.ID <= old.entries[n-1].id && old.entry(f.ID) != nil {
			e.moved = append(e.moved, f.ID)
		}
		next := entry{id: f.ID, file: f}
		oldest = min(oldest, f.MaxSeq)
		if n := len(e.dangling); n > 0 && f.ID <= e.dangling[n-1].Target {
			if from, to := withTarget(e.dangling, f.ID); from < to {
				for _, d := range e.dangling[from:to] {
					next.addOwn(d)
				}
				e.dangling = slices.Concat(e.dangling[:from], e.dangling[to:])
			}
		}
		sorted = sorted && (len(e.entries) == 0 || e.entries[len(e.entries)-1].id < f.ID)
		e.data, e.entries = append(e.data, f), append(e.entries, next)
	}
	if recount(e.entries[before:], e.sharedSince(oldest), 1, e.applies); sorted {
		return true
	}
	slices.SortFunc(e.entries, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	for i := 1; i < len(e.entries); i++ {
		if e.entries[i-1].id == e.entries[i].id {
			return false
		}
	}
	return true
}

func (e *shardEditor) addDeletes(add []*formats.File) {
	var dangling []*formats.File
	at, sharedBefore := -1, len(e.shared)
	// A file that only moves gets its loose deletes back.
	for _, files := range [][]*formats.File{e.loose, add} {
		for _, f := range files {
			if f.Kind.HoldsRows() {
				continue
			}
			if f.Target == 0 {
				e.addShared(f)
			} else if at = e.find(f.Target, at); at >= 0 {
				e.entries[at].addOwn(f)
			} else {
				dangling = append(dangling, f)
			}
		}
	}
	if e.defers {
		e.uncounted += len(e.shared) - sharedBefore
	} else {
		recount(e.entries, e.shared[sharedBefore:], 1, e.applies)
	}
	if len(dangling) == 0 {
		return
	}
	slices.SortStableFunc(dangling, byTarget)
	rest := e.dangling
	e.dangling = make([]*formats.File, 0, len(rest)+len(dangling))
	for _, f := range dangling {
		_, to := withTarget(rest, f.Target)
		e.dangling, rest = append(append(e.dangling, rest[:to]...), f), rest[to:]
	}
	e.dangling = append(e.dangling, rest...)
}

func (e *shardEditor) addShared(d *formats.File) {
	n := len(e.shared)
	e.unordered = n > 0 && (e.unordered || d.MaxSeq < e.shared[n-1].MaxSeq)
	e.shared = append(ownTail(e.shared, isSet), d)
}
