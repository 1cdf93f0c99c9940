package avrofile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

type record struct {
	N    int64  `avro:"n"`
	Text string `avro:"text"`
}

var schema = avro.MustParse(`{"type":"record","name":"r","fields":[{"name":"n","type":"long","field-id":7},{"name":"text","type":"string"}]}`)

func sample(n int) (records []record) {
	for i := range n {
		records = append(records, record{int64(i), fmt.Sprint("record number ", i)})
	}
	return records
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, h Header, records []record) ([]byte, int64) {
	t.Helper()
	w := NewWriter(h)
	for i := range records {
		if err := w.Append(&records[i]); err != nil {
			t.Fatal(err)
		}
	}
	data, rawBytes, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return data, rawBytes
}

func readAll(data []byte) (records []record, err error) {
	f, err := Read(data)
	if err == nil {
		err = Each(f, func(r *record) error { records = append(records, *r); return nil })
	}
	return records, err
}

func TestWrittenFilesAreRepeatableAndReadable(t *testing.T) {
	want := sample(8000) // several blocks
	for _, codec := range []Codec{Null, Deflate, Zstd} {
		h := Header{Schema: schema, Codec: codec, Metadata: map[string]string{"a": "1", "b": "2", "c": "3"}, Sync: [16]byte{9}}
		data, rawBytes := write(t, h, want)
		if again, _ := write(t, h, want); !bytes.Equal(data, again) {
			t.Errorf("%s: two writes differ", codec)
		}
		f := must(Read(data))
		if f.RawBytes != rawBytes || f.Len() != len(want) || !maps.Equal(f.Metadata, h.Metadata) || f.Schema.String() != schema.String() {
			t.Errorf("%s: read %+v with %d raw bytes, wrote %d", codec, f.Header, f.RawBytes, rawBytes)
		}
		if !slices.Equal(must(readAll(data)), want) {
			t.Errorf("%s: the records changed", codec)
		}
		var got []record
		for r := must(ocf.NewReader(bytes.NewReader(data))); ; {
			var next record
			if err := r.Decode(&next); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			got = append(got, next)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: another reader gives other records", codec)
		}
	}
}

func TestReadsAnotherWritersFiles(t *testing.T) {
	want := sample(50)
	for _, codec := range []ocf.Codec{ocf.SnappyCodec(), ocf.DeflateCodec(9), ocf.MustZstdCodec(nil, nil)} {
		var file bytes.Buffer
		w := must(ocf.NewWriter(&file, schema, ocf.WithCodec(codec), ocf.WithBlockCount(7)))
		for _, r := range want {
			if err := w.Encode(r); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(must(readAll(file.Bytes())), want) {
			t.Errorf("%s: the records changed", codec.Name())
		}
	}
}

func TestCutFilesAreErrors(t *testing.T) {
	h := Header{Schema: schema, Codec: Zstd}
	data, _ := write(t, h, sample(20))
	for n := range data {
		// A header alone is a valid file.
		if _, err := readAll(data[:n]); err == nil && int64(n) != NewWriter(h).SizeBytes() {
			t.Errorf("no error for the first %d of %d bytes", n, len(data))
		}
	}
}
