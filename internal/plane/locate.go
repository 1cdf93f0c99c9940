package plane

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

func (d *dispatcher) Locate(changes formats.Changes, in []formats.Split, how formats.Probe) (found formats.Found, err error) {
	for i := range in {
		if in[i].Merge && how.By == formats.KeyScan {
			return found, errors.New("a scan of keys cannot locate rows in a split that needs a merge")
		}
	}
	if how.Within != nil {
		if in, err = d.within(how.Within, in); err != nil {
			return found, err
		}
	}
	earlier := len(d.task.Ledger.Pieces(ledger.Scan))
	if found, err = d.RowWork.Locate(changes, in, how); err != nil {
		return found, err
	}
	if how.By == formats.KeyScan {
		d.noteJoin(in, found.Hits, d.task.Ledger.Pieces(ledger.Scan)[earlier:])
	}
	if d.task.files.Writer.ScansNewestFirst {
		newestFirst(found.Hits, in)
	}
	return found, nil
}

// within leaves the splits whose statistics admit a key between the lowest and the highest of a batch.
func (d *dispatcher) within(batch formats.Changes, in []formats.Split) ([]formats.Split, error) {
	if d.keyRange == nil {
		lowest, highest, err := d.KeyBounds(batch)
		if err != nil {
			return nil, err
		}
		d.keyRange = &rows.Between{Column: rows.KeyColumn, Min: string(lowest), Max: string(highest)}
	}
	overlaps := func(f *formats.File) bool { return Overlaps(d.keyRange, f.MinKey, f.MaxKey) }
	return slices.DeleteFunc(slices.Clone(in), func(s formats.Split) bool {
		return !slices.ContainsFunc(slices.Concat(s.Runs...), overlaps)
	}), nil
}

// noteJoin adds a scan of keys to the sizes of the task's join, and repeats it where the writer does.
// The hits are in the order of the splits, and so are the pieces, of which a split of files has one.
func (d *dispatcher) noteJoin(in []formats.Split, hits []formats.Hit, pieces []*ledger.Work) {
	join, rescans := &d.task.Ledger.Join, d.task.files.Writer.Rescans
	for i := range in {
		split := &in[i]
		if len(split.Runs) == 0 || len(split.Runs[0]) == 0 {
			continue
		}
		f := split.Runs[0][0]
		live := max(f.Rows-split.Deletes.OwnPositions, 0)
		join.SearchedRows += live
		if len(hits) == 0 || hits[0].File != f {
			continue
		}
		hits = hits[1:]
		join.TouchedRows += live
		join.TouchedBytes += f.SizeBytes
		if rescans > 0 && i < len(pieces) {
			d.task.Ledger.Repeat(pieces[i], rescans)
		}
	}
}

// newestFirst puts hits in the order in which a log is replayed: the newest commit first, and each
// commit's files as they were written. A gap in the IDs parts two commits.
func newestFirst(hits []formats.Hit, in []formats.Split) {
	commits, commit := make(map[formats.FileID]int, len(in)), 0
	var last formats.FileID
	for i := range in {
		for _, run := range in[i].Runs {
			for _, f := range run {
				if f.ID != last+1 {
					commit++
				}
				commits[f.ID], last = commit, f.ID
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b formats.Hit) int { return cmp.Compare(commits[b.File.ID], commits[a.File.ID]) })
}
