package paimon

import (
	"fmt"
	"strings"

	"github.com/twmb/avro"
)

// recordVersion is the version in ManifestEntrySerializer and ManifestFileMetaSerializer.
const recordVersion = 2

// The values of FileKind and FileSource.
const (
	kindAdd, kindDelete         = 0, 1
	sourceAppend, sourceCompact = 0, 1
)

// entryRecord is a row of a manifest: ManifestEntry.
type entryRecord struct {
	Version      int32      `avro:"_VERSION"`
	Kind         int32      `avro:"_KIND"`
	Partition    []byte     `avro:"_PARTITION"`
	Bucket       int32      `avro:"_BUCKET"`
	TotalBuckets int32      `avro:"_TOTAL_BUCKETS"`
	File         fileRecord `avro:"_FILE"`
}

// fileRecord is DataFileMeta.
type fileRecord struct {
	fileFacts
	KeyStats      statsRecord `avro:"_KEY_STATS"`
	CreatedMillis int64       `avro:"_CREATION_TIME"`
	EmbeddedIndex *[]byte     `avro:"_EMBEDDED_FILE_INDEX"`
	Source        int32       `avro:"_FILE_SOURCE"`
	FirstRowID    *int64      `avro:"_FIRST_ROW_ID"`
}

// fileFacts is the part of DataFileMeta that a reader decodes.
type fileFacts struct {
	Name         string      `avro:"_FILE_NAME"`
	SizeBytes    int64       `avro:"_FILE_SIZE"`
	Rows         int64       `avro:"_ROW_COUNT"`
	MinKey       []byte      `avro:"_MIN_KEY"`
	MaxKey       []byte      `avro:"_MAX_KEY"`
	ValueStats   statsRecord `avro:"_VALUE_STATS"`
	MinSeq       int64       `avro:"_MIN_SEQUENCE_NUMBER"`
	MaxSeq       int64       `avro:"_MAX_SEQUENCE_NUMBER"`
	SchemaID     int64       `avro:"_SCHEMA_ID"`
	Level        int32       `avro:"_LEVEL"`
	ExtraFiles   []string    `avro:"_EXTRA_FILES"`
	Tombstones   *int64      `avro:"_DELETE_ROW_COUNT"`
	StatsColumns *[]string   `avro:"_VALUE_STATS_COLS"`
	ExternalPath *string     `avro:"_EXTERNAL_PATH"`
	WriteColumns *[]string   `avro:"_WRITE_COLS"`
}

// statsRecord is SimpleStats. A null count that is not known reads as zero.
type statsRecord struct {
	Min   []byte  `avro:"_MIN_VALUES"`
	Max   []byte  `avro:"_MAX_VALUES"`
	Nulls []int64 `avro:"_NULL_COUNTS"`
}

// listRecord is a row of a manifest list: ManifestFileMeta.
type listRecord struct {
	Version    int32       `avro:"_VERSION"`
	Name       string      `avro:"_FILE_NAME"`
	SizeBytes  int64       `avro:"_FILE_SIZE"`
	Added      int64       `avro:"_NUM_ADDED_FILES"`
	Deleted    int64       `avro:"_NUM_DELETED_FILES"`
	Partitions statsRecord `avro:"_PARTITION_STATS"`
	SchemaID   int64       `avro:"_SCHEMA_ID"`
	MinBucket  int32       `avro:"_MIN_BUCKET"`
	MaxBucket  int32       `avro:"_MAX_BUCKET"`
	MinLevel   int32       `avro:"_MIN_LEVEL"`
	MaxLevel   int32       `avro:"_MAX_LEVEL"`
	MinRowID   *int64      `avro:"_MIN_ROW_ID"`
	MaxRowID   *int64      `avro:"_MAX_ROW_ID"`
}

// The schemas are spelled as AvroSchemaConverter spells them, since every file carries the text
// and it is most of a small one.
var (
	entrySchema = topRecord(
		required("_KIND", avroInt), required("_PARTITION", avroBytes), required("_BUCKET", avroInt),
		required("_TOTAL_BUCKETS", avroInt), required("_FILE", record("record__FILE",
			required("_FILE_NAME", avroString), required("_FILE_SIZE", avroLong), required("_ROW_COUNT", avroLong),
			required("_MIN_KEY", avroBytes), required("_MAX_KEY", avroBytes),
			statsField("record__FILE", "_KEY_STATS"), statsField("record__FILE", "_VALUE_STATS"),
			required("_MIN_SEQUENCE_NUMBER", avroLong), required("_MAX_SEQUENCE_NUMBER", avroLong),
			required("_SCHEMA_ID", avroLong), required("_LEVEL", avroInt), required("_EXTRA_FILES", arrayOf(avroString)),
			optional("_CREATION_TIME", `{"type":"long","logicalType":"timestamp-millis"}`),
			optional("_DELETE_ROW_COUNT", avroLong), optional("_EMBEDDED_FILE_INDEX", avroBytes),
			optional("_FILE_SOURCE", avroInt), optional("_VALUE_STATS_COLS", arrayOf(avroString)),
			optional("_EXTERNAL_PATH", avroString), optional("_FIRST_ROW_ID", avroLong),
			optional("_WRITE_COLS", arrayOf(avroString)))))
	listSchema = topRecord(
		required("_FILE_NAME", avroString), required("_FILE_SIZE", avroLong),
		required("_NUM_ADDED_FILES", avroLong), required("_NUM_DELETED_FILES", avroLong),
		statsField("record", "_PARTITION_STATS"), required("_SCHEMA_ID", avroLong),
		optional("_MIN_BUCKET", avroInt), optional("_MAX_BUCKET", avroInt),
		optional("_MIN_LEVEL", avroInt), optional("_MAX_LEVEL", avroInt),
		optional("_MIN_ROW_ID", avroLong), optional("_MAX_ROW_ID", avroLong))
)

const avroInt, avroLong, avroBytes, avroString = `"int"`, `"long"`, `"bytes"`, `"string"`

func required(name, of string) string { return fmt.Sprintf(`{"name":%q,"type":%s}`, name, of) }

func optional(name, of string) string {
	return fmt.Sprintf(`{"name":%q,"type":["null",%s],"default":null}`, name, of)
}

func arrayOf(items string) string { return `{"type":"array","items":` + items + `}` }

func record(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func statsField(parent, name string) string {
	return required(name, record(parent+"_"+name, required("_MIN_VALUES", avroBytes), required("_MAX_VALUES", avroBytes),
		optional("_NULL_COUNTS", arrayOf(`["null","long"]`))))
}

func topRecord(fields ...string) *avro.Schema {
	return avro.MustParse(fmt.Sprintf(`{"type":"record","name":"record","namespace":"org.apache.paimon.avro.generated","fields":[%s,%s]}`,
		required("_VERSION", avroInt), strings.Join(fields, ",")))
}
