package paimon

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// reader implements [layout.Reader].
type reader struct {
	layout.Identities
	store *store.Store

	// schema is the latest, which may be newer than the latest snapshot.
	schema    *tableSchema
	schemas   map[int64]*tableSchema
	latest    int64
	snapshots map[int64]*snapshotFile
	// recent has the lists that were read last, which a walk through the history needs twice.
	recent     *lists
	partitions map[string]partition
	spelling   spelling
	skipsStats bool
	// indexFiles has those that the changes read so far added or removed, and emptyIndex the last index manifest without any.
	indexFiles map[string]bool
	emptyIndex string

	// A query needs no survey of the history, so it waits until something asks for it.
	surveyed  bool
	oldest    int64
	surveyErr error
	uncounted layout.Notes
}

// snapshotFile is a snapshot as it was read.
type snapshotFile struct {
	snapshotDocument
	sizeBytes int64
}

// Open is a [layout.Open] for Paimon tables. It reads the main branch.
func Open(s *store.Store) (layout.Reader, error) {
	r := &reader{
		store: s, schemas: map[int64]*tableSchema{},
		snapshots: map[int64]*snapshotFile{}, partitions: map[string]partition{}, indexFiles: map[string]bool{},
	}
	ids, err := r.listIDs(schemaFolder, schemaPrefix)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		if ids, err = r.listIDs(snapshotFolder, snapshotPrefix); err != nil || len(ids) == 0 {
			return nil, cmp.Or(err, layout.ErrNoTable)
		}
		return nil, fmt.Errorf("%s: the table has snapshots but no schema", schemaPath(0))
	}
	if r.schema, err = r.readSchema(ids[len(ids)-1]); err != nil {
		return nil, err
	}
	r.noteOptions()
	if err := r.findLatest(); err != nil {
		return nil, err
	}
	return r, nil
}

// listIDs returns the numbers of a folder's numbered files, in order.
func (r *reader) listIDs(folder, prefix string) (ids []int64, _ error) {
	entries, err := r.store.List(folder)
	for _, e := range entries {
		digits, hasPrefix := strings.CutPrefix(e.Path, prefix)
		if id, err := strconv.ParseUint(digits, 10, 62); hasPrefix && err == nil {
			ids = append(ids, int64(id))
		}
	}
	slices.Sort(ids)
	return ids, err
}

// findLatest trusts the hint if its snapshot exists and has no successor, and lists otherwise.
func (r *reader) findLatest() error {
	hint, err := r.store.Get(latestHint)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if id, err := strconv.ParseUint(strings.TrimSpace(string(hint)), 10, 62); err == nil && id > 0 {
		r.latest = int64(id)
		if _, err := r.store.Get(snapshotPath(r.latest + 1)); errors.Is(err, fs.ErrNotExist) {
			if _, err := r.readSnapshot(r.latest); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	ids, err := r.listIDs(snapshotFolder, snapshotPrefix)
	if r.latest = 0; err != nil || len(ids) == 0 {
		return err
	}
	r.latest = ids[len(ids)-1]
	_, err = r.readSnapshot(r.latest)
	return err
}

func (r *reader) readDocument(path string, document any) (sizeBytes int64, _ error) {
	data, err := r.store.Get(path)
	if err != nil {
		return 0, err
	}
	if err := json.Unmarshal(data, document); err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return int64(len(data)), nil
}

func (r *reader) readSnapshot(id int64) (_ *snapshotFile, err error) {
	if s := r.snapshots[id]; s != nil {
		return s, nil
	}
	s := new(snapshotFile)
	if s.sizeBytes, err = r.readDocument(snapshotPath(id), &s.snapshotDocument); err != nil {
		return nil, err
	}
	if s.ID != id || id < 1 || !isName(s.BaseList) || !isName(s.DeltaList) || s.ChangelogList != "" && !isName(s.ChangelogList) ||
		s.IndexManifest != "" && !isName(s.IndexManifest) {
		return nil, fmt.Errorf("%s: the id or the name of a manifest list is missing or wrong", snapshotPath(id))
	}
	r.noteSnapshot(s)
	r.snapshots[id] = s
	return s, nil
}

// isName reports whether metadata names a file within one folder, as Paimon's always does.
func isName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, `/\`)
}

// survey finds the oldest snapshot that leads to the latest without a gap, and the side folders.
func (r *reader) survey() error {
	if r.surveyed {
		return r.surveyErr
	}
	ids, err := r.listIDs(snapshotFolder, snapshotPrefix)
	r.oldest = r.latest
	for _, id := range slices.Backward(ids) {
		if id == r.oldest-1 && id > 0 {
			r.oldest = id
		}
	}
	if len(ids) > 0 && ids[0] > 0 && ids[0] < r.oldest {
		r.uncounted.Add(snapshotPath(r.oldest-1) + " is missing, so the snapshots before it are left out.")
	}
	r.surveyed, r.surveyErr = true, cmp.Or(err, r.noteFolders())
	return r.surveyErr
}

// Info implements [layout.Reader].
func (r *reader) Info() layout.Info {
	info := layout.Info{
		Format: "paimon", Version: "append table", PartitionBy: slices.Clone(r.schema.PartitionKeys),
		Properties: map[string]string{}, Complete: r.survey() == nil && r.oldest <= 1,
		MetadataFolders: []string{schemaFolder, snapshotFolder, manifestFolder, tagFolder, "branch", "changelog", "consumer", "statistics"},
	}
	for _, f := range r.schema.Fields {
		info.Columns = append(info.Columns, f.Name)
		info.Stored = append(info.Stored, layout.StoredColumn{FieldID: f.ID})
	}
	maps.Copy(info.Properties, r.schema.Options)
	if len(r.schema.PrimaryKeys) > 0 {
		info.Version, info.Properties["primary-key"] = "primary-key table", strings.Join(r.schema.PrimaryKeys, ",")
	}
	return info
}

// Latest implements [layout.Reader].
func (r *reader) Latest() int64 { return r.latest }

// causes has the kinds of commit that are not ingest.
var causes = map[string]layout.Cause{commitCompact: layout.ByCompaction, commitAnalyze: layout.ByExpiry}

// Versions implements [layout.Reader].
func (r *reader) Versions() (versions []layout.Version, _ error) {
	if err := r.survey(); err != nil {
		return nil, err
	}
	for id := max(r.oldest, 1); id <= r.latest; id++ {
		s, err := r.readSnapshot(id)
		if err != nil {
			return nil, err
		}
		versions = append(versions, layout.Version{
			Number: id, Time: time.UnixMilli(s.TimeMillis).UTC(), Operation: s.CommitKind, Cause: causes[s.CommitKind],
		})
	}
	return versions, nil
}
