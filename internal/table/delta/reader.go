package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// cacheBytes bounds how much of the log a reader keeps decoded, so as not to fetch it twice.
const cacheBytes = 256 << 20

// reader implements [layout.Reader].
type reader struct {
	layout.Identities
	store *store.Store

	log listing
	// listedAll says that log starts at the first file and not at the last checkpoint.
	listedAll   bool
	cache       map[string]*actions
	cachedBytes int64
	// state is that of the version that was last asked for, and info describes the latest.
	state *state
	info  layout.Info
	// stored has every path in the table, once an absolute one has had to be looked up.
	stored     map[string]bool
	uncounted  layout.Notes
	skipsStats bool
}

// Open is a [layout.Open]. Like Delta's own readers, it replays the log up to the latest version.
func Open(s *store.Store) (layout.Reader, error) {
	r := &reader{store: s, cache: map[string]*actions{}}
	if err := r.listLatest(); err != nil {
		return nil, err
	}
	if r.log.latest < 0 {
		return nil, layout.ErrNoTable
	}
	if err := r.seek(r.log.latest); err != nil {
		return nil, err
	}
	p := r.state.protocol
	r.info = layout.Info{
		Format: "delta", Version: fmt.Sprintf("reader %d, writer %d", p.MinReaderVersion, p.MinWriterVersion),
		Columns: names(r.state.schema.columns), PartitionBy: names(r.state.schema.partitionBy),
		Properties: maps.Clone(r.state.metaData.Configuration), MetadataFolders: []string{logFolder},
	}
	for _, c := range r.state.schema.columns {
		r.info.Stored = append(r.info.Stored, layout.StoredColumn{Name: c.stored})
	}
	return r, nil
}

// listLatest lists the log from the checkpoint that _last_checkpoint names. That file is only a
// hint: where it is missing, damaged or wrong, the protocol says to list everything.
func (r *reader) listLatest() error {
	data, err := r.store.Get(lastCheckpoint)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var hint struct{ Version int64 }
	if json.Unmarshal(data, &hint) == nil {
		entries, err := r.store.ListFrom(logFolder, path.Base(logPath(hint.Version, "")))
		if err != nil {
			return err
		}
		if r.log = newListing(entries); r.log.checkpoints[hint.Version] != nil {
			return nil
		}
	}
	entries, err := r.store.List(logFolder)
	r.log, r.listedAll = newListing(entries), true
	return err
}

// listAll extends the listing back to the oldest file.
func (r *reader) listAll() error {
	if r.listedAll {
		return nil
	}
	entries, err := r.store.List(logFolder)
	if err != nil {
		return err
	}
	latest := r.log.latest // the table may be in use
	r.log, r.listedAll = newListing(entries), true
	r.log.latest = latest
	return nil
}

// load fetches and decodes a file of the log.
func (r *reader) load(path string) (*actions, error) {
	if a := r.cache[path]; a != nil {
		return a, nil
	}
	data, err := r.store.Get(path)
	if err != nil {
		return nil, err
	}
	a, err := decode(path, data)
	if err != nil {
		return nil, err
	}
	if r.cachedBytes += a.rawBytes; r.cachedBytes <= cacheBytes {
		r.cache[path] = a
	}
	r.noteUncounted(a)
	return a, nil
}

// countable lists the table features that add no file and hide no row that the reader misses.
var countable = []string{
	"allowColumnDefaults", "appendOnly", "changeDataFeed", "checkConstraints", "checkpointProtection", "clustering",
	"collations", "columnMapping", "deletionVectors", "domainMetadata", "generatedColumns", "identityColumns",
	"inCommitTimestamp", "invariants", "materializePartitionColumns", "rowTracking", "timestampNtz", "typeWidening",
	"v2Checkpoint", "vacuumProtocolCheck", "variantShredding", "variantType",
}

func (r *reader) noteUncounted(a *actions) {
	for _, name := range a.unknown {
		r.note("The log has actions of the unknown kind %q, which are left out.", name)
	}
	if p := a.protocol; p != nil {
		if p.MinReaderVersion > 3 || p.MinWriterVersion > 7 {
			r.note("What reader version %d and writer version %d add to the protocol is left out.", p.MinReaderVersion, p.MinWriterVersion)
		}
		for _, feature := range slices.Concat(p.ReaderFeatures, p.WriterFeatures) {
			if !slices.Contains(countable, strings.TrimSuffix(feature, "-preview")) {
				r.note("Any files and commits that the table feature %q keeps outside the log are left out.", feature)
			}
		}
	}
	if a.metaData != nil && a.metaData.Configuration["delta.universalFormat.enabledFormats"] != "" {
		r.note("The metadata that UniForm writes for other formats is left out.")
	}
}

func (r *reader) note(format string, args ...any) {
	r.uncounted.Add(fmt.Sprintf(format, args...))
}

// Uncounted implements [layout.Reader].
func (r *reader) Uncounted() []string { return slices.Clone(r.uncounted) }

// Latest implements [layout.Reader].
func (r *reader) Latest() int64 { return r.log.latest + 1 }

// Info implements [layout.Reader]. If the whole log cannot be listed, Versions says why.
func (r *reader) Info() layout.Info {
	r.info.Complete = r.listAll() == nil && r.log.earliest() == 0
	return r.info
}

// Versions implements [layout.Reader]. It goes by the log, which outlives the data files of the
// versions that VACUUM has passed.
func (r *reader) Versions() ([]layout.Version, error) {
	if err := r.listAll(); err != nil {
		return nil, err
	}
	if gap := r.log.gap(); gap >= 0 {
		r.note("%s is missing, so the versions before it are left out.", logPath(gap, commitEnding))
	}
	var versions []layout.Version
	for version := r.log.earliest(); version <= r.log.latest; version++ {
		a, err := r.commit(version)
		if err != nil {
			return nil, err
		}
		versions = append(versions, a.version(version+1, r.log.commits[version].Modified))
	}
	return versions, nil
}

// commit reads a version's own actions, of which there are none if only its checkpoint is left.
func (r *reader) commit(version int64) (*actions, error) {
	if entry, ok := r.log.commits[version]; ok {
		return r.load(entry.Path)
	}
	r.note("Only the checkpoint of version %d is left, so what that version changed is left out.", version)
	return new(actions), nil
}

// metadataBytes adds up a version's commit, checksum, checkpoints and their sidecars.
func (r *reader) metadataBytes(version int64) (int64, error) {
	sizeBytes := r.log.sizeBytes[version]
	if len(r.log.sidecars) == 0 {
		return sizeBytes, nil
	}
	for _, file := range r.log.checkpoints[version] {
		a, err := r.load(file)
		if err != nil {
			return 0, err
		}
		for _, sidecar := range a.sidecars {
			sizeBytes += r.log.sidecars[sidecarPath(sidecar)]
		}
	}
	return sizeBytes, nil
}

// sidecarPath needs only the name, since the protocol keeps all sidecars in one folder.
func sidecarPath(uri string) string { return sidecarFolder + "/" + path.Base(unescapePath(uri)) }
