package layout

import (
	"cmp"
	"slices"
	"sort"

	"github.com/wabench/wabench/formats"
)

// totals is the delete files that apply to a data file.
type totals struct {
	files, sharedFiles                             int32
	ownPositions, sharedPositions, keys, sizeBytes int64
}

// count adds a delete file, or with a sign of -1 takes it away.
func (t *totals) count(d *formats.File, sign int64) {
	if t.files += int32(sign); d.Target == 0 {
		t.sharedFiles += int32(sign)
	}
	switch t.sizeBytes += sign * d.SizeBytes; {
	case d.Kind == formats.EqualityDeletes:
		t.keys += sign * d.Rows
	case d.Target == 0:
		t.sharedPositions += sign * d.Rows
	default:
		t.ownPositions += sign * d.Rows
	}
}

// addEquality adds the totals of some equality delete files, or takes them away.
func (t *totals) addEquality(o *totals, sign int64) {
	t.files, t.sharedFiles = t.files+int32(sign)*o.files, t.sharedFiles+int32(sign)*o.files
	t.keys, t.sizeBytes = t.keys+sign*o.keys, t.sizeBytes+sign*o.sizeBytes
}

// totalled returns the entries with all shared delete files in their totals.
func (s *shardState) totalled(applies Applies) []entry {
	if s.uncounted == 0 {
		return s.entries
	}
	if done := s.counted.Load(); done != nil {
		return *done
	}
	entries := slices.Clone(s.entries)
	recount(entries, s.shared[len(s.shared)-s.uncounted:], 1, applies)
	s.counted.Store(&entries)
	return entries
}

// fewDeletes are quicker to try one by one than to sort.
const fewDeletes = 16

// recount adds shared delete files to the totals of data files, or with a sign of -1 takes them away.
func recount(entries []entry, deletes []*formats.File, sign int64, applies Applies) {
	if len(deletes) == 0 || len(entries) == 0 {
		return
	}
	bySequence := func(a, b *formats.File) int { return cmp.Compare(a.MaxSeq, b.MaxSeq) }
	newest, older := slices.MaxFunc(deletes, bySequence).MaxSeq, []*entry(nil)
	sorts := min(len(deletes), len(entries)) > fewDeletes && !slices.ContainsFunc(deletes, func(d *formats.File) bool { return d.Kind != formats.EqualityDeletes })
	for i := range entries {
		switch e := &entries[i]; {
		case e.file.MaxSeq > newest:
		case sorts:
			older = append(older, e)
		default:
			e.countEach(deletes, sign, applies)
		}
	}
	if len(older) > 0 {
		recountEquality(older, slices.SortedFunc(slices.Values(deletes), bySequence), sign, applies)
	}
}

func (e *entry) countEach(deletes []*formats.File, sign int64, applies Applies) {
	for _, d := range deletes {
		if applies(d, e.file) {
			e.count(d, sign)
		}
	}
}

// recountEquality does not walk all pairs. Of the deletes, which are in order of sequence, a file that is older than
// all has those that neither end before its keys nor start after them. Younger files take them by halves.
func recountEquality(entries []*entry, deletes []*formats.File, sign int64, applies Applies) {
	var younger []*entry
	var starts, ends *keyTotals
	for _, e := range entries {
		switch f := e.file; {
		case len(deletes) <= fewDeletes:
			e.countEach(deletes, sign, applies)
		case f.MaxSeq < deletes[0].MaxSeq:
			if starts == nil {
				starts = newKeyTotals(deletes, func(d *formats.File) formats.Key { return d.MinKey })
				ends = newKeyTotals(deletes, func(d *formats.File) formats.Key { return d.MaxKey })
			}
			e.addEquality(starts.before(func(key formats.Key) bool { return key > f.MaxKey }), sign)
			e.addEquality(ends.before(func(key formats.Key) bool { return key >= f.MinKey }), -sign)
		case f.MaxSeq < deletes[len(deletes)-1].MaxSeq:
			younger = append(younger, e)
		}
	}
	if half := len(deletes) / 2; len(younger) > 0 {
		recountEquality(younger, deletes[:half], sign, applies)
		recountEquality(younger, deletes[half:], sign, applies)
	}
}

// keyTotals has the running totals of delete files, in the order of one of their bounds.
type keyTotals struct {
	keys []formats.Key
	sums []totals
}

func newKeyTotals(deletes []*formats.File, bound func(*formats.File) formats.Key) *keyTotals {
	k := &keyTotals{make([]formats.Key, len(deletes)), make([]totals, len(deletes)+1)}
	for i, d := range slices.SortedFunc(slices.Values(deletes), func(a, b *formats.File) int { return cmp.Compare(bound(a), bound(b)) }) {
		k.keys[i], k.sums[i+1] = bound(d), k.sums[i]
		k.sums[i+1].count(d, 1)
	}
	return k
}

// before gives the totals up to the first bound that has reached some key.
func (k *keyTotals) before(reached func(formats.Key) bool) *totals {
	return &k.sums[sort.Search(len(k.keys), func(i int) bool { return reached(k.keys[i]) })]
}
