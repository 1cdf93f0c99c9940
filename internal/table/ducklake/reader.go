package ducklake

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/table/layout"
)

// reader implements [layout.Reader] on what a loader has read.
type reader struct {
	layout.Identities
	info layout.Info
	// snapshots are the whole catalog's. Those of other tables have no Operation.
	snapshots []snapshot
	files     []listedFile
	// erased says that some files have taken over from others, which the catalog no longer has.
	erased bool
}

type snapshot struct {
	layout.Version
	nextFileID int64
}

// listedFile is in the snapshots from one up to another.
type listedFile struct {
	*formats.File
	begin, end int64
}

// check finds the rows that no writer makes, while the catalog's name is at hand.
func (r *reader) check() error {
	endOf := map[formats.FileID]int64{}
	for _, f := range slices.SortedStableFunc(slices.Values(r.files), func(a, b listedFile) int { return cmp.Compare(a.begin, b.begin) }) {
		if !layout.Plausible(f.Rows, f.SizeBytes) {
			return fmt.Errorf("the row of %q has an impossible size or count", f.Path)
		}
		if end, seen := endOf[f.ID]; seen && f.begin < min(end, f.end) {
			return fmt.Errorf("snapshot %d has %q twice", f.begin, f.Path)
		}
		endOf[f.ID] = max(endOf[f.ID], f.end)
	}
	return nil
}

// Info implements [layout.Reader].
func (r *reader) Info() layout.Info { return r.info }

// Versions implements [layout.Reader].
func (r *reader) Versions() (versions []layout.Version, _ error) {
	for _, s := range r.snapshots {
		if s.Operation != "" {
			versions = append(versions, s.Version)
		}
	}
	// All of the table's own may have expired, while those of other tables still show it.
	if n := len(r.snapshots); versions == nil && len(r.files) > 0 && n > 0 {
		versions = append(versions, r.snapshots[n-1].Version)
	}
	return versions, nil
}

// Latest implements [layout.Reader].
func (r *reader) Latest() int64 {
	versions, _ := r.Versions() // it has no error
	if len(versions) == 0 {
		return 0
	}
	return versions[len(versions)-1].Number
}

// Snapshot implements [layout.Reader].
func (r *reader) Snapshot(number int64, _ layout.Partitions) (*layout.Snapshot, error) {
	var files []*formats.File
	for _, f := range r.files {
		if f.begin <= number && number < f.end {
			files = append(files, f.File)
		}
	}
	return layout.NewSnapshot(number, files, nil)
}

// Change implements [layout.Reader].
func (r *reader) Change(number int64) (layout.Change, error) {
	change, sizeBytes := layout.Change{ChangedRows: -1}, int64(snapshotBytes)
	for _, f := range r.files {
		switch number {
		case f.begin:
			if change.Add, sizeBytes = append(change.Add, f.File), sizeBytes+rowBytes(f.File, len(r.info.Columns)); f.Place == formats.InCatalog {
				sizeBytes += f.SizeBytes
			}
		case f.end:
			change.Remove = append(change.Remove, f.File)
		}
	}
	change.MetadataBytes = func() (int64, error) { return sizeBytes, nil }
	return change, nil
}

// Uncounted implements [layout.Reader].
func (r *reader) Uncounted() (notes []string) {
	if r.erased {
		notes = append(notes, "DuckLake erases the files that it merges, and the delete files that it replaces, from its catalog. "+
			"Flows and earlier levels leave those out, and until they are cleaned up they count as unreferenced.")
	}
	return notes
}
