package cohort

import (
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// loadedDeletes is the last list of delete files that a task has loaded. Where deletes pile up, each data file's list is
// the end of the one before, so remembering it spares a walk over all pairs of data and delete files.
type loadedDeletes struct {
	list  []*formats.File
	where *rows.Between
	// equality holds those of them that hold keys which the predicate admits.
	equality []*formats.File
	// before has, for each place in list and for its end, how much of equality comes earlier.
	before []deleteCount
}

type deleteCount struct {
	files int
	keys  int64
}

// start is the place at which another list starts, if it is the end of this one.
func (l *loadedDeletes) start(list []*formats.File, where *rows.Between) (at int, ok bool) {
	at = len(l.list) - len(list)
	return at, at >= 0 && where == l.where && len(list) > 0 && &list[0] == &l.list[at]
}

// chargeDeletes loads the delete files of a split. One that several splits share is read once in a
// task, and one whose keys the query rules out not at all.
func (p *Plane) chargeDeletes(split *formats.Split, where *rows.Between) {
	deletes := &split.Deletes
	if p.applying = nil; deletes.Files == 0 {
		return
	}
	first := split.Runs[0][0]
	for _, run := range split.Runs {
		for _, f := range run {
			if file, ok := f.Contents.(*rowFile); ok && file.marked != nil && file.marked.newest != nil && !p.IsCached(file.marked.newest) {
				file.marked.own.charge(p.Work)
			}
		}
	}
	// Position deletes apply by age alone, so a split with fewer of them has none that are new.
	if deletes.Keys == 0 && (deletes.SharedPositions == 0 || deletes.SharedPositions <= p.sharedPositions[first.Shard]) {
		return
	}
	if deletes.SharedPositions > p.sharedPositions[first.Shard] {
		if p.sharedPositions == nil {
			p.sharedPositions = map[formats.Shard]int64{}
		}
		p.sharedPositions[first.Shard] = deletes.SharedPositions
	}
	listed := deletes.List
	if isPiledUp(deletes) && where != nil && where.Column == rows.KeyColumn {
		listed = deletes.Newer // those that have the wanted keys meet the file's too
	} else if p.goesByPile(deletes) {
		p.applying = p.loadFromPile(first, deletes.Newer())
		p.Work.MergeRows += deletes.Keys
		return
	}
	list := listed()
	at, known := p.loaded.start(list, where)
	if !known {
		p.loadShared(list, where)
		at = 0
	}
	from, to := p.loaded.before[at], p.loaded.before[len(p.loaded.list)]
	p.applying = p.loaded.equality[from.files:]
	p.Work.MergeRows += to.keys - from.keys
}

// loadShared reads those of some delete files that the task has not yet, and remembers the list.
func (p *Plane) loadShared(list []*formats.File, where *rows.Between) {
	l := &p.loaded
	*l = loadedDeletes{list, where, l.equality[:0], slices.Grow(l.before[:0], len(list)+1)}
	var keys int64
	for _, d := range list {
		l.before = append(l.before, deleteCount{len(l.equality), keys})
		switch file := d.Contents.(type) {
		case *positionFile:
			if d.Target == 0 && file.readBy != p.number {
				file.readBy = p.number
				p.chargeShared(d, file.reading)
			}
		case *rowFile:
			if where != nil && where.Column == rows.KeyColumn && !plane.Overlaps(where, d.MinKey, d.MaxKey) {
				continue
			}
			l.equality, keys = append(l.equality, d), keys+d.Rows
			if file.readBy != p.number {
				file.readBy = p.number
				p.chargeShared(d, readingOf(&file.File, 0))
			}
		}
	}
	l.before = append(l.before, deleteCount{len(l.equality), keys})
}

func (p *Plane) chargeShared(d *formats.File, r reading) {
	if !p.IsCached(d) {
		r.charge(p.Ledger.Piece(ledger.Prepare))
	}
}
