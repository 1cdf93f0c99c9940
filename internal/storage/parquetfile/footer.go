package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

const (
	// trailerBytes end a file: the footer's length, and the magic.
	trailerBytes = 8
	// The keys at the two ends of every fixed-width type. The second is above all UTF-8 too.
	lowestKey  = "\x00\x00\x00\x00\x00\x00\x00\x00"
	highestKey = "\xff\xff\xff\xff\xff\xff\xff\xff"
)

// Footer describes a file. It is never changed once made.
type Footer struct {
	SizeBytes int64
	// FooterBytes is the length of the thrift, without the eight bytes after it.
	FooterBytes int64
	Rows        int64
	Names       []string
	Groups      []Group

	columns []footerColumn
}

// Group describes a row group.
type Group struct {
	Rows   int64
	Chunks []Chunk
}

// Chunk describes one column of a row group.
type Chunk struct {
	Offset, SizeBytes int64
	// RawBytes is the size of the encoded pages before compression.
	RawBytes int64
	Nulls    int64
	// Min and Max are in the form of [rows.Column.Key], and mean nothing if every row is null. Where
	// the file has none, as for strings that add up to 4 KiB or more, they admit every value.
	Min, Max string
	// DictionaryBytes are the first of SizeBytes.
	DictionaryBytes int64

	codec format.CompressionCodec
	// pages counts those of data. The ranges of their indexes are empty in a file without any.
	pages                    int32
	columnIndex, offsetIndex Range
}

type footerColumn struct {
	// plainType is one of the types that are stored as this column is.
	plainType rows.Type
	nullable  bool
}

// footerReader keeps the memory of one footer for the next.
type footerReader struct {
	data   []byte
	meta   fileMetaData
	thrift thriftReader
}

var footerReaders = sync.Pool{New: func() any { return new(footerReader) }}

// ReadFooter reads a file's footer with two calls of ReadAt.
func ReadFooter(r io.ReaderAt, sizeBytes int64) (*Footer, error) {
	reader := footerReaders.Get().(*footerReader)
	footer, err := reader.read(r, sizeBytes)
	if err != nil {
		// A reader that failed may hold anything, so it is not used again.
		return nil, fmt.Errorf("parquet: footer: %w", err)
	}
	footerReaders.Put(reader)
	return footer, nil
}

func (f *footerReader) read(r io.ReaderAt, sizeBytes int64) (*Footer, error) {
	roomBytes := sizeBytes - int64(len(magic)) - trailerBytes
	if roomBytes <= 0 {
		return nil, fmt.Errorf("a file of %d bytes is too short", sizeBytes)
	}
	if err := readRange(r, &f.data, Range{sizeBytes - trailerBytes, trailerBytes}); err != nil {
		return nil, err
	}
	if string(f.data[4:]) != magic {
		return nil, errors.New("the file is cut short, or is not Parquet")
	}
	footerBytes := int64(binary.LittleEndian.Uint32(f.data))
	if footerBytes == 0 || footerBytes > roomBytes {
		return nil, fmt.Errorf("a length of %d bytes in a file of %d", footerBytes, sizeBytes)
	}
	if err := readRange(r, &f.data, Range{sizeBytes - trailerBytes - footerBytes, footerBytes}); err != nil {
		return nil, err
	}
	// The decoder fills old elements in place, and leaves alone the fields that this file lacks.
	clear(f.meta.Schema)
	for i := range f.meta.Groups {
		f.meta.Groups[i].Reset()
	}
	f.meta.Schema, f.meta.Groups = f.meta.Schema[:0], f.meta.Groups[:0]
	if _, err := f.thrift.get(f.data, &f.meta); err != nil {
		return nil, err
	}
	return newFooter(&f.meta, sizeBytes, footerBytes)
}

// readRange replaces the contents of buf, with one call of ReadAt.
func readRange(r io.ReaderAt, buf *[]byte, at Range) error {
	*buf = (*buf)[:0]
	n, err := r.ReadAt(extend(buf, int(at.SizeBytes)), at.Offset)
	switch {
	case n == len(*buf) && (err == nil || errors.Is(err, io.EOF)):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	default:
		return err
	}
}

// newFooter checks the metadata, and copies what it needs of it.
func newFooter(meta *fileMetaData, sizeBytes, footerBytes int64) (*Footer, error) {
	n := len(meta.Schema) - 1
	if n < 1 || int(meta.Schema[0].Children.V) != n {
		return nil, errors.New("the schema is empty or nested")
	}
	f := &Footer{
		SizeBytes: sizeBytes, FooterBytes: footerBytes,
		Names: make([]string, n), Groups: make([]Group, len(meta.Groups)), columns: make([]footerColumn, n),
	}
	for i, e := range meta.Schema[1:] {
		t, ok := plainTypes[e.Type.V]
		if !ok || !e.Type.Valid || e.Repetition.V != format.Required && e.Repetition.V != format.Optional {
			return nil, fmt.Errorf("column %q: unsupported type", e.Name)
		}
		f.Names[i] = strings.Clone(e.Name)
		f.columns[i] = footerColumn{plainType: t, nullable: e.Repetition.V == format.Optional}
	}
	// Chunks must follow one another, so that ranges are ascending and within the file.
	offset, dataEnd := int64(len(magic)), sizeBytes-trailerBytes-footerBytes
	for g := range meta.Groups {
		group := &meta.Groups[g]
		if len(group.Columns) != n || group.NumRows < 0 || group.NumRows > meta.Rows-f.Rows {
			return nil, fmt.Errorf("row group %d: %d columns and %d rows do not fit the file", g, len(group.Columns), group.NumRows)
		}
		chunks := make([]Chunk, n)
		for i := range chunks {
			c, err := newChunk(&group.Columns[i].MetaData, f.columns[i].plainType, group.NumRows)
			if err == nil && (c.Offset < offset || c.SizeBytes < 0 || c.SizeBytes > dataEnd-c.Offset) {
				err = fmt.Errorf("%d bytes at %d are out of place", c.SizeBytes, c.Offset)
			}
			if err == nil {
				err = c.locateIndexes(&group.Columns[i], dataEnd)
			}
			if err != nil {
				return nil, fmt.Errorf("row group %d, column %q: %w", g, f.Names[i], err)
			}
			chunks[i], offset = c, c.Offset+c.SizeBytes
		}
		f.Groups[g] = Group{Rows: group.NumRows, Chunks: chunks}
		f.Rows += group.NumRows
	}
	if f.Rows != meta.Rows {
		return nil, fmt.Errorf("the row groups hold %d rows of %d", f.Rows, meta.Rows)
	}
	return f, nil
}

func newChunk(m *format.ColumnMetaData, t rows.Type, groupRows int64) (c Chunk, err error) {
	s := &m.Statistics
	if m.Type != physicalType(t) || m.NumValues != groupRows || s.NullCount < 0 || s.NullCount > groupRows {
		return c, errors.New("its type or counts disagree with the file's")
	}
	c = Chunk{
		Offset: m.DataPageOffset, SizeBytes: m.TotalCompressedSize, RawBytes: m.TotalUncompressedSize,
		Nulls: s.NullCount, codec: m.Codec,
	}
	if m.DictionaryPageOffset > 0 {
		c.Offset, c.DictionaryBytes = m.DictionaryPageOffset, m.DataPageOffset-m.DictionaryPageOffset
	}
	for _, count := range m.EncodingStats {
		if count.PageType != format.DictionaryPage {
			c.pages += count.Count
		}
	}
	switch {
	case c.Nulls == groupRows:
	case s.MinValue != nil && s.MaxValue != nil:
		if c.Min, err = statisticKey(t, s.MinValue); err == nil {
			c.Max, err = statisticKey(t, s.MaxValue)
		}
	case t == rows.String:
		c.Max = highestKey
	default:
		c.Min, c.Max = lowestKey, highestKey
	}
	return c, err
}

// Range is a run of bytes in a file.
type Range struct{ Offset, SizeBytes int64 }

// Ranges returns where some columns of a row group are, with adjacent chunks joined. The columns
// must be ascending.
func (f *Footer) Ranges(group int, columns []int) []Range {
	var ranges []Range
	for _, column := range columns {
		c := &f.Groups[group].Chunks[column]
		ranges = appendRange(ranges, Range{c.Offset, c.SizeBytes})
	}
	return ranges
}

// appendRange joins a range to the last one, if it follows that directly.
func appendRange(ranges []Range, r Range) []Range {
	if last := len(ranges) - 1; last >= 0 && ranges[last].Offset+ranges[last].SizeBytes == r.Offset {
		ranges[last].SizeBytes += r.SizeBytes
		return ranges
	}
	return append(ranges, r)
}
