package delta

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

const (
	logFolder      = "_delta_log"
	changeFolder   = "_change_data"
	lastCheckpoint = logFolder + "/_last_checkpoint"
)

// The endings of a version's files.
const (
	commitEnding     = ".json"
	checksumEnding   = ".crc"
	checkpointEnding = ".checkpoint.parquet"
)

func logPath(version int64, ending string) string {
	return fmt.Sprintf("%s/%020d%s", logFolder, version, ending)
}

// fileAction is an add, a remove or a cdc action, each of which has only some of these fields.
type fileAction struct {
	Path                 string            `json:"path"`
	DeletionTimestamp    int64             `json:"deletionTimestamp,omitempty"`
	ExtendedFileMetadata bool              `json:"extendedFileMetadata,omitempty"`
	PartitionValues      map[string]string `json:"partitionValues"`
	Size                 int64             `json:"size"`
	ModificationTime     int64             `json:"modificationTime,omitempty"`
	DataChange           bool              `json:"dataChange"`
	Stats                string            `json:"stats,omitempty"`
	DeletionVector       *vectorDescriptor `json:"deletionVector,omitempty"`
}

type protocol struct {
	MinReaderVersion int32    `json:"minReaderVersion"`
	MinWriterVersion int32    `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitempty"`
	WriterFeatures   []string `json:"writerFeatures,omitempty"`
}

type metaData struct {
	ID     string `json:"id"`
	Format struct {
		Provider string   `json:"provider"`
		Options  struct{} `json:"options"`
	} `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      int64             `json:"createdTime"`
}

// object is a JSON object, which is written with its keys sorted.
type object = map[string]any

// marshal writes JSON as Jackson and serde do, without escapes for HTML.
func marshal(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // this package's own strings, integers and structs cannot fail
	return text.Bytes()[:text.Len()-1]
}

// appendAction adds a line to a log file.
func appendAction(log []byte, name string, action any) []byte {
	return fmt.Appendf(log, "{%q:%s}\n", name, marshal(action))
}

// escapePath turns a relative path into a URI, in which a colon would end a scheme.
func escapePath(path string) string {
	return strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), ":", "%3A")
}

// unescapePath keeps a path that is not a valid URI as it is: some writers do not escape.
func unescapePath(uri string) string {
	if path, err := url.PathUnescape(uri); err == nil {
		return path
	}
	return uri
}
