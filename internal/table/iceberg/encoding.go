package iceberg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Field ids that the specification reserves.
const (
	filePathID    = 2147483546
	positionID    = 2147483545
	rowPositionID = 2147483645
	rowIDID       = 2147483540
	updatedSeqID  = 2147483539
)

// numbered returns a table's columns with their field ids.
func numbered(schema rows.Schema) []rows.Field {
	fields := slices.Clone(schema.Fields)
	for i := range fields {
		fields[i].ID = int32(i + 1)
	}
	return fields
}

// identifierFields are those that an equality delete holds.
func identifierFields(schema rows.Schema) (identifiers []rows.Field) {
	fields := numbered(schema)
	for _, column := range schema.PrimaryKey() {
		identifiers = append(identifiers, fields[column])
	}
	return identifiers
}

func idsOf(fields []rows.Field) (ids []int32) {
	for _, f := range fields {
		ids = append(ids, f.ID)
	}
	return ids
}

// Encoding describes Iceberg's files for a table of a format version.
func Encoding(schema rows.Schema, version int, parquet parquetfile.Options) plane.Encoding {
	parquet.Root = "table"
	fields, sources := numbered(schema), schema.All()
	if version >= 3 {
		fields = append(fields,
			rows.Field{Name: "_row_id", Type: rows.BigInt, Nullable: true, ID: rowIDID},
			rows.Field{Name: "_last_updated_sequence_number", Type: rows.BigInt, Nullable: true, ID: updatedSeqID})
		sources = append(sources, plane.RowID, plane.UpdatedSeq)
	}
	file := func(fields []rows.Field, metadata ...[2]string) plane.FileFormat {
		options := parquet
		options.Metadata = append(metadata, [2]string{"iceberg.schema", schemaJSON(fields)})
		return plane.FileFormat{Fields: fields, Options: options}
	}
	positions := file(positionFields, [2]string{"delete-type", "position"})
	identifiers := identifierFields(schema)
	ids := strings.ReplaceAll(strings.Trim(fmt.Sprint(idsOf(identifiers)), "[]"), " ", ", ")
	equality := file(identifiers, [2]string{"delete-type", "equality"}, [2]string{"delete-field-ids", ids})
	return plane.Encoding{
		Data:      file(fields),
		Sources:   sources,
		Positions: &positions,
		Equality:  &equality,
		Vectors:   &plane.VectorFormat{Pack: puffin, Runs: true},
		Path:      filePath,
	}
}

var suffixes = map[formats.Kind]string{
	formats.Data:            ".parquet",
	formats.PositionDeletes: "-deletes.parquet",
	formats.EqualityDeletes: "-deletes.parquet",
	formats.Vector:          "-deletes.puffin",
}

// filePath follows OutputFileFactory. Position deletes repeat it, so its length counts.
func filePath(n plane.Name) string {
	count := strconv.Itoa(n.Count + 1)
	return "data/" + n.InPartition("00000-0-"+n.UUID+"-0-"+"00000"[min(len(count), 5):]+count+suffixes[n.Kind])
}

var typeNames = map[rows.Type]string{
	rows.BigInt:    "long",
	rows.Int:       "int",
	rows.Double:    "double",
	rows.Decimal:   fmt.Sprintf("decimal(%d, %d)", rows.DecimalPrecision, rows.DecimalScale),
	rows.Boolean:   "boolean",
	rows.String:    "string",
	rows.Date:      "date",
	rows.Timestamp: "timestamptz",
}

func schemaJSON(fields []rows.Field, identifiers ...int32) string {
	type field struct {
		ID       int32  `json:"id"`
		Name     string `json:"name"`
		Required bool   `json:"required"`
		Type     string `json:"type"`
	}
	schema := struct {
		Type        string  `json:"type"`
		ID          int     `json:"schema-id"`
		Identifiers []int32 `json:"identifier-field-ids,omitempty"`
		Fields      []field `json:"fields"`
	}{Type: "struct", Identifiers: identifiers}
	for _, f := range fields {
		schema.Fields = append(schema.Fields, field{f.ID, f.Name, !f.Nullable, typeNames[f.Type]})
	}
	return toJSON(schema)
}
