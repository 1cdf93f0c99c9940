package ledger

import (
	"math"
	"slices"
)

// manyWorkers is the number from which a piece for each of them takes the lab noticeable time.
const manyWorkers = 64

// Weight is how many shards each simulated one stands for. The zero value is one. It is not safe for concurrent use.
type Weight struct {
	beyondOne float64
	// offset moves on with each rounding, so that those even out.
	offset float64
}

// NewWeight takes one or more.
func NewWeight(times float64) Weight { return Weight{beyondOne: times - 1} }

// Times is the weight as a number.
func (w *Weight) Times() float64 { return 1 + w.beyondOne }

// IsOne reports whether all shards are simulated.
func (w *Weight) IsOne() bool { return w.beyondOne == 0 }

// Of gives a count for all shards.
func (w *Weight) Of(n int64) int64 { return n + int64(math.Round(float64(n)*w.beyondOne)) }

// OfKind is Of for written bytes. Metadata is sized for all shards in the first place.
func (w *Weight) OfKind(kind Kind, sizeBytes int64) int64 {
	if kind == Metadata {
		return sizeBytes
	}
	return w.Of(sizeBytes)
}

// OfJoin is Of for the table's side of a join. The batch's is whole already.
func (w *Weight) OfJoin(j Join) Join {
	return Join{j.SourceRows, w.Of(j.SearchedRows), w.Of(j.TouchedRows), w.Of(j.TouchedBytes), w.Of(j.Comparisons)}
}

// Apply turns what a task did in some shards' files into the work in all, which so many workers can share. Written and
// Files stay as they are.
func (w *Weight) Apply(t *Task, workers int) {
	if w.IsOne() {
		return
	}
	copies := min(int(math.Ceil(w.Times())), workers)
	each := w.Times() / float64(copies)
	for _, stage := range [...]Stage{Arrive, Prepare, Scan, Write} {
		// Where each of many workers would get a copy of every piece, it gets one piece with the same work.
		splits := func(piece *Work) bool {
			_, ok := t.splittable[piece]
			return ok
		}
		if pieces := t.pieces[stage]; copies == workers && workers > manyWorkers && len(pieces) > 1 && !slices.ContainsFunc(pieces, splits) {
			for _, piece := range pieces[1:] {
				pieces[0].Add(*piece)
			}
			t.pieces[stage] = pieces[:1]
		}
		for _, piece := range t.pieces[stage] {
			once := *piece
			if once == (Work{}) {
				continue
			}
			s, isSplittable := t.splittable[piece]
			s.Opening = s.Opening.times(each, 0)
			for i := range copies {
				if i > 0 {
					piece = t.Piece(stage)
				}
				if *piece = once.times(each, w.nextOffset()); isSplittable {
					t.splittable[piece] = s
				}
			}
		}
	}
	t.DataRows, t.DataFiles, t.SortedRows, t.Join = w.Of(t.DataRows), w.round(t.DataFiles), w.Of(t.SortedRows), w.OfJoin(t.Join)
	t.Merged = Merged{w.Of(t.Merged.Inserted), w.Of(t.Merged.Updated), w.Of(t.Merged.Deleted)}
}

// RepeatCommit turns the metadata work of one shard's job into that of all whose jobs it stands for.
func (w *Weight) RepeatCommit(t *Task) {
	for _, piece := range t.pieces[Commit] {
		*piece = piece.times(w.Times(), w.nextOffset())
	}
	t.Written[Metadata] = w.Of(t.Written[Metadata])
}

func (w *Weight) round(n int64) int64 { return int64(float64(float64(n)*w.Times()) + w.nextOffset()) }

func (w *Weight) nextOffset() float64 {
	_, w.offset = math.Modf(w.offset + math.Phi)
	return w.offset
}
