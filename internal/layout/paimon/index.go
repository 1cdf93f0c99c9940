package paimon

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/layout"
	"github.com/wabench/wabench/internal/layout/avrofile"
	"github.com/wabench/wabench/internal/ledger"
)

// The types of index file.
const (
	hashIndex   = "HASH"
	vectorIndex = "DELETION_VECTORS"
)

// indexRecord is a row of an index manifest: IndexManifestEntry.
type indexRecord struct {
	Version      int32           `avro:"_VERSION"`
	Kind         int32           `avro:"_KIND"`
	Partition    []byte          `avro:"_PARTITION"`
	Bucket       int32           `avro:"_BUCKET"`
	Type         string          `avro:"_INDEX_TYPE"`
	Name         string          `avro:"_FILE_NAME"`
	SizeBytes    int64           `avro:"_FILE_SIZE"`
	Rows         int64           `avro:"_ROW_COUNT"`
	Vectors      *[]*vectorRange `avro:"_DELETIONS_VECTORS_RANGES"`
	ExternalPath *string         `avro:"_EXTERNAL_PATH"`
	Global       any             `avro:"_GLOBAL_INDEX"`
}

// vectorRange is DeletionVectorMeta. A 32-bit vector's length leaves out its frame.
type vectorRange struct {
	DataFile string `avro:"f0"`
	Offset   int32  `avro:"f1"`
	Length   int32  `avro:"f2"`
	Rows     *int64 `avro:"_CARDINALITY"`
}

// frameBytes are the length before a vector and the checksum after it.
const frameBytes = 8

var indexSchema = topRecord(
	required("_KIND", avroInt), required("_PARTITION", avroBytes), required("_BUCKET", avroInt), required("_INDEX_TYPE", avroString),
	required("_FILE_NAME", avroString), required("_FILE_SIZE", avroLong), required("_ROW_COUNT", avroLong),
	optional("_DELETIONS_VECTORS_RANGES", arrayOf(`["null",`+record("record__DELETIONS_VECTORS_RANGES",
		required("f0", avroString), required("f1", avroInt), required("f2", avroInt), optional("_CARDINALITY", avroLong))+`]`)),
	optional("_EXTERNAL_PATH", avroString),
	optional("_GLOBAL_INDEX", record("record__GLOBAL_INDEX",
		required("_ROW_RANGE_START", avroLong), required("_ROW_RANGE_END", avroLong), required("_INDEX_FIELD_ID", avroInt),
		optional("_EXTRA_FIELD_IDS", arrayOf(avroInt)), optional("_INDEX_META", avroBytes), optional("_SOURCE_META", avroBytes))))

// index is the table's index files. A bucket has at most one of each type.
type index struct {
	hashes  map[formats.Shard]*formats.File
	vectors map[formats.Shard][]*formats.File
	// manifest is nil until there has been an index file.
	manifest *manifest
}

// indexChange has the buckets whose index files a commit replaces, with nil where none is left.
type indexChange index

func (c *committer) describeIndexChange(edit formats.Edit) *indexChange {
	change := &indexChange{hashes: map[formats.Shard]*formats.File{}, vectors: map[formats.Shard][]*formats.File{}}
	for _, f := range edit.Remove {
		if f.Kind == formats.Vector {
			change.vectors[f.Shard] = nil
		}
	}
	for _, f := range edit.Add {
		switch f.Kind {
		case formats.Vector:
			change.vectors[f.Shard] = append(change.vectors[f.Shard], f)
		case formats.Index:
			change.hashes[f.Shard] = f
		}
	}
	return change
}

// writeIndex writes the whole index manifest anew, if anything in it changes.
func (c *committer) writeIndex(edit formats.Edit, doc *snapshotDocument) (*indexChange, error) {
	old := c.index.manifest
	if old != nil {
		doc.IndexManifest = old.record.Name
	}
	if len(edit.Add)+len(edit.Remove) == 0 {
		return nil, nil
	}
	change := c.describeIndexChange(edit)
	if len(change.hashes)+len(change.vectors) == 0 {
		return nil, nil
	}
	if old != nil {
		c.work.Add(old.read())
	}
	count := len(c.index.hashes) + len(c.index.vectors)
	for shard := range change.hashes {
		count += one(c.index.hashes[shard] == nil)
	}
	for shard, vectors := range change.vectors {
		count += one(vectors != nil) - one(c.index.vectors[shard] != nil)
	}
	// A simulation encodes few of them.
	var files [][]*formats.File
	doc.IndexManifest = "index-manifest-" + c.pathUUID + "-" + fmt.Sprint(doc.ID)
	file, _, err := c.putAvro(doc.IndexManifest, indexManifest, avrofile.Draft{
		Header: func() avrofile.Header { return c.avroHeader(indexSchema) }, Records: count,
		Record: func(i int) any {
			if files == nil {
				files = c.indexFiles(change)
			}
			return c.indexRecord(files[i])
		},
	})
	change.manifest = &manifest{stored: file, record: listRecord{Name: doc.IndexManifest}}
	return change, err
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// indexFiles lists the descriptors of each index file that there is after a change.
func (t *Table) indexFiles(change *indexChange) (files [][]*formats.File) {
	next := index{hashes: maps.Clone(t.index.hashes), vectors: maps.Clone(t.index.vectors)}
	next.apply(change)
	for _, shard := range slices.SortedFunc(maps.Keys(next.hashes), layout.CompareShards) {
		files = append(files, []*formats.File{next.hashes[shard]})
	}
	for _, shard := range slices.SortedFunc(maps.Keys(next.vectors), layout.CompareShards) {
		files = append(files, next.vectors[shard])
	}
	return files
}

func (x *index) apply(change *indexChange) {
	if x.hashes == nil {
		x.hashes, x.vectors = map[formats.Shard]*formats.File{}, map[formats.Shard][]*formats.File{}
	}
	maps.Copy(x.hashes, change.hashes)
	for shard, vectors := range change.vectors {
		if x.vectors[shard] = vectors; vectors == nil {
			delete(x.vectors, shard)
		}
	}
	x.manifest = change.manifest
}

func (t *Table) adoptIndex(change *indexChange) {
	if change == nil {
		return
	}
	if old := t.index.manifest; old != nil {
		t.DropPinned(old.pin, old.path, old.sizeBytes)
	}
	t.index.apply(change)
}

func (t *Table) indexRecord(files []*formats.File) *indexRecord {
	f := files[0]
	r := &indexRecord{
		Version: 1, Partition: t.partitionRow(f.Shard.Partition), Bucket: int32(f.Shard.Bucket),
		Type: hashIndex, Name: path.Base(f.Path), SizeBytes: f.SizeBytes, Rows: f.Rows,
	}
	if f.Kind == formats.Index {
		return r
	}
	r.Type, r.SizeBytes, r.Rows, r.Vectors = vectorIndex, f.ContainerBytes, int64(len(files)), new([]*vectorRange)
	for _, v := range files {
		*r.Vectors = append(*r.Vectors, &vectorRange{path.Base(t.live.Get(v.Target).file.Path), int32(v.Offset), int32(v.SizeBytes - frameBytes), &v.Rows})
	}
	return r
}

func (r *reader) isSet(option string) bool {
	return strings.EqualFold(r.schema.Options[option], "true")
}

func (r *reader) hasVectors() bool { return r.isSet("deletion-vectors.enabled") }

// readIndex describes the vectors and hash indexes of a snapshot, which may be nil.
func (r *reader) readIndex(s *snapshotFile, only layout.Partitions) (files []*formats.File, manifestBytes int64, _ error) {
	if s == nil || s.IndexManifest == "" {
		return nil, 0, nil
	}
	file, manifestBytes, err := r.readAvro(s.IndexManifest, 0, r.task.Piece(ledger.Plan))
	if err != nil {
		return nil, 0, err
	}
	err = avrofile.Each(file, func(e *indexRecord) error {
		p, err := r.partitionOf(e.Partition)
		if err != nil || only.One && p.number != only.Partition {
			return err
		}
		described, err := r.describeIndex(e, p)
		files = append(files, described...)
		return err
	})
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", manifestPath(s.IndexManifest), err)
	}
	return files, manifestBytes, nil
}

func (r *reader) describeIndex(e *indexRecord, p partition) (files []*formats.File, _ error) {
	if !isName(e.Name) || e.SizeBytes < 0 || e.Rows < 0 {
		return nil, errors.New("an index file's name, size or count is missing or wrong")
	}
	bucketFolder := dataPath(&readEntry{Bucket: e.Bucket}, p)
	f := formats.File{Kind: formats.Index, Shard: formats.Shard{Partition: p.number, Bucket: int(e.Bucket)}, Path: indexFolder + "/" + e.Name}
	if e.ExternalPath != nil {
		f.Path = *e.ExternalPath
	} else if r.isSet("index-file-in-data-file-dir") {
		f.Path = bucketFolder + e.Name
	}
	switch {
	case e.Type == hashIndex:
		f.ID, f.SizeBytes, f.Rows = r.File(f.Path, 0), e.SizeBytes, e.Rows
		return []*formats.File{&f}, nil
	case e.Type != vectorIndex || e.Vectors == nil:
		r.uncounted.Add(noteIndex)
		return nil, nil
	}
	for _, at := range *e.Vectors {
		if at == nil || at.Offset < 0 || at.Length < 0 {
			return nil, fmt.Errorf("a vector's place in %q is missing or wrong", e.Name)
		}
		v := f
		v.Kind, v.ID, v.Target = formats.Vector, r.File(f.Path, int64(at.Offset)), r.File(bucketFolder+at.DataFile, 0)
		if v.Offset, v.SizeBytes, v.ContainerBytes = int64(at.Offset), int64(at.Length), e.SizeBytes; !r.isSet("deletion-vectors.bitmap64") {
			v.SizeBytes += frameBytes
		}
		if at.Rows != nil {
			v.Rows = *at.Rows
		}
		files = append(files, &v)
	}
	return files, nil
}

// addIndexChanges adds to an edit how two snapshots' indexes differ, and sizes a new index manifest.
func (r *reader) addIndexChanges(edit *formats.Edit, parent, own *snapshotFile) (manifestBytes int64, _ error) {
	if parent != nil && parent.IndexManifest == own.IndexManifest {
		return 0, nil
	}
	before, _, err := r.readIndex(parent, layout.Partitions{})
	if err != nil {
		return 0, err
	}
	after, manifestBytes, err := r.readIndex(own, layout.Partitions{})
	added, removed := layout.Difference(before, after)
	// No size is recorded for an index manifest, and one that is cut off after its header is good Avro.
	if err == nil && len(after) == 0 && own.IndexManifest != "" && outlivesItsVector(removed, edit.Remove) {
		r.uncounted.Add(manifestPath(own.IndexManifest) + " is empty, although files that had deletion vectors remain. If it was cut short, the figures are wrong.")
	}
	edit.Add, edit.Remove = append(edit.Add, added...), append(edit.Remove, removed...)
	return manifestBytes, err
}

// outlivesItsVector reports whether any of some removed indexes is the vector of a file that stays.
func outlivesItsVector(indexes, removed []*formats.File) bool {
	gone := map[formats.FileID]bool{}
	for _, f := range removed {
		gone[f.ID] = true
	}
	return slices.ContainsFunc(indexes, func(f *formats.File) bool { return f.Kind == formats.Vector && !gone[f.Target] })
}
