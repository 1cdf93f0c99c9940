package changefile

import (
	"bufio"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"io"
	"slices"
)

// runEntries are sorted in memory at a time. They take 8 MB.
const runEntries = 1 << 17

func compareEntries(a, b entry) int {
	if a.rank == b.rank {
		return cmp.Compare(a.offset, b.offset)
	}
	return slices.Compare(a.rank[:], b.rank[:])
}

func (e entry) appendTo(b []byte) []byte {
	for _, n := range [...]int64{
		e.rank[0], e.rank[1], e.offset, e.size, e.micros, e.fileMicros, e.tie, int64(e.op), boolToInt(e.timed), boolToInt(e.stray),
	} {
		b = binary.AppendVarint(b, n)
	}
	return b
}

// sortedRun is a stretch of a file that holds entries in order, and the first of them that has not been taken.
type sortedRun struct {
	in   *bufio.Reader
	left int
	head entry
}

func (r *sortedRun) advance() (err error) {
	next := func() (n int64) {
		if err == nil {
			n, err = binary.ReadVarint(r.in)
		}
		return n
	}
	r.left--
	r.head = entry{[2]int64{next(), next()}, next(), next(), next(), next(), next(), Op(next()), next() == 1, next() == 1}
	return err
}

// sortedRuns implements [heap.Interface].
type sortedRuns []*sortedRun

func (h sortedRuns) Len() int           { return len(h) }
func (h sortedRuns) Less(i, j int) bool { return compareEntries(h[i].head, h[j].head) < 0 }
func (h sortedRuns) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *sortedRuns) Push(x any)        { *h = append(*h, x.(*sortedRun)) }

func (h *sortedRuns) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// sortEntries calls fill, and once that has returned, passes all that it added to take, in order.
func sortEntries(ctx context.Context, fill func(add func(entry) error) error, take func(entry) error) error {
	file, err := newSpool()
	if err != nil {
		return err
	}
	defer file.close()
	var runs sortedRuns
	var held []entry
	spill := func() error {
		if len(held) == 0 {
			return nil
		}
		run, err := file.putRun(held)
		if err != nil {
			return sortError(err)
		}
		heap.Push(&runs, run)
		held = held[:0]
		return ctx.Err()
	}
	err = fill(func(e entry) error {
		held = append(held, e)
		if len(held) < runEntries {
			return nil
		}
		return spill()
	})
	if err == nil {
		err = spill()
	}
	for err == nil && len(runs) > 0 {
		err = cmp.Or(take(runs[0].head), runs.advance(), ctx.Err())
	}
	return err
}

// putRun sorts some entries and stores them.
func (s *spool) putRun(entries []entry) (*sortedRun, error) {
	slices.SortFunc(entries, compareEntries)
	s.buffer = s.buffer[:0]
	for _, e := range entries {
		s.buffer = e.appendTo(s.buffer)
	}
	if _, err := s.file.Write(s.buffer); err != nil {
		return nil, err
	}
	run := &sortedRun{in: bufio.NewReader(io.NewSectionReader(s.file, s.size, int64(len(s.buffer)))), left: len(entries)}
	s.size += int64(len(s.buffer))
	return run, run.advance()
}

// advance moves past the first entry of all runs.
func (h *sortedRuns) advance() error {
	if (*h)[0].left == 0 {
		heap.Pop(h)
		return nil
	}
	if err := (*h)[0].advance(); err != nil {
		return sortError(err)
	}
	heap.Fix(h, 0)
	return nil
}
