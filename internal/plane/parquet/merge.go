package parquet

import (
	"container/heap"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/rows"
)

// merge streams sorted runs as one, keeping the version of each key with the highest sequence
// number, or what the table's merge rule makes of them all. It holds one chunk of each run, and copies whole stretches where runs do not interleave.
type merge struct {
	runs []*cursor
	// queue holds the runs that have rows left, as a heap. It is nil before the first chunk.
	queue cursorHeap
	// These say where the chunks of the runs have the format's columns.
	key, sequence, kind int
	// keep says whether a winning row is given.
	keep func(chunk []rows.Column, i int) bool

	// combine is nil unless the versions of a key are combined. combined then holds the row at hand.
	combine  combiner
	combined []rows.Column
	versions []version

	lastKey rows.Column // empty, or the key of the last winner
	out     []rows.Column
}

// noSequence is the sequence column of runs that share no key.
const noSequence = -1

type cursor struct {
	stream
	m     *merge
	chunk []rows.Column
	i, n  int
}

func (p *Plane) openMerge(split formats.Split, sel selection, deletes *loadedDeletes) stream {
	m := &merge{out: p.newColumns(sel.columns), lastKey: rows.Column{Type: p.Schema.Fields[rows.KeyColumn].Type}}
	inner := sel
	inner.columns = slices.Clone(sel.columns)
	need := func(column int) int {
		if !slices.Contains(inner.columns, column) {
			inner.columns = append(inner.columns, column)
		}
		return slices.Index(inner.columns, column)
	}
	m.key, m.sequence, m.kind = need(plane.KeyCopy), need(plane.Sequence), need(plane.RowKind)

	visible := func(chunk []rows.Column, i int) bool {
		return sel.keepTombstones || chunk[m.kind].Ints[i] != plane.KindDelete
	}
	m.keep = visible
	if sel.where != nil && !plane.CanFilterEarly(split, sel.where) {
		inner.where = nil
		column, matches := need(sel.where.Column), matcher(sel.where, p.Schema.Fields[sel.where.Column].Type)
		m.keep = func(chunk []rows.Column, i int) bool { return visible(chunk, i) && matches(&chunk[column], i) }
	}
	if p.Encoding.Combines(p.Schema, &split) {
		inner.columns = p.Schema.Merge.WithOrdering(inner.columns)
		m.combine, m.combined = newCombiner(p.Schema.Merge, inner.columns), p.newColumns(inner.columns)
	}
	var level0 []*formats.File
	for _, run := range split.Runs {
		if sel.resolved != nil {
			level0 = append(level0, slices.DeleteFunc(slices.Clone(run), func(f *formats.File) bool { return f.Level > 0 })...)
			run = slices.DeleteFunc(slices.Clone(run), func(f *formats.File) bool { return f.Level == 0 })
		}
		m.runs = append(m.runs, &cursor{stream: p.openRun(run, inner, deletes, len(split.Runs) > 1 || sel.probed), m: m})
	}
	if level0 != nil {
		m.runs = append(m.runs, &cursor{stream: p.openResolved(sel.resolved, level0, inner.columns), m: m})
	}
	return m
}

func (m *merge) close() {
	for _, run := range m.runs {
		run.close()
	}
	recycle(m.out)
	recycle(m.combined)
}

func (m *merge) start() error {
	m.queue = make(cursorHeap, 0, len(m.runs))
	for _, run := range m.runs {
		if err := run.refill(); err != nil {
			return err
		}
		if run.chunk != nil {
			m.queue = append(m.queue, run)
		}
	}
	heap.Init(&m.queue)
	return nil
}

func (m *merge) next() ([]rows.Column, error) {
	if m.queue == nil {
		if err := m.start(); err != nil {
			return nil, err
		}
	}
	for i := range m.out {
		m.out[i].Reset()
	}
	for len(m.queue) > 0 && m.out[0].Len() < chunkRows {
		if err := m.step(); err != nil {
			return nil, err
		}
	}
	if m.out[0].Len() == 0 {
		return nil, nil
	}
	return m.out, nil
}

// step takes from the first run all rows that come before the head of any other.
func (m *merge) step() error {
	top := m.queue[0]
	keys := &top.chunk[m.key]
	end := top.n
	if rival := m.queue.second(); rival != nil {
		if m.combine != nil && rows.CompareKeys(keys, top.i, &rival.chunk[m.key], rival.i) == 0 {
			return m.combineKey()
		}
		end = top.i + 1
		for end < top.n && rows.CompareKeys(keys, end, &rival.chunk[m.key], rival.i) < 0 {
			end++
		}
	}
	from := top.i
	if m.lastKey.Len() > 0 && rows.CompareKeys(keys, from, &m.lastKey, 0) == 0 {
		from++ // an older version of the last winner
	}
	for from < end {
		to := from
		for to < end && m.keep(top.chunk, to) {
			to++
		}
		for i := range m.out {
			m.out[i].AppendRange(&top.chunk[i], from, to)
		}
		from = to + 1
	}
	m.lastKey.Reset()
	m.lastKey.AppendRange(keys, end-1, end)

	return m.advance(end)
}

// advance moves the first run on to a row.
func (m *merge) advance(to int) error {
	top := m.queue[0]
	if top.i = to; top.i == top.n {
		if err := top.refill(); err != nil {
			return err
		}
		if top.chunk == nil {
			heap.Pop(&m.queue)
			return nil
		}
	}
	heap.Fix(&m.queue, 0)
	return nil
}

// combineKey takes the first key from all runs that have it.
func (m *merge) combineKey() error {
	top := m.queue[0]
	m.versions = m.versions[:0]
	for _, run := range m.queue {
		if rows.CompareKeys(&run.chunk[m.key], run.i, &top.chunk[m.key], top.i) == 0 {
			m.versions = append(m.versions, version{run.chunk, run.i})
		}
	}
	slices.SortFunc(m.versions, func(a, b version) int { return a.compare(b, m.sequence) })
	for i := range m.combined {
		m.combined[i].Reset()
	}
	if m.combine.append(m.combined, m.versions); m.keep(m.combined, 0) {
		appendAll(m.out, m.combined)
	}
	for range m.versions {
		if err := m.advance(m.queue[0].i + 1); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) refill() (err error) {
	if c.chunk, err = c.next(); c.chunk != nil {
		c.i, c.n = 0, c.chunk[0].Len()
	}
	return err
}

// cursorHeap orders runs by their next key, and the newest version first.
type cursorHeap []*cursor

func (h cursorHeap) second() *cursor {
	switch {
	case len(h) < 2:
		return nil
	case len(h) > 2 && h.Less(2, 1):
		return h[2]
	default:
		return h[1]
	}
}

func (h cursorHeap) Len() int      { return len(h) }
func (h cursorHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursorHeap) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func (h cursorHeap) Less(i, j int) bool {
	a, b, m := h[i], h[j], h[i].m
	if order := rows.CompareKeys(&a.chunk[m.key], a.i, &b.chunk[m.key], b.i); order != 0 || m.sequence == noSequence {
		return order < 0
	}
	return b.chunk[m.sequence].Ints[b.i] < a.chunk[m.sequence].Ints[a.i]
}
