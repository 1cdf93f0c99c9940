package cohort

import (
	"slices"
	"sort"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/workload/cohorts"
)

// pile is what a task knows of a shard in which equality deletes have piled up. It spares the task a walk over
// all pairs of data and delete files.
type pile struct {
	// newest is the shard's last delete file. Of the last so many, these have not been loaded.
	newest   *formats.File
	known    int
	unloaded []*formats.File
	// covers[i] is what newest and the i before it cover together.
	covers []coverNode
}

func isPiledUp(d *formats.Deletes) bool {
	return d.Newer != nil && d.Keys > 0 && d.SharedPositions == 0
}

// goesByPile leaves out the compaction of a file to which few of the later deletes apply, since it takes the effect of them all.
func (p *Plane) goesByPile(d *formats.Deletes) bool {
	const denseEnough = 8
	return isPiledUp(d) && (!p.Compacting || len(d.Newer()) <= denseEnough*d.Files)
}

// loadFromPile reads those of a data file's later deletes that meet its keys, unless the task has. It returns them all.
func (p *Plane) loadFromPile(f *formats.File, newer []*formats.File) []*formats.File {
	s := &p.pile
	if last := newer[len(newer)-1]; last != s.newest {
		*s = pile{newest: last}
	}
	if len(newer) > s.known {
		s.unloaded, s.known = slices.Concat(newer[:len(newer)-s.known], s.unloaded), len(newer)
	}
	from := sort.Search(len(s.unloaded), func(i int) bool { return s.unloaded[i].MaxSeq > f.MaxSeq })
	left := slices.DeleteFunc(s.unloaded[from:], func(d *formats.File) bool {
		meets := d.MinKey <= f.MaxKey && f.MinKey <= d.MaxKey
		if file, ok := d.Contents.(*rowFile); meets && ok && file.readBy != p.number {
			file.readBy = p.number
			p.chargeShared(d, readingOf(&file.File, 0))
		}
		return meets
	})
	s.unloaded = s.unloaded[:from+len(left)]
	return newer
}

// hazard is what the deletes that were just loaded from do to rows. Those of other keys do nothing.
func (s *pile) hazard(newer []*formats.File) *cohorts.Hazard {
	for len(s.covers) < len(newer) {
		end := len(newer) - len(s.covers)
		start := end - 1
		for start > 0 && newer[start-1].MaxSeq == newer[start].MaxSeq {
			start--
		}
		var node coverNode
		if n := len(s.covers); n > 0 {
			node.cover = s.covers[n-1].cover
		}
		node.cover = coverOf(node.cover, newer[start:end])
		for range end - start {
			s.covers = append(s.covers, node)
		}
	}
	return s.covers[len(newer)-1].hazardOfCover()
}
