package cohort

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// tasks says which partitions of a shuffle a piece's keys hash to: from one up to another. The zero
// value is all of them. A key goes to the same partition every time, so one task's file stays whole
// for as long as the tasks are as many.
type tasks struct{ from, to int32 }

func (t tasks) among(partitions int) (from, to int) {
	if t.to == 0 || int(t.to) > partitions {
		return 0, partitions
	}
	return int(t.from), int(t.to)
}

func (t tasks) with(other tasks) tasks {
	if t.to == 0 || other.to == 0 {
		return tasks{}
	}
	return tasks{min(t.from, other.from), max(t.to, other.to)}
}

// shuffle deals pieces to the tasks of a join. Its lists are memory that a table uses again.
type shuffle struct {
	plane.Shuffle
	byTask [][]piece
	// toAll has one task's share of the pieces that go to every task, so that they are joined only once.
	toAll []piece
}

func (s *shuffle) start(dealt plane.Shuffle) {
	n := dealt.Tasks
	s.Shuffle = dealt
	for len(s.byTask) < n {
		s.byTask = append(s.byTask, nil)
	}
	s.byTask, s.toAll = s.byTask[:n], s.toAll[:0]
	for i := range s.byTask {
		s.byTask[i] = s.byTask[i][:0]
	}
}

// write takes a piece as a roller does.
func (s *shuffle) write(rows piece) {
	if rows.rows <= 0 {
		return
	}
	from, to := rows.tasks.among(s.Partitions)
	first, last := s.TaskOf(from), s.TaskOf(to-1)
	switch tasks := last - first + 1; {
	case rows.rows < float64(tasks):
		// Too few rows to go round: they stay together, so that none is lost to rounding.
		task := first + int(uint64(rows.from)%uint64(tasks))
		s.byTask[task] = append(s.byTask[task], rows)
	case to-from == s.Partitions:
		rows.rows /= float64(tasks)
		s.toAll = append(s.toAll, rows)
	default:
		each := rows.rows / float64(to-from)
		for task := first; task <= last; task++ {
			rows.rows = each * float64(min(s.FirstOf(task+1), to)-max(s.FirstOf(task), from))
			s.byTask[task] = append(s.byTask[task], rows)
		}
	}
}

// writeShuffled writes what the shuffle has been given, with the changes, each task's in key order.
func (p *Plane) writeShuffled(r *roller, source formats.Source) ([]*formats.File, error) {
	s := &p.shuffle
	if len(s.toAll) > 0 {
		share := p.join(s.toAll)
		for task := range s.byTask {
			s.byTask[task] = append(s.byTask[task], share)
		}
	}
	if source.Changes != nil {
		c, err := unwrap(source.Changes)
		if err != nil {
			return nil, err
		}
		for task, part := range c.Buckets(len(s.byTask)) {
			if part == nil {
				continue
			}
			if rows := p.pieceOf(c.with(part), r.out, len(source.Hits) > 0); rows.rows > 0 {
				s.byTask[task] = append(s.byTask[task], rows)
			}
		}
	}
	p.NextPiece(ledger.Write)
	for task, pieces := range s.byTask {
		if len(pieces) == 0 {
			continue
		}
		all := p.join(pieces)
		// A gathered file has the end of one task and the start of the next. Dealing it to just
		// those two would move the newest rows on by a task at every commit.
		if all.tasks, all.unsorted, all.jumbled, all.shuffled = (tasks{}), 0, 0, 0; !p.Writer.Gathers {
			all.tasks = tasks{int32(s.FirstOf(task)), int32(s.FirstOf(task + 1))}
		}
		all.overlapRows = 0
		p.measureGaps(&all)
		p.Work.MergeRows += int64(all.rows)
		if r.write(all); !p.Writer.Gathers {
			r.finish()
		}
	}
	return r.close(), nil
}
