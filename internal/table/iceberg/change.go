package iceberg

import (
	"slices"
	"strconv"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/table/layout"
)

func (r *reader) Change(number int64) (layout.Change, error) {
	i, err := r.find(number)
	if err != nil {
		return layout.Change{}, err
	}
	s := r.ancestry[i]
	summary, err := s.summary()
	if err != nil {
		return layout.Change{}, damaged(r.path, err)
	}
	var parent *manifestList
	if i > 0 {
		if parent, err = r.readList(r.ancestry[i-1]); err != nil {
			return layout.Change{}, err
		}
	}
	list, err := r.readList(s)
	if err != nil {
		return layout.Change{}, err
	}
	change := layout.Change{ChangedRows: changedRows(summary)}
	change.MetadataBytes = func() (int64, error) {
		err := r.attributeMetadata()
		sizeBytes := r.metadataBytes[s.ID] + list.sizeBytes
		for _, m := range list.manifests {
			if m.SnapshotID == int64(s.ID) {
				sizeBytes += m.SizeBytes
			}
		}
		return sizeBytes, err
	}
	if parent != nil {
		change.Edit, err = r.difference(parent, list)
	} else {
		change.Edit, err = r.recordedEdit(list)
	}
	return change, err
}

// difference compares the manifests that two snapshots do not share. Unlike recordedEdit, it
// holds for writers that drop a manifest without marking its entries as deleted.
func (r *reader) difference(parent, child *manifestList) (formats.Edit, error) {
	before, err := r.filesOutside(parent, child)
	if err != nil {
		return formats.Edit{}, err
	}
	after, err := r.filesOutside(child, parent)
	return formats.Edit{Add: without(after, before), Remove: without(before, after)}, err
}

// filesOutside lists the live files of the manifests that one list has and another lacks.
func (r *reader) filesOutside(list, other *manifestList) (files []*formats.File, err error) {
	shared := make(map[string]bool, len(other.manifests))
	for _, m := range other.manifests {
		shared[m.Path] = true
	}
	for _, m := range slices.Backward(list.manifests) {
		if shared[m.Path] || m.liveFiles() == 0 {
			continue
		}
		err := r.readManifest(m, layout.Partitions{}, func(e readEntry) {
			if e.status != deleted {
				files = append(files, e.file)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// without leaves out the files that are among others, in the same shard and as old.
func without(files, others []*formats.File) []*formats.File {
	byID := make(map[formats.FileID]*formats.File, len(others))
	for _, f := range others {
		byID[f.ID] = f
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *formats.File) bool {
		other := byID[f.ID]
		return other != nil && other.MaxSeq == f.MaxSeq && other.Shard == f.Shard
	})
}

// recordedEdit takes what a snapshot without a readable parent did from its entries' status.
func (r *reader) recordedEdit(list *manifestList) (edit formats.Edit, err error) {
	for _, m := range slices.Backward(list.manifests) {
		if m.SnapshotID != 0 && m.SnapshotID != int64(list.of.ID) {
			continue
		}
		err := r.readManifest(m, layout.Partitions{}, func(e readEntry) {
			switch {
			case e.snapshotID != int64(list.of.ID):
			case e.status == added:
				edit.Add = append(edit.Add, e.file)
			case e.status == deleted:
				edit.Remove = append(edit.Remove, e.file)
			}
		})
		if err != nil {
			return edit, err
		}
	}
	return edit, nil
}

// mergeRowsPrefix starts the summary keys in which Spark records what a MERGE did.
const mergeRowsPrefix = "spark.merge-into.num-target-rows-"

// changedRows is known for a compaction, an append, and a MERGE in Spark 4.1 or later.
func changedRows(summary map[string]string) int64 {
	keys := []string{mergeRowsPrefix + "inserted", mergeRowsPrefix + "updated", mergeRowsPrefix + "deleted"}
	switch summary["operation"] {
	case "replace":
		return 0
	case "append":
		if keys = []string{summaryKeys[dataRows].added}; summary[keys[0]] == "" && summary[summaryKeys[dataFiles].added] == "" && len(summary) > 1 {
			return 0 // zeros are not written
		}
	}
	var total int64
	for _, key := range keys {
		n, err := strconv.ParseInt(summary[key], 10, 64)
		if err != nil || n < 0 {
			return -1
		}
		total += n
	}
	return total
}

// attributeMetadata finds, for each snapshot, the size of the first metadata file that has it.
// The file that created the table counts with the first snapshot.
func (r *reader) attributeMetadata() error {
	if r.metadataBytes != nil {
		return nil
	}
	files, err := r.listMetadata()
	if err != nil {
		return err
	}
	bySequence := map[int64]snapshotID{}
	for _, s := range r.ancestry {
		bySequence[s.Sequence] = s.ID
	}
	sizes := map[snapshotID]int64{}
	var creationBytes int64
	for i, f := range files {
		var id snapshotID
		if f.sequence > 0 {
			id = bySequence[f.sequence]
		} else if m, err := r.readMetadata(f.Path); err != nil {
			r.uncounted.Add("An earlier metadata file, " + f.Path + ", cannot be read, and is not counted as part of any commit.")
		} else if id = valueOr(m.CurrentID, -1); id == -1 && i == 0 {
			creationBytes = f.SizeBytes
		}
		if sizes[id] == 0 {
			sizes[id] = f.SizeBytes
		}
	}
	if first := r.ancestry[0]; first.isFirst() {
		sizes[first.ID] += creationBytes
	}
	r.metadataBytes = sizes
	return nil
}
