package oracle

import "fmt"

// undoLog holds, in the order of the changes, the row that each one found.
type undoLog struct {
	versions
	slots []int32
	// ends says how many rows the log had at each position from first on, and dropped how many of
	// them it has forgotten. It is empty until the load has been applied.
	ends           []int
	first, dropped int
}

// record comes before a slot changes. The slot may be the first unused one.
func (u *undoLog) record(present *versions, slot int) {
	if len(u.ends) == 0 {
		return
	}
	live := slot < len(present.live) && present.live[slot]
	u.slots, u.live = append(u.slots, int32(slot)), append(u.live, live)
	for i, hashes := range present.hashes {
		u.hashes[i] = appendIf(live, u.hashes[i], hashes, slot)
	}
	for i, from := range present.filters {
		to := u.filters[i]
		to.nulls = appendIf(live, to.nulls, from.nulls, slot)
		to.ranks = appendIf(live && from.ranks != nil, to.ranks, from.ranks, slot)
		to.strings = appendIf(live && from.strings != nil, to.strings, from.strings, slot)
	}
}

// appendIf appends an element of another list, or else the zero value.
func appendIf[T any](present bool, to, from []T, i int) []T {
	var v T
	if present {
		v = from[i]
	}
	return append(to, v)
}

func (u *undoLog) endEntry() { u.ends = append(u.ends, u.dropped+len(u.slots)) }

// offset is where the rows start that were replaced after a position.
func (u *undoLog) offset(position int) int {
	if position < u.first || position >= u.first+len(u.ends) {
		panic(fmt.Sprintf("oracle: position %d is not among %d to %d", position, u.first, u.first+len(u.ends)-1))
	}
	return u.ends[position-u.first] - u.dropped
}

// firstChanges finds the slots that changed between two positions, and the row that each had at the first.
func (u *undoLog) firstChanges(from, to int) map[int]int {
	rows, start := map[int]int{}, u.offset(from)
	for i := u.offset(to) - 1; i >= start; i-- {
		rows[int(u.slots[i])] = i
	}
	return rows
}

// Position counts the entries that have been applied since the load.
func (o *Oracle) Position() int { return o.undo.first + len(o.undo.ends) - 1 }

// Forget frees what only the positions before one need. Any State or Window is void afterwards.
func (o *Oracle) Forget(position int) {
	u := &o.undo
	n := u.offset(position)
	u.ends, u.first, u.dropped = u.ends[position-u.first:], position, u.dropped+n
	u.slots, u.live = u.slots[n:], u.live[n:]
	for i := range u.hashes {
		u.hashes[i] = u.hashes[i][n:]
	}
	for _, f := range u.filters {
		f.nulls, f.ranks, f.strings = f.nulls[n:], f.ranks[n:], f.strings[n:]
	}
}
