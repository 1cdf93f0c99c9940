package parquet

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// marks is what [formats.Hit.Marks] holds.
type marks struct {
	// by has the index within changes of the change that hit each row.
	by      []int32
	changes *changes
	// positions stand beside it and ascend, unless the rows came out of a merge.
	positions []uint32
	// rowIDs stand beside it too, in a format with row lineage, and so do the old rows once they are read.
	rowIDs []int64
	old    []rows.Column
}

func (m *marks) add(position int64, by int32) {
	m.positions, m.by = append(m.positions, uint32(position)), append(m.by, by)
}

func (m *marks) appendTo(hits []formats.Hit, f *formats.File) []formats.Hit {
	if len(m.by) == 0 {
		return hits
	}
	return append(hits, formats.Hit{File: f, Rows: int64(len(m.by)), Marks: m})
}

func marksOf(hit formats.Hit) (*marks, error) {
	m, ok := hit.Marks.(*marks)
	if !ok {
		return nil, errors.New("hits must come from the plane")
	}
	return m, nil
}

// positionsOf is marksOf for a use that needs to know where the rows are.
func positionsOf(hit formats.Hit) (*marks, error) {
	m, err := marksOf(hit)
	if err == nil && len(m.positions) < len(m.by) {
		err = errors.New("rows that were found in a merge have no positions")
	}
	return m, err
}

// locator is one call of Locate.
type locator struct {
	*Plane
	how     formats.Probe
	changes *changes
	// wanted gives the last change to each key, and sorted lists the keys once they are needed in order.
	wanted *keyMap
	sorted []string
	hits   []formats.Hit
}

// Locate implements [plane.RowWork], as a join of the table's keys with the batch's.
func (p *Plane) Locate(handle formats.Changes, in []formats.Split, how formats.Probe) (formats.Found, error) {
	c, err := unwrap(handle)
	if err != nil {
		return formats.Found{}, err
	}
	c = c.folded()
	keys := c.keys()
	l := &locator{Plane: p, how: how, changes: c, wanted: newKeyMap(keys.Type, len(c.at))}
	done := make([]bool, len(c.at)) // found, or not the last change to its key
	for i := range c.at {
		if earlier := l.wanted.swap(keys, i, int32(i)); earlier != absent {
			done[earlier] = true
		}
	}
	for _, split := range in {
		if err := l.search(split); err != nil {
			return formats.Found{}, err
		}
	}
	for _, hit := range l.hits {
		for _, change := range hit.Marks.(*marks).by {
			done[change] = true
		}
	}
	var missed []int32
	for i, row := range c.at {
		if done[i] {
			continue
		}
		if missed = append(missed, row); !c.isDelete(int32(i)) {
			p.Ledger.Merged.Inserted++
		}
	}
	found := formats.Found{Hits: l.hits, Missed: c.with(missed), Rows: c}
	if p.Schema.Merge != nil {
		found.Hits, c = l.resolve()
		found.Rows = c
	}
	var updated []int32
	for _, hit := range found.Hits {
		for _, change := range hit.Marks.(*marks).by {
			if c.isDelete(change) {
				p.Ledger.Merged.Deleted++
			} else {
				updated = append(updated, c.at[change])
			}
		}
	}
	found.Updated = c.with(updated)
	p.Ledger.Merged.Updated += found.Updated.Len()
	return found, nil
}

// KeyBounds implements [plane.RowWork].
func (p *Plane) KeyBounds(handle formats.Changes) (lowest, highest formats.Key, err error) {
	c, err := unwrap(handle)
	if err != nil || len(c.at) == 0 {
		return "", "", err
	}
	low, high := rows.KeyBounds(c.keys())
	return formats.Key(low), formats.Key(high), nil
}

// unpaid does some work without charging for it.
func (p *Plane) unpaid(work func() error) error {
	defer func(paying *ledger.Work) { p.Work = paying }(p.Work)
	p.Work = new(ledger.Work)
	return work()
}

func (l *locator) search(split formats.Split) (err error) {
	l.NextPiece(ledger.Scan)
	first, merges := len(l.hits), split.Merge || len(split.Logs) > 0
	switch {
	case l.how.By == formats.KeyScan:
		err = l.scanKeys(split)
	case l.how.By == formats.Bloom || !merges:
		err = l.unpaid(func() error { return l.scanKeys(split) })
	}
	if err == nil {
		err = l.chargeProbe(split, len(l.hits) > first)
	}
	if err != nil || merges && l.how.By <= formats.Bloom && len(l.hits) == first {
		return err
	}
	read := func() error { return l.readOld(l.hits[first:]) }
	if merges {
		l.hits, read = l.hits[:first], func() error { return l.searchMerged(split) }
	} else if l.Schema.Merge == nil {
		return nil
	}
	if l.how.HasRows || l.how.By == formats.Lookup {
		return l.unpaid(read)
	}
	return read()
}

// scanKeys searches the files of a split one by one.
func (l *locator) scanKeys(split formats.Split) error {
	deletes, err := l.loadDeletes(split, nil)
	if err != nil {
		return err
	}
	for _, f := range slices.Concat(split.Runs...) {
		found := &marks{changes: l.changes}
		locate := func() error {
			return l.locateIn(f, deletes, found, l.how.By == formats.KeyScan && plane.IsOneFile(&split))
		}
		switch {
		case l.keysWithin(f.MinKey, f.MaxKey) > 0:
			err = locate()
		case l.how.By == formats.KeyScan:
			err = l.dryRun(locate) // an engine's join reads these keys too, and finds none
		}
		if err != nil {
			return err
		}
		l.hits = found.appendTo(l.hits, f)
	}
	return nil
}

func (l *locator) locateIn(f *formats.File, deletes *loadedDeletes, found *marks, maySplit bool) error {
	columns := []int{rows.KeyColumn}
	if slices.Contains(l.Encoding.Sources, plane.RowID) {
		columns = append(columns, plane.RowID)
	}
	s, err := l.openScan(f, selection{columns: columns, maySplit: maySplit}, deletes, true)
	if err != nil {
		return err
	}
	return drain(s, func(cols []rows.Column) error {
		i := 0
		for _, st := range s.stretches {
			for row := st.from; row < st.to && st.fate == kept; row, i = row+1, i+1 {
				if change := l.wanted.get(&cols[0], i); change != absent {
					found.add(s.chunkStart+int64(row), change)
					if len(cols) > 1 {
						found.rowIDs = append(found.rowIDs, cols[1].Ints[i])
					}
				}
			}
		}
		return nil
	})
}

// searchMerged reads the wanted rows of a split, and gives them as a hit on its first file.
func (l *locator) searchMerged(split formats.Split) error {
	found := &marks{changes: l.changes, old: rows.NewColumns(l.Schema.Fields)}
	err := drain(l.openSplit(split, selection{columns: l.Schema.All(), keys: l.wanted}), func(cols []rows.Column) error {
		for i := range cols[0].Len() {
			found.by = append(found.by, l.wanted.get(&cols[rows.KeyColumn], i))
		}
		appendAll(found.old, cols)
		return nil
	})
	if len(found.by) > 0 {
		l.hits = found.appendTo(l.hits, slices.Concat(append(slices.Clip(split.Runs), split.Logs)...)[0])
	}
	return err
}

func appendAll(dst, cols []rows.Column) {
	for i := range dst {
		dst[i].AppendRange(&cols[i], 0, cols[i].Len())
	}
}

// readOld fetches the rows of some hits. Where one version wins whole, a writer needs only the
// column that orders them, and pays for no other.
func (l *locator) readOld(hits []formats.Hit) error {
	for _, hit := range hits {
		m := hit.Marks.(*marks)
		read := func(columns []int) (err error) {
			m.old, err = l.rowsAt(hit.File, m.positions, columns)
			return err
		}
		var err error
		switch rule := l.Schema.Merge; {
		case !rule.Whole:
			err = read(l.Schema.All())
		case rule.Columns[1].By != 0:
			err = read([]int{rule.Columns[1].By})
			fallthrough
		default:
			err = errors.Join(err, l.unpaid(func() error { return read(l.Schema.All()) }))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plane) rowsAt(f *formats.File, positions []uint32, columns []int) ([]rows.Column, error) {
	s, err := p.openScan(f, selection{columns: columns, only: roaring.BitmapOf(positions...)}, new(loadedDeletes), false)
	if err != nil {
		return nil, err
	}
	return p.collect(s, columns)
}

// resolve combines each change with its old row.
func (l *locator) resolve() (hits []formats.Hit, resolved *changes) {
	c := l.changes
	old, cols := make([]version, len(c.at)), c.columns()
	for _, hit := range l.hits {
		m := hit.Marks.(*marks)
		for i, change := range m.by {
			old[change] = version{m.old, i}
		}
	}
	resolved, combine := c.newBatch(), newCombiner(c.schema.Merge, c.schema.All())
	// places gives each change's index among the resolved ones.
	places := slices.Repeat([]int32{absent}, len(c.at))
	for i := range int32(len(c.at)) {
		versions := []version{old[i], {cols, int(i)}}
		if old[i].cols == nil {
			versions = versions[1:]
		} else if c.schema.Merge.Whole && combine.winner(1, versions) == 0 {
			continue
		}
		places[i] = int32(len(resolved.at))
		combine.append(resolved.batch.Rows.(rows.Columns), versions)
		resolved.follow(c, i)
	}
	for _, hit := range l.hits {
		hits = hit.Marks.(*marks).among(resolved, places).appendTo(hits, hit.File)
	}
	return hits, resolved
}

// among returns the marks of those changes that have a place in another batch.
func (m *marks) among(other *changes, places []int32) *marks {
	left, kept := &marks{changes: other, old: rows.NewColumns(other.schema.Fields)}, []int32{}
	for i, change := range m.by {
		if places[change] == absent {
			continue
		}
		left.by, kept = append(left.by, places[change]), append(kept, int32(i))
		if m.positions != nil {
			left.positions = append(left.positions, m.positions[i])
		}
		if m.rowIDs != nil {
			left.rowIDs = append(left.rowIDs, m.rowIDs[i])
		}
	}
	for i := range left.old {
		left.old[i].AppendAt(&m.old[i], kept)
	}
	return left
}
