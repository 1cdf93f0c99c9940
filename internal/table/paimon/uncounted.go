package paimon

import (
	"fmt"
	"slices"
	"strings"
)

// What the reader comes across and does not follow.
const (
	noteStatistics = "The statistics files that ANALYZE writes are not counted."
	noteExtraFiles = "Files that accompany a data file, such as file indexes, are not counted."
	noteExternal   = "Some data files are at external paths: their sizes are counted, but they are not in the table's folder."
	notePostponed  = "Files in postponed buckets are counted as level 0, although queries do not see them until they are compacted."
	noteTombstones = "Some manifest entries do not record how many of a file's rows are tombstones, and count as having none."
	noteEvolution  = "Data evolution is on: files that hold different columns of the same rows each count those rows."
	noteIceberg    = "The Iceberg metadata that the table also keeps is not counted."
	noteFormat     = "Manifests in %s cannot be read; only Avro ones can."
	noteEmptyIndex = "%s is empty, although %s. If it was cut short, the figures are wrong."
)

// sideFolders hold what keeps files alive outside the main branch's snapshots.
var sideFolders = []struct{ folder, note string }{
	{tagFolder, "Tags are not followed: the files that only they keep are not counted."},
	{"branch", "Branches are not followed: the files that only they refer to are not counted."},
	{"changelog", "Changelogs that outlive their snapshots are not counted."},
}

// Uncounted implements [layout.Reader].
func (r *reader) Uncounted() []string {
	if r.survey() != nil || r.noteStrayIndexes() != nil {
		r.uncounted.Add("The table's folders could not all be listed, so tags and branches may have gone unnoticed.")
	}
	return slices.Sorted(slices.Values(r.uncounted))
}

func (r *reader) noteIf(found bool, sentence string) {
	if found {
		r.uncounted.Add(sentence)
	}
}

func (r *reader) noteOptions() {
	option := func(name string) string { return strings.ToLower(r.schema.Options[name]) }
	r.noteIf(option("data-evolution.enabled") == "true", noteEvolution)
	r.noteIf(!slices.Contains([]string{"", "disabled"}, option("metadata.iceberg.storage")), noteIceberg)
	if format := option("manifest.format"); format != "" && format != "avro" {
		r.uncounted.Add(fmt.Sprintf(noteFormat, format))
	}
}

func (r *reader) noteSnapshot(s *snapshotFile) {
	r.noteIf(s.Statistics != "", noteStatistics)
	if !slices.Contains([]string{commitAppend, commitCompact, commitOverwrite, commitAnalyze}, s.CommitKind) {
		r.uncounted.Add(fmt.Sprintf("Commits of the unknown kind %q count as ingest.", s.CommitKind))
	}
}

func (r *reader) noteEntry(e *readEntry) {
	r.noteIf(len(e.File.ExtraFiles) > 0, noteExtraFiles)
	r.noteIf(e.File.ExternalPath != nil, noteExternal)
	r.noteIf(e.Bucket == postponedBucket, notePostponed)
	r.noteIf(e.File.Tombstones == nil && len(r.schema.key) > 0, noteTombstones)
}

func (r *reader) noteFolders() error {
	for _, side := range sideFolders {
		entries, err := r.store.List(side.folder)
		if err != nil {
			return err
		}
		r.noteIf(len(entries) > 0, side.note)
	}
	return nil
}
