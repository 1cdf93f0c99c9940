package iceberg

import (
	"fmt"
	"strings"

	"github.com/twmb/avro"
)

// fieldType is a type as JSON in two notations. Java's writer puts a file's schema into its header
// in both, with a line of doc on most fields, and that is most of a small manifest.
type fieldType struct{ avro, iceberg string }

var (
	intType     = fieldType{`"int"`, `"int"`}
	longType    = fieldType{`"long"`, `"long"`}
	booleanType = fieldType{`"boolean"`, `"boolean"`}
	stringType  = fieldType{`"string"`, `"string"`}
	bytesType   = fieldType{`"bytes"`, `"binary"`}
)

const required, optional = true, false

type field struct {
	id       int
	name     string
	required bool
	of       fieldType
	doc      string
}

func mapOf(keyID, valueID int, value fieldType) fieldType {
	pair := structOf(fmt.Sprintf("k%d_v%d", keyID, valueID),
		field{keyID, "key", required, intType, ""}, field{valueID, "value", required, value, ""})
	return fieldType{
		fmt.Sprintf(`{"type":"array","items":%s,"logicalType":"map"}`, pair.avro),
		fmt.Sprintf(`{"type":"map","key-id":%d,"key":"int","value-id":%d,"value":%s,"value-required":true}`, keyID, valueID, value.iceberg),
	}
}

func listOf(id int, element fieldType) fieldType {
	return fieldType{
		fmt.Sprintf(`{"type":"array","items":%s,"element-id":%d}`, element.avro, id),
		fmt.Sprintf(`{"type":"list","element-id":%d,"element":%s,"element-required":true}`, id, element.iceberg),
	}
}

func structOf(name string, fields ...field) fieldType {
	var inAvro, inIceberg []string
	for _, f := range fields {
		of, doc, fallback := f.of.avro, "", ""
		if !f.required {
			of, fallback = `["null",`+of+`]`, `,"default":null`
		}
		if f.doc != "" {
			doc = `,"doc":` + toJSON(f.doc)
		}
		inAvro = append(inAvro, fmt.Sprintf(`{"name":%s,"type":%s%s%s,"field-id":%d}`, toJSON(avroName(f.name)), of, doc, fallback, f.id))
		inIceberg = append(inIceberg, fmt.Sprintf(`{"id":%d,"name":%s,"required":%t,"type":%s%s}`, f.id, toJSON(f.name), f.required, f.of.iceberg, doc))
	}
	return fieldType{
		fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(inAvro, ",")),
		fmt.Sprintf(`{"type":"struct","fields":[%s]}`, strings.Join(inIceberg, ",")),
	}
}

// avroName escapes what Avro does not allow in a name (AvroSchemaUtil.makeCompatibleName).
func avroName(name string) string {
	var out strings.Builder
	for i, r := range name {
		digit := '0' <= r && r <= '9'
		switch {
		case digit && i == 0:
			out.WriteString("_" + string(r))
		case digit || r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z':
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "_x%X", r)
		}
	}
	return out.String()
}

// fileSchema is the schema of a manifest or a list, ready for writing.
type fileSchema struct {
	avro    *avro.Schema
	iceberg string
}

func (t fieldType) compile() fileSchema { return fileSchema{avro.MustParse(t.avro), t.iceberg} }

// firstPartitionID is the field id of a table's first partition field.
const firstPartitionID = 1000

// entrySchema is that of a manifest. partitionColumn is empty in an unpartitioned table.
func entrySchema(version int, partitionColumn string) fileSchema {
	var partition []field
	if partitionColumn != "" {
		partition = []field{{firstPartitionID, partitionColumn, optional, intType, ""}}
	}
	file := []field{
		{134, "content", required, intType, "Zero for rows, one for deleted positions and two for deleted keys"},
		{100, "file_path", required, stringType, "Where the file is, as a URI"},
		{101, "file_format", required, stringType, "How it is encoded, like PARQUET or PUFFIN"},
		{102, "partition", required, structOf("r102", partition...), "One value for each field of the manifest's partitioning"},
		{103, "record_count", required, longType, "How many rows or deletes it has"},
		{104, "file_size_in_bytes", required, longType, "Length of the whole file"},
		{108, "column_sizes", optional, mapOf(117, 118, longType), "Stored bytes of each column, by field id"},
		{109, "value_counts", optional, mapOf(119, 120, longType), "Values in each column, nulls and NaNs too, by field id"},
		{110, "null_value_counts", optional, mapOf(121, 122, longType), "Nulls in each column, by field id"},
		{137, "nan_value_counts", optional, mapOf(138, 139, longType), "NaNs in each floating-point column, by its field id"},
		{125, "lower_bounds", optional, mapOf(126, 127, bytesType), "No value is less, by field id"},
		{128, "upper_bounds", optional, mapOf(129, 130, bytesType), "No value is greater, by field id"},
		{131, "key_metadata", optional, bytesType, "What is needed to decrypt it"},
		{132, "split_offsets", optional, listOf(133, longType), "Where splits start"},
		{135, "equality_ids", optional, listOf(136, intType), "Fields that deletes match on"},
		{140, "sort_order_id", optional, intType, "Its row order"},
	}
	target := field{143, "referenced_data_file", optional, stringType, "The URI of the data file, if there is only one, from which this file deletes its rows"}
	if version == 2 {
		file = append(file, target)
	} else {
		file = append(file,
			field{142, "first_row_id", optional, longType, "Rows without an id of their own count up from this number"},
			target,
			field{144, "content_offset", optional, longType, "How many bytes of the file precede the vector"},
			field{145, "content_size_in_bytes", optional, longType, "How many bytes of the file the deletion vector takes"})
	}
	return structOf("manifest_entry",
		field{0, "status", required, intType, ""},
		field{1, "snapshot_id", optional, longType, ""},
		field{3, "sequence_number", optional, longType, ""},
		field{4, "file_sequence_number", optional, longType, ""},
		field{2, "data_file", required, structOf("r2", file...), ""}).compile()
}

// listSchema is that of a manifest list.
func listSchema(version int) fileSchema {
	summary := structOf("r508",
		field{509, "contains_null", required, booleanType, "Whether some entry has null for this field"},
		field{518, "contains_nan", optional, booleanType, "Whether some entry has NaN for this field"},
		field{510, "lower_bound", optional, bytesType, "The least value that an entry has"},
		field{511, "upper_bound", optional, bytesType, "The greatest value that an entry has"})
	fields := []field{
		{500, "manifest_path", required, stringType, "Where the manifest is: a URI"},
		{501, "manifest_length", required, longType, "Length of the whole file"},
		{502, "partition_spec_id", required, intType, "How it is partitioned"},
		{517, "content", required, intType, "Zero if it lists data files, one if deletes"},
		{515, "sequence_number", required, longType, "Sequence number of the commit that wrote it"},
		{516, "min_sequence_number", required, longType, "That of the oldest file that is live"},
		{503, "added_snapshot_id", required, longType, "The snapshot whose commit wrote it"},
		{504, "added_files_count", required, intType, "Files that are new"},
		{505, "existing_files_count", required, intType, "Files carried over"},
		{506, "deleted_files_count", required, intType, "Files just removed"},
		{512, "added_rows_count", required, longType, "Rows that are new"},
		{513, "existing_rows_count", required, longType, "Rows carried over"},
		{514, "deleted_rows_count", required, longType, "Rows just removed"},
		{507, "partitions", optional, listOf(508, summary), "Ranges of partition fields"},
		{519, "key_metadata", optional, bytesType, "What is needed to decrypt it"},
	}
	if version > 2 {
		fields = append(fields, field{520, "first_row_id", optional, longType, "Files without a first row id count up from this number"})
	}
	return structOf("manifest_file", fields...).compile()
}
