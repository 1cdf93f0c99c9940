package workloads

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/locality"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
)

// Stream is one table's life in columns, which is how the lab itself draws it. Its types are
// internal, so it is not part of the API. Tables, phases and reads must be valid, as those of a loaded
// scenario are.
//
// Next and Queries must not run at the same time as each other or
// themselves. Schema, Load and the rows that a Stream has returned are safe for concurrent use.
type Stream struct {
	gen     *generator
	load    func() *load
	phases  []scenarios.Phase
	history *history
	// sources and localities stand beside phases.
	sources    [][]*source
	localities []locality.Locality

	rng       *rand.Rand
	querySeed uint64
	// nowMicros is the time of the last commit.
	nowMicros int64
	scratch   rows.Column
}

// Batch is the changes of one commit.
type Batch struct {
	rows.Changes
	// Altered counts the changes that are not no-ops. In a table with no column that can change,
	// every update is a no-op. Under a merge rule it also counts those that lose.
	Altered int64
	// LiveRows is the size of the table after the batch.
	LiveRows int64
}

// NewStream returns a stream whose table holds the first load. It ignores table.RowSizeBytes: padding is
// a column like any other, which the caller adds.
func NewStream(table scenarios.Table, phases []scenarios.Phase, seed int64) *Stream {
	root := mix(uint64(seed))
	gen := newGenerator(table, phases, root)
	var sources [][]*source
	var localities []locality.Locality
	for _, phase := range phases {
		sources = append(sources, sourcesOf(table, phase))
		localities = append(localities, locality.Of(phase.Locality))
	}
	return &Stream{
		gen:        gen,
		sources:    sources,
		localities: localities,
		load:       sync.OnceValue(func() *load { return &load{gen: gen, order: gen.keys.sortRows(gen.loadRows)} }),
		phases:     slices.Clone(phases),
		history:    newHistory(gen, derive(root, seedPopularity)),
		rng:        newRand(derive(root, seedChanges)),
		querySeed:  derive(root, seedQueries),
	}
}

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, derive(seed, 0))) }

// Schema lists the key, "id", then the table's columns, then "period" or "tenant" if the table is
// partitioned.
func (s *Stream) Schema() rows.Schema {
	schema := s.gen.schema
	schema.Fields = slices.Clone(schema.Fields)
	return schema
}

// Load returns the first load in key order. Its values are made on demand, and stay the same
// whatever is done to the stream.
func (s *Stream) Load() rows.Changes { return rows.Changes{Rows: s.load()} }

// Next applies a commit's changes to the table and returns them. Commits must come in order, from
// the timeline of the phases given to NewStream. Updates, deletes and no-ops that arrive when no row is
// live are left out, so the batch can be shorter than the commit asks for, or empty.
func (s *Stream) Next(c timeline.Commit) Batch {
	left := make([]int, len(c.Parts))
	var total int64
	for i, part := range c.Parts {
		left[i] = int(part.Changes)
		total += part.Changes
	}
	if total > math.MaxInt32 {
		panic("workloads: a batch can have at most 2^31-1 changes")
	}
	n := int(total)
	clock := s.advance(c, n)

	b := Batch{Changes: rows.Changes{Ops: make([]rows.Op, 0, n)}}
	versions := make([]version, 0, n)
	for i := range n {
		if ch, ok := s.change(c.Parts[s.drawPart(left, n-i)].Phase, clock, i); ok {
			b.Ops, versions = append(b.Ops, ch.op), append(versions, ch.version)
			if ch.altered {
				b.Altered++
			}
		}
	}
	cols := rows.NewColumns(s.gen.schema.Fields)
	for i := range cols {
		if cols[i].Type != rows.String {
			cols[i].Ints = make([]int64, 0, len(versions))
		}
		s.gen.fill(&cols[i], i, versions)
	}
	b.Rows, b.LiveRows = rows.Columns(cols), int64(s.history.live.count)
	return b
}

// advance moves the clock to a commit, and spreads n changes over its interval. Where a recurring
// phase has committed within that interval they start after it, so that time never runs backwards.
func (s *Stream) advance(c timeline.Commit, n int) arrivals {
	start := max((c.Time - c.Interval).Microseconds(), s.nowMicros)
	s.nowMicros = max(c.Time.Microseconds(), start)
	return arrivals{startMicros: start, halfStepMicros: float64(s.nowMicros-start) / (2 * float64(max(n, 1)))}
}

// drawPart takes one of the changes that are left, so that a commit's parts are shuffled together.
func (s *Stream) drawPart(left []int, total int) int {
	part := 0
	if len(left) > 1 {
		for n := s.rng.IntN(total); n >= left[part]; part++ {
			n -= left[part]
		}
	}
	left[part]--
	return part
}

type change struct {
	op      rows.Op
	version version
	altered bool
}

// change draws and applies the change at an index of a batch, unless it has no row to act on.
func (s *Stream) change(phase int, clock arrivals, index int) (change, bool) {
	h, m := s.history, s.phases[phase].Mix
	kind := s.rng.Float64() * timeline.TotalWeight(m)
	if kind < m.Insert {
		return change{op: rows.Insert, version: h.insert(clock, index), altered: true}, true
	}
	if h.live.count == 0 {
		return change{}, false
	}
	now := clock.micros(index)
	old := h.current(h.pick(s.rng, s.localities[phase], now))
	switch {
	case kind < m.Insert+m.Update:
		v := s.send(phase, old, now)
		return change{op: rows.Update, version: v, altered: v != old}, true
	case kind < m.Insert+m.Update+m.Delete:
		h.delete(old.row)
		return change{op: rows.Delete, version: old, altered: true}, true
	}
	return change{op: rows.Update, version: old}, true
}

// maxRedraws is reached only when every column is null in nearly every row.
const maxRedraws = 1 << 16

// update gives a row new values. If they happen to equal the old ones, as they often do in a narrow
// table, it tries the next microsecond's. It returns old if the row cannot change.
func (s *Stream) update(old version, nowMicros int64) version {
	if !s.gen.mutable {
		return old
	}
	v := old
	v.changedMicros = max(nowMicros, old.changedMicros+1, 1)
	for range maxRedraws {
		if s.gen.differ(old, v, &s.scratch) {
			s.history.changedMicros[v.row] = v.changedMicros
			return v
		}
		v.changedMicros++
	}
	return old
}
