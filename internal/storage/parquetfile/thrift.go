package parquetfile

import (
	"bytes"
	"io"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The structs below stand in for those of package format where these cannot say what parquet-java
// says: they always write page statistics, and never a CRC or a field id of zero.

type pageHeader struct {
	Type        format.PageType                          `thrift:"1,required"`
	RawBytes    int32                                    `thrift:"2,required"`
	StoredBytes int32                                    `thrift:"3,required"`
	CRC         thrift.Null[int32]                       `thrift:"4,optional,writezero"`
	Data        thrift.Null[dataPageHeader]              `thrift:"5,optional"`
	Dictionary  thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
}

type dataPageHeader struct {
	Rows        int32           `thrift:"1,required"`
	Values      format.Encoding `thrift:"2,required"`
	Definitions format.Encoding `thrift:"3,required"`
	Repetitions format.Encoding `thrift:"4,required"`
}

type schemaElement struct {
	Type       thrift.Null[format.Type]                `thrift:"1,optional"`
	Repetition thrift.Null[format.FieldRepetitionType] `thrift:"3,optional"`
	Name       string                                  `thrift:"4,required"`
	Children   thrift.Null[int32]                      `thrift:"5,optional"`
	Converted  thrift.Null[deprecated.ConvertedType]   `thrift:"6,optional"`
	Scale      thrift.Null[int32]                      `thrift:"7,optional"`
	Precision  thrift.Null[int32]                      `thrift:"8,optional"`
	ID         thrift.Null[int32]                      `thrift:"9,optional"`
	Logical    format.LogicalType                      `thrift:"10,optional"`
}

type fileMetaData struct {
	Version   int32                            `thrift:"1,required"`
	Schema    thrift.Slice[schemaElement]      `thrift:"2,required"`
	Rows      int64                            `thrift:"3,required"`
	Groups    thrift.Slice[format.RowGroup]    `thrift:"4,required"`
	KeyValues thrift.Slice[format.KeyValue]    `thrift:"5,optional"`
	CreatedBy string                           `thrift:"6,optional"`
	Orders    thrift.Slice[format.ColumnOrder] `thrift:"7,optional"`
}

// plainDictionary is the name that v1 pages give to dictionary encoding.
const plainDictionary = format.PlainDictionary //nolint:staticcheck // parquet-java still writes it

var compact thrift.CompactProtocol

// thriftBuffer collects encoded structs. It must not be copied once used.
type thriftBuffer struct {
	bytes.Buffer
	encoder *thrift.Encoder
}

// put appends a struct and returns its size in bytes.
func (b *thriftBuffer) put(v any) (int, error) {
	if b.encoder == nil {
		b.encoder = thrift.NewEncoder(compact.NewWriter(&b.Buffer))
	}
	before := b.Len()
	err := b.encoder.Encode(v)
	return b.Len() - before, err
}

// thriftReader decodes structs that alias its input. It must not be copied once used.
type thriftReader struct {
	thrift.BytesReader
	decoder   *thrift.Decoder
	sizeBytes int
}

// get decodes the struct at the start of data and returns its size in bytes.
func (r *thriftReader) get(data []byte, v any) (int, error) {
	if r.decoder == nil {
		r.BytesReader = compact.NewReaderFromBytes(nil)
		r.decoder = thrift.NewDecoder(r)
	}
	r.ResetBytes(data)
	r.sizeBytes = len(data)
	err := r.decoder.Decode(v)
	return r.BytesRead(), err
}

// ReadList refuses a length that the input cannot hold, which the decoder would allocate unseen.
func (r *thriftReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && int(list.Size) > r.sizeBytes-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

// Discard lets the decoder skip a string that it has no field for. The decoder looks for this
// method, which embedding an interface would hide.
func (r *thriftReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
