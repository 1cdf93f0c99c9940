package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/wabench/wabench/internal/storage/rows"
)

// tableMetadata is what the reader takes from a metadata file of any version.
type tableMetadata struct {
	Version       int               `json:"format-version"`
	Location      string            `json:"location"`
	UpdatedMillis int64             `json:"last-updated-ms"`
	Sequence      int64             `json:"last-sequence-number"`
	Properties    map[string]string `json:"properties"`
	// Log lists earlier metadata files. Planning a query does not need it.
	Log json.RawMessage `json:"metadata-log"`

	Schemas  []tableSchema   `json:"schemas"`
	SchemaID int             `json:"current-schema-id"`
	Specs    []partitionSpec `json:"partition-specs"`
	SpecID   int32           `json:"default-spec-id"`
	// Version 1 may have only these.
	OnlySchema *tableSchema     `json:"schema"`
	OnlySpec   []partitionField `json:"partition-spec"`

	CurrentID *snapshotID         `json:"current-snapshot-id"`
	Snapshots []snapshotJSON      `json:"snapshots"`
	Refs      map[string]struct{} `json:"refs"`

	Statistics          []struct{} `json:"statistics"`
	PartitionStatistics []struct{} `json:"partition-statistics"`
	EncryptionKeys      []struct{} `json:"encryption-keys"`
}

type tableSchema struct {
	ID          int     `json:"schema-id"`
	Identifiers []int32 `json:"identifier-field-ids"`
	Fields      []struct {
		ID   int32  `json:"id"`
		Name string `json:"name"`
		Type any    `json:"type"`
	} `json:"fields"`
}

type partitionSpec struct {
	ID     int32            `json:"spec-id"`
	Fields []partitionField `json:"fields"`
}

type partitionField struct {
	Name      string `json:"name"`
	Transform string `json:"transform"`
	SourceID  int32  `json:"source-id"`
}

// snapshotID also takes a number above the signed range, which some writers draw, as the same 64 bits.
type snapshotID int64

func (id *snapshotID) UnmarshalJSON(text []byte) error {
	if unsigned, err := strconv.ParseUint(string(text), 10, 64); err == nil {
		*id = snapshotID(unsigned)
		return nil
	}
	return json.Unmarshal(text, (*int64)(id))
}

type snapshotJSON struct {
	ID       snapshotID  `json:"snapshot-id"`
	ParentID *snapshotID `json:"parent-snapshot-id"`
	Sequence int64       `json:"sequence-number"`
	Millis   int64       `json:"timestamp-ms"`
	List     string      `json:"manifest-list"`
	// Manifests stands in for List in the oldest tables.
	Manifests []string `json:"manifests"`
	KeyID     string   `json:"key-id"`
	// Summary is decoded on demand: planning a query does not need it.
	Summary json.RawMessage `json:"summary"`

	// number is that of the snapshot's [layout.Version].
	number int64
}

// maxMetadataBytes keeps a damaged file from inflating without end.
const maxMetadataBytes = 1 << 30

func parseMetadata(data []byte) (*tableMetadata, error) {
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(unzipped, maxMetadataBytes))
		}
		if err != nil {
			return nil, err
		}
	}
	m := new(tableMetadata)
	if err := json.Unmarshal(data, m); err != nil {
		return nil, err
	}
	if m.Version < 1 || m.Version > 3 {
		return nil, fmt.Errorf("its format-version is %d; only 1 to 3 can be read", m.Version)
	}
	if len(m.Schemas) == 0 && m.OnlySchema != nil {
		m.Schemas, m.SchemaID = []tableSchema{*m.OnlySchema}, m.OnlySchema.ID
	}
	if len(m.Specs) == 0 {
		m.Specs = []partitionSpec{{m.SpecID, m.OnlySpec}}
	}
	return m, nil
}

// columns lists the current schema's top-level columns, and says which stands for the key: the
// first identifier field, or else the first column.
func (m *tableMetadata) columns() (fields []rows.Field, key int, err error) {
	i := slices.IndexFunc(m.Schemas, func(s tableSchema) bool { return s.ID == m.SchemaID })
	if i < 0 || len(m.Schemas[i].Fields) == 0 {
		return nil, 0, errors.New("it lacks its current schema")
	}
	schema := m.Schemas[i]
	for i, f := range schema.Fields {
		name, _ := f.Type.(string) // a nested type is an object
		fields = append(fields, rows.Field{Name: f.Name, Type: labType(name), ID: f.ID})
		if len(schema.Identifiers) > 0 && f.ID == schema.Identifiers[0] {
			key = i
		}
	}
	return fields, key, nil
}

func (m *tableMetadata) spec(id int32) *partitionSpec {
	if i := slices.IndexFunc(m.Specs, func(s partitionSpec) bool { return s.ID == id }); i >= 0 {
		return &m.Specs[i]
	}
	return nil
}

// ancestry lists the current snapshot and its unexpired ancestors, oldest first, and numbers them.
func (m *tableMetadata) ancestry() ([]*snapshotJSON, error) {
	currentID := valueOr(m.CurrentID, -1)
	if currentID == -1 {
		return nil, nil
	}
	byID := make(map[snapshotID]*snapshotJSON, len(m.Snapshots))
	for i := range m.Snapshots {
		byID[m.Snapshots[i].ID] = &m.Snapshots[i]
	}
	if byID[currentID] == nil {
		return nil, fmt.Errorf("it lacks its current snapshot, %d", currentID)
	}
	var line []*snapshotJSON
	for s := byID[currentID]; s != nil; s = byID[valueOr(s.ParentID, -1)] {
		if line = append(line, s); len(line) > len(byID) {
			return nil, fmt.Errorf("snapshot %d is its own ancestor", s.ID)
		}
	}
	slices.Reverse(line)
	var number int64
	for _, s := range line {
		// Version 1 has no sequence numbers.
		number = max(s.Sequence, number+1)
		s.number = number
	}
	return line, nil
}

// summary returns a snapshot's summary, which version 1 may lack.
func (s *snapshotJSON) summary() (summary map[string]string, err error) {
	if len(s.Summary) > 0 {
		err = json.Unmarshal(s.Summary, &summary)
	}
	return summary, err
}

// isFirst reports whether a snapshot is the table's first. Some writers erase the id of an
// expired parent, so having none is not enough.
func (s *snapshotJSON) isFirst() bool {
	if valueOr(s.ParentID, -1) != -1 || s.Sequence > 1 {
		return false
	}
	summary, _ := s.summary() // Versions reports a damaged one
	keys := summaryKeys[dataFiles]
	return s.Sequence == 1 || summary[keys.removed] == "" && cmp.Or(summary[keys.total], "0") == cmp.Or(summary[keys.added], "0")
}
