// Package avrofile writes and reads the Avro container files that hold manifests. The same
// records and header always give the same bytes.
//
// Records are left to github.com/twmb/avro. The container is framed here because that library's
// own writer orders the header by map iteration, and its reader parses the schema again for each
// file, which takes longer than decoding a small manifest.
package avrofile

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/twmb/avro"
)

const (
	magic     = "Obj\x01"
	schemaKey = "avro.schema"
	codecKey  = "avro.codec"
	// blockBytes is DataFileConstants.DEFAULT_SYNC_INTERVAL in Avro for Java.
	blockBytes = 64000
)

// Header is what a file starts with.
type Header struct {
	// Schema is stored as the text that it was parsed from.
	Schema *avro.Schema
	// EncodeAs, unless nil, is a schema with the same binary form that the records are given in.
	EncodeAs *avro.Schema
	Codec    Codec
	// Metadata holds the writer's own keys.
	Metadata map[string]string
	Sync     [16]byte
}

// Writer builds one file in memory. After an error it must not be used.
type Writer struct {
	header      Header
	file, block []byte
	records     int64 // in block
	rawBytes    int64
}

// NewWriter starts a file.
func NewWriter(h Header) *Writer {
	metadata := map[string]string{schemaKey: h.Schema.String(), codecKey: string(h.Codec)}
	maps.Copy(metadata, h.Metadata)
	file := binary.AppendVarint([]byte(magic), int64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		file = appendSized(appendSized(file, key), metadata[key])
	}
	file = append(append(file, 0), h.Sync[:]...)
	return &Writer{header: h, file: file, rawBytes: int64(len(file))}
}

func appendSized[T string | []byte](dst []byte, value T) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

// Append adds a record. A pointer to a struct is the fastest to encode.
func (w *Writer) Append(record any) (err error) {
	if w.block, err = cmp.Or(w.header.EncodeAs, w.header.Schema).AppendEncode(w.block, record); err != nil {
		return err
	}
	if w.records++; len(w.block) < blockBytes {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if w.records == 0 {
		return nil
	}
	compressed, err := w.header.Codec.compress(w.block)
	if err != nil {
		return err
	}
	w.file = appendSized(binary.AppendVarint(w.file, w.records), compressed)
	w.file = append(w.file, w.header.Sync[:]...)
	w.rawBytes += int64(len(w.block))
	w.block, w.records = w.block[:0], 0
	return nil
}

// SizeBytes is the size of the header and the finished blocks, which is what a rolling writer
// in Java sees of its file.
func (w *Writer) SizeBytes() int64 { return int64(len(w.file)) }

// Finish returns the file, and the size of its header and uncompressed records, which equals
// [File.RawBytes].
func (w *Writer) Finish() (file []byte, rawBytes int64, err error) {
	err = w.flush()
	return w.file, w.rawBytes, err
}
