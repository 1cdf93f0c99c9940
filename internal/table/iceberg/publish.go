package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/wabench/wabench/internal/storage/avrofile"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
)

const (
	metadataFolder = "metadata"
	hintPath       = metadataFolder + "/version-hint.text"
)

func metadataPath(version int) string {
	return metadataFolder + "/v" + strconv.Itoa(version) + ".metadata.json"
}

func versionHint(version int) []byte { return []byte(strconv.Itoa(version)) }

// state is what a metadata file records. A commit changes a copy, which becomes the table's once
// it is published.
type state struct {
	// version numbers the metadata file, and is zero until the table is created.
	version       int
	metadataBytes int64
	updatedMillis int64
	// previous is the log of earlier metadata files. It ends at version - 1.
	previous  []previousFile
	snapshots []*snapshot
	nextRowID int64
	totals    tally
	// itemBytes adds up the JSON of previous and snapshots, and lists the sizes of the snapshots' lists.
	itemBytes int64
	lists     stored
}

type previousFile struct {
	json      string
	sizeBytes int64
}

// retain adds a snapshot to the running totals, or with a sign of -1 takes it away.
func (s *state) retain(snap *snapshot, sign int64) {
	s.itemBytes += sign * int64(len(snap.json)+len(snap.logJSON))
	s.lists.sizeBytes += sign * snap.list.sizeBytes
	s.lists.rawBytes += sign * snap.list.rawBytes
}

func (s *state) head() *snapshot { return s.snapshots[len(s.snapshots)-1] }

// refresh is the work of reading the metadata file and finding that it has no successor
// (HadoopTableOperations.refresh).
func (s *state) refresh() ledger.Work {
	work := stored{sizeBytes: s.metadataBytes, rawBytes: s.metadataBytes}.read()
	work.Gets++
	return work
}

// stored is a metadata file. rawBytes is its size without compression.
type stored struct {
	path                string
	sizeBytes, rawBytes int64
}

func (s stored) read() ledger.Work { return ledger.Fetch(s.sizeBytes, s.rawBytes) }

// writer stores the files of one commit or expiry.
type writer struct {
	*Table
	task *ledger.Task
	// work is what the committer does one step after another.
	work *ledger.Work
	// created is removed after a failure, and unused after success.
	created, unused store.Garbage
}

func (t *Table) newWriter(task *ledger.Task) *writer {
	return &writer{Table: t, task: task, work: task.Piece(ledger.Commit)}
}

func (w *writer) put(file stored, data []byte, work *ledger.Work) error {
	if err := w.Put(file.path, data, file.sizeBytes, w.task, work); err != nil {
		return err
	}
	work.EncodeBytes += file.rawBytes
	w.condemn(&w.created, file)
	return nil
}

func (w *writer) condemn(g *store.Garbage, file stored) {
	w.config.Store.Condemn(g, file.path, file.sizeBytes, ledger.Metadata)
}

func (w *writer) avroHeader(schema fileSchema, metadata map[string]string) avrofile.Header {
	metadata["format-version"], metadata["iceberg.schema"] = strconv.Itoa(w.options.Version), schema.iceberg
	return avrofile.Header{Schema: schema.avro, Codec: avrofile.Deflate, Metadata: metadata, Sync: w.newUUID()}
}

// avroKind tells apart the files whose records differ in size, or in how much they have in common.
type avroKind struct {
	origin  origin
	content int32
	// oneCommit says that a manifest's files seem to have been added together.
	oneCommit bool
}

type origin uint8

const (
	listing origin = iota
	adding
	filtering
	merging
)

// putAvro stores a file, and returns how many of the draft's records it holds.
func (w *writer) putAvro(path string, draft avrofile.Draft, kind avroKind, work *ledger.Work) (_ stored, records int, err error) {
	written, err := avrofile.Make(w.config.Store, draft, &w.sizes, kind)
	if err != nil {
		return stored{}, 0, fmt.Errorf("encode %s: %w", path, err)
	}
	file := stored{path, written.SizeBytes, written.RawBytes}
	return file, written.Records, w.put(file, written.Data, work)
}

// abandon removes what a failed commit wrote, so that no reader takes it for the next version.
func (w *writer) abandon(err error) error { return errors.Join(err, w.config.Store.Delete(&w.created)) }

func (w *writer) cleanUp() error { return w.config.Store.Delete(&w.unused) }

// publish writes the next metadata file, and then the pointer to it.
func (w *writer) publish(next *state, at time.Duration) error {
	if next.version > 0 {
		w.work.Add(next.refresh())
		item := fmt.Sprintf(`{"timestamp-ms":%d,"metadata-file":%s}`, next.updatedMillis, toJSON(w.uri(metadataPath(next.version))))
		next.previous = append(next.previous, previousFile{item, next.metadataBytes})
		next.itemBytes += int64(len(item))
	}
	next.version++
	if len(next.previous) > max(w.options.PreviousVersions, 1) {
		oldest := next.previous[0]
		if w.options.DeleteAfterCommit {
			w.condemn(&w.unused, stored{path: metadataPath(next.version - len(next.previous)), sizeBytes: oldest.sizeBytes})
		}
		next.previous, next.itemBytes = next.previous[1:], next.itemBytes-int64(len(oldest.json))
	}
	next.updatedMillis = max(next.updatedMillis, timestampMillis(at))
	data, _ := store.Make(w.config.Store, func() ([]byte, error) {
		data := w.metadataJSON(next, next.snapshots, next.previous, next.metadataBytes)
		next.metadataBytes = int64(len(data))
		return data, nil
	}, func() ([]byte, error) {
		commas := 2*max(len(next.snapshots)-1, 0) + max(len(next.previous)-1, 0)
		next.metadataBytes = int64(len(w.metadataJSON(next, nil, nil, 0))+commas) + next.itemBytes
		return nil, nil
	})
	if err := w.put(stored{metadataPath(next.version), next.metadataBytes, next.metadataBytes}, data, w.work); err != nil {
		return err
	}
	if len(next.snapshots) > 0 {
		next.head().metadataBytes += next.metadataBytes
	}
	// The commit stands from here on. Readers look past a hint that lags, and a write of it that
	// fails may have landed all the same.
	w.created = store.Garbage{}
	return w.Overwrite(hintPath, versionHint(next.version), w.task, w.work)
}

// metadataJSON has the members of TableMetadataParser, in its order. It is put together from
// text because encoding/json would scan every snapshot again at every commit.
func (t *Table) metadataJSON(s *state, snapshots []*snapshot, previous []previousFile, lastBytes int64) []byte {
	const snapshotBytes = 2 << 10 // room for one more
	currentID, sequence, refs := int64(-1), int64(0), ""
	if len(s.snapshots) > 0 {
		currentID, sequence = s.head().id, s.head().sequence
		refs = fmt.Sprintf(`"main":{"snapshot-id":%d,"type":"branch"}`, currentID)
	}
	out := make([]byte, 0, lastBytes+snapshotBytes)
	out = fmt.Appendf(out, `{"format-version":%d,"table-uuid":"%s","location":%s,"last-sequence-number":%d,"last-updated-ms":%d,`,
		t.options.Version, t.tableID, toJSON(t.config.Location), sequence, s.updatedMillis)
	out = append(out, t.settingsJSON...)
	switch {
	case t.options.Version < 3:
		out = fmt.Appendf(out, `"current-snapshot-id":%d,`, currentID)
	case currentID < 0:
		out = append(out, `"current-snapshot-id":null,"next-row-id":0,`...)
	default:
		out = fmt.Appendf(out, `"current-snapshot-id":%d,"next-row-id":%d,`, currentID, s.nextRowID)
	}
	out = fmt.Appendf(out, `"refs":{%s},"snapshots":`, refs)
	out = appendArray(out, snapshots, func(s *snapshot) string { return s.json })
	out = append(out, `,"statistics":[],"partition-statistics":[],"snapshot-log":`...)
	out = appendArray(out, snapshots, func(s *snapshot) string { return s.logJSON })
	out = append(out, `,"metadata-log":`...)
	out = appendArray(out, previous, func(f previousFile) string { return f.json })
	return append(out, '}')
}

func (t *Table) settings() string {
	lastPartitionID, properties := firstPartitionID-1, "{}"
	if t.partitionColumn != "" {
		lastPartitionID++
	}
	if len(t.options.Properties) > 0 {
		properties = toJSON(t.options.Properties)
	}
	return fmt.Sprintf(`"last-column-id":%d,"current-schema-id":0,"schemas":[%s],`, len(t.fields), t.schemaJSON) +
		fmt.Sprintf(`"default-spec-id":0,"partition-specs":[{"spec-id":0,"fields":%s}],"last-partition-id":%d,`, t.specFieldsJSON(), lastPartitionID) +
		fmt.Sprintf(`"default-sort-order-id":0,"sort-orders":[{"order-id":0,"fields":[]}],"properties":%s,`, properties)
}

func (t *Table) specFieldsJSON() string {
	if t.partitionColumn == "" {
		return "[]"
	}
	return fmt.Sprintf(`[{"name":%s,"transform":"identity","source-id":%d,"field-id":%d}]`,
		toJSON(t.partitionColumn), t.fields[t.config.Schema.PartitionColumn()].ID, firstPartitionID)
}

func appendArray[T any](out []byte, items []T, text func(T) string) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, text(item)...)
	}
	return append(out, ']')
}

// toJSON encodes strings, and plain maps and structs of them, which cannot fail.
func toJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}
