package iceberg

// The status of a manifest entry.
const (
	existing = iota
	added
	deleted
)

// What a file holds. A manifest holds either dataContent or, as positionContent, all deletes.
const (
	dataContent = iota
	positionContent
	equalityContent
)

// entryRecord is a row of a manifest. A null number is inherited from the manifest list.
type entryRecord struct {
	Status       int32      `avro:"status"`
	SnapshotID   *int64     `avro:"snapshot_id"`
	Sequence     *int64     `avro:"sequence_number"`
	FileSequence *int64     `avro:"file_sequence_number"`
	File         fileRecord `avro:"data_file"`
}

type fileRecord struct {
	Content     int32          `avro:"content"`
	Path        string         `avro:"file_path"`
	Format      string         `avro:"file_format"`
	Partition   map[string]any `avro:"partition"`
	Rows        int64          `avro:"record_count"`
	SizeBytes   int64          `avro:"file_size_in_bytes"`
	ColumnBytes *[]columnCount `avro:"column_sizes"`
	Values      *[]columnCount `avro:"value_counts"`
	Nulls       *[]columnCount `avro:"null_value_counts"`
	NaNs        *[]columnCount `avro:"nan_value_counts"`
	Lower       *[]columnBound `avro:"lower_bounds"`
	Upper       *[]columnBound `avro:"upper_bounds"`
	KeyMetadata *[]byte        `avro:"key_metadata"`
	Splits      *[]int64       `avro:"split_offsets"`
	EqualityIDs *[]int32       `avro:"equality_ids"`
	SortOrder   *int32         `avro:"sort_order_id"`
	FirstRowID  *int64         `avro:"first_row_id"`
	Target      *string        `avro:"referenced_data_file"`
	Offset      *int64         `avro:"content_offset"`
	VectorBytes *int64         `avro:"content_size_in_bytes"`
}

type columnCount struct {
	ID    int32 `avro:"key"`
	Value int64 `avro:"value"`
}

type columnBound struct {
	ID    int32  `avro:"key"`
	Value []byte `avro:"value"`
}

// listRecord is a row of a manifest list. Version 1 may leave the counts out.
type listRecord struct {
	Path          string              `avro:"manifest_path"`
	SizeBytes     int64               `avro:"manifest_length"`
	SpecID        int32               `avro:"partition_spec_id"`
	Content       int32               `avro:"content"`
	Sequence      int64               `avro:"sequence_number"`
	MinSequence   int64               `avro:"min_sequence_number"`
	SnapshotID    int64               `avro:"added_snapshot_id"`
	AddedFiles    *int32              `avro:"added_files_count"`
	ExistingFiles *int32              `avro:"existing_files_count"`
	DeletedFiles  *int32              `avro:"deleted_files_count"`
	AddedRows     int64               `avro:"added_rows_count"`
	ExistingRows  int64               `avro:"existing_rows_count"`
	DeletedRows   int64               `avro:"deleted_rows_count"`
	Partitions    *[]partitionSummary `avro:"partitions"`
	KeyMetadata   *[]byte             `avro:"key_metadata"`
	FirstRowID    *int64              `avro:"first_row_id"`
}

type partitionSummary struct {
	HasNull bool    `avro:"contains_null"`
	HasNaN  *bool   `avro:"contains_nan"`
	Lower   *[]byte `avro:"lower_bound"`
	Upper   *[]byte `avro:"upper_bound"`
}

// liveFiles counts a manifest's added and existing entries, or is negative if the list does not.
func (m *listRecord) liveFiles() int {
	if m.AddedFiles == nil || m.ExistingFiles == nil {
		return -1
	}
	return int(*m.AddedFiles) + int(*m.ExistingFiles)
}

// valueOr returns the value of an optional field, or a fallback for null.
func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
