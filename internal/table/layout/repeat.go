package layout

import (
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
)

// Repeater is a Layout whose history a simulation can lengthen by commits that it leaves out.
type Repeater interface {
	// Repeat takes the retained snapshots after one as a pattern. There must be at least two.
	Repeat(after int64) (skip func(Skipped))
}

// Skipped is snapshots that hold the same files as the current one, evenly spread up to a time.
type Skipped struct {
	Snapshots int
	Until     time.Duration
	// So many data and delete files were written for them, and go when they expire.
	Files, SizeBytes int64
}

// Pattern is the metadata that some snapshots kept alive. It is for a [Repeater].
type Pattern struct {
	history *History
	// First is the number of the first of them.
	First    int64
	metadata []store.Garbage
	next     int
}

// Pattern leaves out the current snapshot, since what goes with it is not known yet.
func (h *History) Pattern(after int64) *Pattern {
	past := h.retained[max(after+1-h.Oldest(), 0) : len(h.retained)-1]
	p := &Pattern{history: h, First: past[0].Number}
	for _, r := range past {
		p.metadata = append(p.metadata, r.garbage.Metadata())
	}
	return p
}

// Len counts its snapshots.
func (p *Pattern) Len() int { return len(p.metadata) }

// Skip adds snapshots to the history, and calls each with the place in the pattern of the one that it repeats.
func (p *Pattern) Skip(s Skipped, each func(like int, number int64, at time.Duration)) {
	h, n := p.history, int64(s.Snapshots)
	last := h.retained[len(h.retained)-1]
	for i := range n {
		share := func(total int64) int64 { return total/n + total%n*(i+1)/n - total%n*i/n }
		r := Retained{Number: last.Number + i + 1, Time: last.Time + (s.Until-last.Time)/time.Duration(n+1)*time.Duration(i+1), garbage: p.metadata[p.next]}
		r.garbage.AddFiles(share(s.Files), share(s.SizeBytes), ledger.Data)
		h.store.Restock(&r.garbage)
		h.retained = append(h.retained, r)
		each(p.next, r.Number, r.Time)
		p.next = (p.next + 1) % len(p.metadata)
	}
	h.current = new(*h.current)
	h.current.Number += n
}
