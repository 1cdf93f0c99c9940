package main

import (
	"slices"

	"github.com/wabench/wabench/formats"
)

// hybrid marks the rows that a commit replaces in deletion vectors, but copies a file that changes
// again when too much of it is dead. So it keeps dead rows in check without a compactor.
type hybrid struct {
	// maxDead is the share of a file's rows that may be dead before it is copied.
	maxDead   float64
	fileBytes int64
}

// Load writes each partition's rows. Before the load there is nothing to replace.
func (h hybrid) Load(p formats.Plane, rows formats.Changes) (edit formats.Edit, _ error) {
	parts, err := p.Route(rows, 1)
	if err != nil {
		return edit, err
	}
	for _, part := range parts {
		files, err := p.Write(formats.Source{Changes: part.Changes}, h.output(part.Shard))
		if err != nil {
			return edit, err
		}
		edit.Add = append(edit.Add, files...)
	}
	return edit, nil
}

// Ingest makes one edit of the changes to all partitions.
func (h hybrid) Ingest(p formats.Plane, snap formats.Snapshot, batch formats.Changes) (edit formats.Edit, _ error) {
	parts, err := p.Route(batch, 1)
	if err != nil {
		return edit, err
	}
	for _, part := range parts {
		var worn, fresh []formats.Split
		for _, f := range snap.Files(part.Shard) {
			if s := splitOf(snap, f); float64(s.Deletes.OwnPositions) > h.maxDead*float64(f.Rows) {
				worn = append(worn, s)
			} else {
				fresh = append(fresh, s)
			}
		}
		// What the copies do not take in is left for the other files.
		if part.Changes, err = h.copyOnWrite(p, snap, part, worn, &edit); err != nil {
			return edit, err
		}
		if err := h.markAndAppend(p, snap, part, fresh, &edit); err != nil {
			return edit, err
		}
	}
	return edit, nil
}

// copyOnWrite rewrites those of some files that hold a changed row, and returns the other changes.
func (h hybrid) copyOnWrite(p formats.Plane, snap formats.Snapshot, part formats.Part, in []formats.Split, edit *formats.Edit) (formats.Changes, error) {
	found, err := p.Locate(part.Changes, in, formats.Probe{HasRows: true})
	if err != nil {
		return nil, err
	}
	source := formats.Source{Hits: found.Hits}
	for _, hit := range found.Hits {
		source.Splits = append(source.Splits, splitOf(snap, hit.File))
		edit.Remove = append(edit.Remove, hit.File) // its vector goes with it
	}
	files, err := p.Write(source, h.output(part.Shard))
	edit.Add = append(edit.Add, files...)
	return found.Missed, err
}

// markAndAppend hides the old rows in some files, and writes the new ones to a file of their own.
func (h hybrid) markAndAppend(p formats.Plane, snap formats.Snapshot, part formats.Part, in []formats.Split, edit *formats.Edit) error {
	found, err := p.Locate(part.Changes, in, formats.Probe{})
	if err != nil {
		return err
	}
	// A file has one vector at most, so the new one takes in the old one and replaces it.
	var old []*formats.File
	for _, hit := range found.Hits {
		if deletes := snap.Deletes(hit.File); deletes.Files > 0 {
			old = append(old, deletes.List()...)
		}
		edit.DependsOn = append(edit.DependsOn, hit.File)
	}
	vectors, err := p.Mark(found.Hits, old, formats.Output{Kind: formats.Vector, Shard: part.Shard})
	if err != nil {
		return err
	}
	files, err := p.Write(formats.Source{Hits: found.Hits, Changes: found.Rows}, h.output(part.Shard))
	edit.Add, edit.Remove = slices.Concat(edit.Add, vectors, files), append(edit.Remove, old...)
	return err
}

// Splits reads each data file by itself.
func (hybrid) Splits(snap formats.Snapshot, shard formats.Shard) (splits []formats.Split) {
	for _, f := range snap.Files(shard) {
		splits = append(splits, splitOf(snap, f))
	}
	return splits
}

func splitOf(snap formats.Snapshot, f *formats.File) formats.Split {
	return formats.Split{Runs: [][]*formats.File{{f}}, Deletes: snap.Deletes(f)}
}

func (h hybrid) output(shard formats.Shard) formats.Output {
	return formats.Output{Shard: shard, RollBytes: h.fileBytes, Parallel: true}
}
