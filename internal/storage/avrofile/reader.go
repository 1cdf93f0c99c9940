package avrofile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/avro"
)

// File is a container with its blocks decompressed. Blocks without a codec share the memory that
// was given to [Read].
type File struct {
	Header
	// RawBytes is the size of the header and the uncompressed records.
	RawBytes int64
	blocks   []block
}

type block struct {
	records int64
	data    []byte
}

// Read opens a whole file. Its errors do not name the file.
func Read(data []byte) (*File, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok {
		return nil, errors.New("not an Avro file")
	}
	in, f := &input{rest: rest}, new(File)
	if err := f.readHeader(in); err != nil {
		return nil, err
	}
	f.RawBytes = int64(len(data) - len(in.rest))
	for len(in.rest) > 0 {
		records, compressed := in.long(), in.sized()
		if marker := in.take(int64(len(f.Sync))); in.short || !bytes.Equal(marker, f.Sync[:]) {
			return nil, errors.New("an Avro block is cut short or damaged")
		}
		raw, err := f.Codec.decompress(compressed)
		if err != nil {
			return nil, fmt.Errorf("decompress an Avro block: %w", err)
		}
		// No manifest has empty records, so this bounds the work that a wrong count can cause.
		if records < 0 || records > int64(len(raw)) {
			return nil, fmt.Errorf("an Avro block of %d bytes claims %d records", len(raw), records)
		}
		f.blocks = append(f.blocks, block{records, raw})
		f.RawBytes += int64(len(raw))
	}
	return f, nil
}

func (f *File) readHeader(in *input) (err error) {
	var schema []byte
	f.Metadata = map[string]string{}
	for pairs := in.long(); pairs != 0; pairs = in.long() {
		if pairs < 0 { // the size in bytes follows
			pairs = -pairs
			in.long()
		}
		for ; pairs > 0 && !in.short; pairs-- {
			switch key, value := string(in.sized()), in.sized(); key {
			case schemaKey:
				schema = value
			case codecKey:
				f.Codec = Codec(value)
			default:
				f.Metadata[key] = string(value)
			}
		}
	}
	if copy(f.Sync[:], in.take(int64(len(f.Sync)))); in.short {
		return errors.New("the Avro header is cut short or damaged")
	}
	f.Codec = cmp.Or(f.Codec, Null)
	if f.Schema, err = parse(schema); err != nil {
		return fmt.Errorf("parse the Avro schema: %w", err)
	}
	return nil
}

// Len is the number of records.
func (f *File) Len() (records int) {
	for _, b := range f.blocks {
		records += int(b.records)
	}
	return records
}

// Each decodes every record into a zeroed T and visits it. Fields that T lacks are skipped, and
// those that the file lacks stay zero. The pointer is reused, but a copy of the record may be
// kept. Strings and bytes share their block's memory, and must not be changed.
func Each[T any](f *File, visit func(*T) error) error {
	options := []avro.Opt{avro.SkipUnknown(), avro.AliasInput()}
	var record, zero T
	for _, b := range f.blocks {
		rest := b.data
		for range b.records {
			var err error
			record = zero
			if rest, err = f.Schema.Decode(rest, &record, options...); err != nil {
				return fmt.Errorf("decode an Avro record: %w", err)
			}
			if err := visit(&record); err != nil {
				return err
			}
		}
		if len(rest) > 0 {
			return fmt.Errorf("an Avro block has %d bytes after its last record", len(rest))
		}
	}
	return nil
}

// input reads the container's framing. Once it has run short, it gives only zeros.
type input struct {
	rest  []byte
	short bool
}

func (in *input) long() int64 {
	value, n := binary.Varint(in.rest)
	if n <= 0 {
		*in = input{short: true}
		return 0
	}
	in.rest = in.rest[n:]
	return value
}

func (in *input) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(in.rest)) {
		*in = input{short: true}
		return nil
	}
	taken, in.rest = in.rest[:n:n], in.rest[n:]
	return taken
}

func (in *input) sized() []byte { return in.take(in.long()) }

// maxSchemas bounds the cache. One table has a handful.
const maxSchemas = 256

var schemas = struct {
	sync.Mutex
	byText map[string]*avro.Schema
}{byText: map[string]*avro.Schema{}}

func parse(text []byte) (*avro.Schema, error) {
	schemas.Lock()
	defer schemas.Unlock()
	if s := schemas.byText[string(text)]; s != nil {
		return s, nil
	}
	// Some writers put column names that Avro forbids into their schemas.
	s, err := avro.Parse(string(text), avro.WithLaxNames(nil))
	if err != nil {
		return nil, err
	}
	if len(schemas.byText) == maxSchemas {
		clear(schemas.byText)
	}
	schemas.byText[string(text)] = s
	return s, nil
}
