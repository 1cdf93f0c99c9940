package parquet

import (
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// shuffleBytes is about what a shuffle holds before it spills. Tests lower it.
var shuffleBytes = 64 << 20

// shuffle deals rows to tasks by their key, and gives each task's back in key order.
type shuffle struct {
	p     *Plane
	dealt plane.Shuffle
	key   int
	tasks []shuffled
	spill spill
}

// shuffled is one task's rows.
type shuffled struct {
	cols    []rows.Column
	spilled []spilledRun
	at      []int32
}

// writeShuffled writes the rows of a stream as the tasks of a join do.
func (p *Plane) writeShuffled(all stream, dealt plane.Shuffle, r *roller) (files []*formats.File, err error) {
	s := &shuffle{p: p, dealt: dealt, key: p.fileColumn(rows.KeyColumn), tasks: make([]shuffled, dealt.Tasks), spill: spill{fields: r.format.Fields}}
	for i := range s.tasks {
		for _, field := range p.Encoding.Data.Fields {
			s.tasks[i].cols = append(s.tasks[i].cols, shuffleBuffers.get(field.Type))
		}
	}
	defer s.close()
	if err := drain(all, s.add); err != nil {
		return nil, err
	}
	if p.Writer.Gathers {
		p.NextPiece(ledger.Write)
		return r.writeAll(&concat{n: len(s.tasks), open: s.open})
	}
	for i := range s.tasks {
		p.NextPiece(ledger.Write)
		// The roller's list grows with each task.
		if files, err = r.writeAll(&concat{n: 1, open: func(int) (stream, error) { return s.open(i) }}); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// close pools only a small shuffle's buffers. Each of a large one's would in time grow to the widest column's size.
func (s *shuffle) close() {
	for i := 0; i < len(s.tasks) && s.spill.file == nil; i++ {
		shuffleBuffers.put(s.tasks[i].cols)
	}
	s.spill.remove()
}

func (s *shuffle) add(cols []rows.Column) error {
	keys := &cols[s.key]
	s.p.Work.MergeRows += int64(keys.Len())
	for i := range keys.Len() {
		t := &s.tasks[s.dealt.TaskOf(plane.ShufflePartition(keys, i, s.dealt.Partitions))]
		t.at = append(t.at, int32(i))
	}
	heldBytes := 0
	for i := range s.tasks {
		t := &s.tasks[i]
		for c := range cols {
			held := &t.cols[c]
			held.AppendAt(&cols[c], t.at)
			heldBytes += 8*len(held.Ints) + 4*len(held.Offsets) + len(held.Data) + len(held.Nulls)
		}
		t.at = t.at[:0]
	}
	for i := 0; i < len(s.tasks) && heldBytes > shuffleBytes; i++ {
		t := &s.tasks[i]
		run, err := s.spill.write(s.held(t))
		if err != nil {
			return err
		}
		t.spilled = append(t.spilled, run)
		for c := range t.cols {
			t.cols[c].Reset()
		}
	}
	return nil
}

// open streams a task's rows.
func (s *shuffle) open(task int) (stream, error) {
	t := &s.tasks[task]
	if len(t.spilled) == 0 {
		return s.held(t), nil
	}
	m := &merge{
		key: s.key, sequence: noSequence, keep: func([]rows.Column, int) bool { return true },
		out: s.p.newColumns(s.p.Encoding.Sources), lastKey: rows.Column{Type: t.cols[s.key].Type},
	}
	m.runs = []*cursor{{stream: s.held(t), m: m}}
	for _, run := range t.spilled {
		m.runs = append(m.runs, &cursor{stream: s.spill.read(run), m: m})
	}
	return m, nil
}

// held streams those that are in memory.
func (s *shuffle) held(t *shuffled) stream {
	return &gathered{from: t.cols, order: keyOrder(&t.cols[s.key]), out: s.p.newColumns(s.p.Encoding.Sources)}
}

// keyOrder sorts by merging the runs that the keys come in, which are few: one for each sorted file.
func keyOrder(keys *rows.Column) []int32 {
	order, ends := indexes(keys.Len()), []int{}
	for i := 1; i <= len(order); i++ {
		if i == len(order) || rows.CompareKeys(keys, i-1, keys, i) > 0 {
			ends = append(ends, i)
		}
	}
	for spare := []int32(nil); len(ends) > 1; order, spare = spare, order {
		spare = slices.Grow(spare[:0], len(order))
		var joined []int
		for pair := range slices.Chunk(ends, 2) {
			end := pair[len(pair)-1]
			a, b := order[len(spare):pair[0]], order[pair[0]:end]
			for len(a) > 0 && len(b) > 0 {
				if rows.CompareKeys(keys, int(b[0]), keys, int(a[0])) < 0 {
					a, b = b, a
				}
				spare, a = append(spare, a[0]), a[1:]
			}
			spare, joined = append(append(spare, a...), b...), append(joined, end)
		}
		ends = joined
	}
	return order
}

// gathered gives rows that are in memory in another order.
type gathered struct {
	from, out []rows.Column
	order     []int32
}

func (g *gathered) next() ([]rows.Column, error) {
	n := min(len(g.order), chunkRows)
	if n == 0 {
		return nil, nil
	}
	for i := range g.out {
		g.out[i].Reset()
		g.out[i].AppendAt(&g.from[i], g.order[:n])
	}
	g.order = g.order[n:]
	return g.out, nil
}

func (g *gathered) close() { recycle(g.out) }
