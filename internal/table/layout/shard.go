package layout

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/wabench/wabench/formats"
)

// shardState is the immutable list of one shard's files. It shares with its parent the slices that
// an edit leaves alone.
type shardState struct {
	data    []*formats.File // in commit order
	entries []entry         // the same files, by ID
	// shared lists the delete files without a target in commit order, which unless unordered is
	// also that of their sequence numbers.
	shared    []*formats.File
	unordered bool
	// The last uncounted of them are not in the entries' totals, but in those of counted once that is set.
	uncounted int
	counted   atomic.Pointer[[]entry]
	// dangling lists the delete files whose target is not live, by target.
	dangling []*formats.File
	// splits keeps what [Snapshot.FileSplits] gave.
	splits atomic.Pointer[[]formats.Split]
	// next is the place after the entry that was last asked for.
	next atomic.Int32
}

// entry is a data file and its deletes. It keeps totals of those that apply, so that measuring a
// table never walks all pairs of data and delete files.
type entry struct {
	id   formats.FileID
	file *formats.File
	// own returns the delete files that target it, and is nil if there are none. It is a function so
	// that it can serve as [formats.Deletes.List] time and again.
	own func() []*formats.File
	totals
}

func (e *entry) ownFiles() []*formats.File {
	if e.own == nil {
		return nil
	}
	return e.own()
}

func (e *entry) setOwn(files []*formats.File) {
	if e.own = nil; len(files) > 0 {
		e.own = func() []*formats.File { return files[:len(files):len(files)] }
	}
}

func (e *entry) addOwn(d *formats.File) {
	e.setOwn(append(e.ownFiles(), d))
	e.count(d, 1)
}

func (e *entry) removeOwn(id formats.FileID) bool {
	own := e.ownFiles()
	i := indexOfID(own, id)
	if i < 0 {
		return false
	}
	e.count(own[i], -1)
	e.setOwn(slices.Concat(own[:i], own[i+1:]))
	return true
}

// piledUp is how many shared delete files are too many to try on each data file.
const piledUp = 1024

func (s *shardState) deletes(e *entry, applies Applies) formats.Deletes {
	deletes := formats.Deletes{
		Files: int(e.files), OwnPositions: e.ownPositions, SharedPositions: e.sharedPositions, Keys: e.keys,
		SizeBytes: e.sizeBytes, List: e.own,
	}
	if e.sharedFiles > 0 {
		deletes.List = func() []*formats.File { return s.applying(e, applies) }
	}
	if e.sharedFiles > 0 && len(s.shared) >= piledUp && !s.unordered {
		deletes.Newer = func() []*formats.File { return s.sharedSince(e.file.MaxSeq + 1) }
	}
	return deletes
}

// applying lists an entry's own delete files, and then the shared ones that apply to it.
func (s *shardState) applying(e *entry, applies Applies) []*formats.File {
	shared := s.sharedSince(e.file.MaxSeq)
	for len(shared) > int(e.sharedFiles) && !applies(shared[0], e.file) {
		shared = shared[1:]
	}
	// Mostly all that are left apply, which their number shows.
	if len(shared) == int(e.files) && e.own == nil {
		return slices.Clip(shared)
	}
	list := slices.Grow(e.ownFiles(), int(e.sharedFiles))
	for _, d := range shared {
		if applies(d, e.file) {
			list = append(list, d)
		}
	}
	return list
}

// isEmpty can leave out the delete files of entries, since there are none without data.
func (s *shardState) isEmpty() bool { return len(s.data)+len(s.shared)+len(s.dangling) == 0 }

// find returns the place of a data file among the entries, or -1. Files tend to be asked for in
// order, so it first looks after the place of the last.
func (s *shardState) find(id formats.FileID, last int) int {
	entries := s.entries
	if last+1 < len(entries) && entries[last+1].id == id {
		return last + 1
	}
	at := 0
	for n := len(entries); n > 1; n -= n / 2 {
		// Arithmetic instead of a branch, which would be mispredicted every other time.
		var reached int
		if entries[at+n/2].id <= id {
			reached = 1
		}
		at += n / 2 & -reached
	}
	if at < len(entries) && entries[at].id == id {
		return at
	}
	return -1
}

func (s *shardState) place(id formats.FileID) int {
	i := s.find(id, int(s.next.Load())-1)
	if i >= 0 {
		s.next.Store(int32(i + 1))
	}
	return i
}

// entry may lack some shared delete files in its totals.
func (s *shardState) entry(id formats.FileID) *entry {
	if i := s.place(id); i >= 0 {
		return &s.entries[i]
	}
	return nil
}

func (s *shardState) targeting(id formats.FileID) []*formats.File {
	if e := s.entry(id); e != nil {
		return e.ownFiles()
	}
	from, to := withTarget(s.dangling, id)
	return s.dangling[from:to:to]
}

// withTarget returns the range of the files with a target, among files that are sorted by it.
func withTarget(files []*formats.File, id formats.FileID) (from, to int) {
	from, _ = slices.BinarySearchFunc(files, id, func(f *formats.File, id formats.FileID) int { return cmp.Compare(f.Target, id) })
	for to = from; to < len(files) && files[to].Target == id; {
		to++
	}
	return from, to
}

func byTarget(a, b *formats.File) int { return cmp.Compare(a.Target, b.Target) }

func indexOfID(files []*formats.File, id formats.FileID) int {
	return slices.IndexFunc(files, func(f *formats.File) bool { return f.ID == id })
}

// sharedSince leaves out the shared delete files before a sequence number, as far as they are in order.
func (s *shardState) sharedSince(sequence int64) []*formats.File {
	if s.unordered {
		return s.shared
	}
	from, _ := slices.BinarySearchFunc(s.shared, sequence, func(d *formats.File, n int64) int { return cmp.Compare(d.MaxSeq, n) })
	return s.shared[from:]
}
