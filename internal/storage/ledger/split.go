package ledger

// Splittable describes a piece that reads one file, whose row groups several workers can share.
type Splittable struct {
	SizeBytes int64
	// Groups counts the file's row groups, and ReadGroups those that a predicate leaves.
	Groups, ReadGroups int64
	// Opening is the part of the piece that each worker would repeat: the footer and the file's deletes.
	Opening Work
}

// MaySplit describes a piece. A file of one row group cannot be split, and is not noted.
func (t *Task) MaySplit(piece *Work, s Splittable) {
	if s.Groups < 2 {
		return
	}
	if t.splittable == nil {
		t.splittable = map[*Work]Splittable{}
	}
	t.splittable[piece] = s
}

// SplittableBytes adds up the files that may be split.
func (t *Task) SplittableBytes() (sizeBytes int64) {
	for _, s := range t.splittable {
		sizeBytes += s.SizeBytes
	}
	return sizeBytes
}

// Split gives each file that may be split a piece for every splitBytes, or for every row group if
// those are fewer. With reopens, each piece pays for the opening, even if it then reads no group.
func (t *Task) Split(splitBytes int64, reopens bool) {
	for stage := Stage(0); stage < Stages && len(t.splittable) > 0; stage++ {
		for _, piece := range t.pieces[stage] {
			s, ok := t.splittable[piece]
			if !ok {
				continue
			}
			if !reopens {
				s.Opening = Work{}
			}
			splits := min((s.SizeBytes+splitBytes-1)/splitBytes, s.Groups)
			reading := max((s.ReadGroups*splits+s.Groups-1)/s.Groups, 1)
			piece.addTimes(&s.Opening, -1)
			share := piece.over(reading)
			piece.addTimes(&share, 1-reading)
			piece.Add(s.Opening)
			for i := int64(1); i < splits; i++ {
				further := t.Piece(stage)
				further.Add(s.Opening)
				if i < reading {
					further.Add(share)
				}
			}
		}
	}
	t.splittable = nil
}

// Spread shares a piece of a stage evenly among so many pieces. The total stays the same.
func (t *Task) Spread(stage Stage, piece *Work, pieces int64) {
	if pieces < 2 {
		return
	}
	share := piece.over(pieces)
	piece.addTimes(&share, 1-pieces)
	for range pieces - 1 {
		*t.Piece(stage) = share
	}
}

// Repeat has a piece done so many more times.
func (t *Task) Repeat(piece *Work, times int64) {
	piece.addTimes(new(*piece), times)
	if s, ok := t.splittable[piece]; ok {
		s.Opening.addTimes(new(s.Opening), times)
		t.splittable[piece] = s
	}
}
