package paimon

import (
	"fmt"
	"io/fs"
	"time"

	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// tag is an automatic tag, made in the given period.
type tag struct {
	*layout.Pin
	period int64
}

// writeTag tags the first snapshot of each period, with the name of the period before (TagAutoCreation).
func (c *committer) writeTag(doc snapshotDocument, at time.Duration) (stored, error) {
	every := c.options.TagEvery
	if every == 0 || len(c.tags) > 0 && c.tags[len(c.tags)-1].period == int64(at/every) {
		return stored{}, nil
	}
	spelling := "200601021504"
	switch {
	case every == 24*time.Hour:
		spelling = time.DateOnly
	case every == time.Hour || every == 2*time.Hour:
		spelling = "2006-01-02 15"
	case every%time.Minute != 0:
		spelling += "05.000"
	}
	return c.putDocument(tagFolder+"/tag-"+timeline.Epoch.Add((at/every-1)*every).Format(spelling), doc)
}

// adoptTag pins the current snapshot, if its commit wrote a tag.
func (t *Table) adoptTag(file stored, at time.Duration) *layout.Pin {
	if file.path == "" {
		return nil
	}
	pin := t.Pin()
	t.Keep(pin, file.path, file.sizeBytes)
	for _, m := range t.manifests {
		m.pin = pin
	}
	if t.index.manifest != nil {
		t.index.manifest.pin = pin
	}
	t.tags = append(t.tags, tag{pin, int64(at / t.options.TagEvery)})
	return pin
}

func (t *Table) expireTags() error {
	if t.options.MaxTags == 0 || len(t.tags) <= t.options.MaxTags {
		return nil
	}
	oldest := t.tags[0]
	t.tags = t.tags[1:]
	return t.Release(oldest.Pin)
}

// Tags implements [layout.Tagged].
func (t *Table) Tags() (numbers []int64) {
	for _, tag := range t.tags {
		numbers = append(numbers, tag.Number)
	}
	return numbers
}

// findTag looks for a copy of an expired snapshot.
func (r *reader) findTag(id int64) error {
	entries, err := r.store.List(tagFolder)
	for i := 0; err == nil && i < len(entries); i++ {
		s := new(snapshotFile)
		if s.sizeBytes, err = r.readDocument(entries[i].Path, &s.snapshotDocument); err == nil && s.ID == id && isName(s.BaseList) && isName(s.DeltaList) {
			r.snapshots[id] = s
			return nil
		}
	}
	if err == nil {
		err = fmt.Errorf("%s: %w", snapshotPath(id), fs.ErrNotExist)
	}
	return err
}
