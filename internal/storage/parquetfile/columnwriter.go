package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

// pageSize is what a page takes, header included, in the file and before compression.
type pageSize struct{ storedBytes, rawBytes int }

// pageInfo is what the indexes and the footer need to know about a data page.
type pageInfo struct {
	pageSize
	rows, nulls int
	stringBytes int
	encoding    format.Encoding
	low, high   string
}

// chunkInfo is the same for a column chunk.
type chunkInfo struct {
	offset     int64
	dictionary pageSize // zero if there is none
	pages      []pageInfo
}

// columnWriter builds one column's chunk in memory.
//
// Encoding the open page and ending it are separate steps. The first has no effect on later bytes,
// so it serves to measure a file that may still grow, and is not repeated if the file does not.
type columnWriter struct {
	field                            rows.Field
	codec                            compress.Codec
	dictionaryLimitBytes             int
	keepsDictionary, shortDictionary bool

	// The open page: its row count, its values without the nulls, and its definition levels.
	rows   int
	values rows.Column
	levels []byte
	// The open page encoded, which is current if draftInfo.rows equals rows.
	draft     []byte
	draftInfo pageInfo

	// The ended pages, and how much of the dictionary they use.
	ended           []byte
	pages           []pageInfo
	endedEntries    int
	endedEntryBytes int

	dictionary dictionary
	// The first dictionaryPageEntries entries, encoded.
	dictionaryPage        []byte
	dictionaryPageSize    pageSize
	dictionaryPageEntries int

	ratios ratios
}

// columnWriters has a pool for each type, so that the buffers suit their next use.
var columnWriters [len(columnTypes)]sync.Pool

func newColumnWriter(f rows.Field, codec compress.Codec, dictionaryLimitBytes int) *columnWriter {
	c, ok := columnWriters[f.Type].Get().(*columnWriter)
	if !ok {
		c = new(columnWriter)
		c.values.Type, c.dictionary.entries.Type = f.Type, f.Type
	}
	c.field, c.codec, c.dictionaryLimitBytes = f, codec, dictionaryLimitBytes
	c.ratios = ratios{dictionary: 1}
	return c
}

func (c *columnWriter) release() {
	c.resetChunk()
	columnWriters[c.field.Type].Put(c)
}

func (c *columnWriter) resetPage() {
	c.rows, c.levels, c.draft, c.draftInfo = 0, c.levels[:0], c.draft[:0], pageInfo{}
	c.values.Reset()
	c.dictionary.indexes = c.dictionary.indexes[:0]
}

func (c *columnWriter) resetChunk() {
	c.resetPage()
	c.ended, c.pages, c.endedEntries, c.endedEntryBytes = c.ended[:0], c.pages[:0], 0, 0
	c.dictionary.reset()
	c.dictionaryPage, c.dictionaryPageSize, c.dictionaryPageEntries = c.dictionaryPage[:0], pageSize{}, 0
}

var allDefined = bytes.Repeat([]byte{1}, checkRows)

// add copies at most checkRows values into the open page.
func (c *columnWriter) add(src *rows.Column, from, to int) error {
	if src.Type == rows.String && len(c.values.Data)+int(src.Offsets[to]-src.Offsets[from]) > math.MaxInt32 {
		return errPageTooLarge
	}
	c.rows += to - from
	dense := rows.Column{Type: src.Type, Ints: src.Ints, Data: src.Data, Offsets: src.Offsets}
	for from < to {
		run := to - from
		if len(src.Nulls) > 0 {
			if i := slices.Index(src.Nulls[from:to], true); i >= 0 {
				run = i
			}
		}
		c.values.AppendRange(&dense, from, from+run)
		if c.field.Nullable {
			c.levels = append(c.levels, allDefined[:run]...)
		}
		for from += run; from < to && src.Nulls[from]; from++ {
			if !c.field.Nullable {
				return errors.New("a null in a required column")
			}
			c.levels = append(c.levels, 0)
		}
	}
	return nil
}

// scratch holds a page on its way through encoding and compression.
type scratch struct {
	raw, runs, stored []byte
	header            pageHeader
	thrift            thriftBuffer
}

var (
	scratches       = sync.Pool{New: func() any { return new(scratch) }}
	errPageTooLarge = errors.New("a page of more than 2 GiB")
)

// levelEncoding is what parquet-java declares for definition levels. It calls absent ones bit-packed.
func levelEncoding(f rows.Field) format.Encoding {
	if f.Nullable {
		return format.RLE
	}
	return format.BitPacked
}

// encodePage brings the draft up to date.
func (c *columnWriter) encodePage(s *scratch) (err error) {
	if c.draftInfo.rows == c.rows {
		return nil
	}
	info := pageInfo{rows: c.rows, nulls: c.rows - c.values.Len(), stringBytes: len(c.values.Data)}
	if info.nulls < info.rows {
		if info.low, info.high, err = bounds(&c.values); err != nil {
			return err
		}
	}
	s.raw = s.raw[:0]
	if c.field.Nullable {
		if s.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(s.runs, c.levels); err != nil {
			return err
		}
		s.raw = append(binary.LittleEndian.AppendUint32(s.raw, uint32(len(s.runs))), s.runs...)
	}
	if info.encoding, err = c.encodeValues(s); err != nil {
		return err
	}
	s.header = pageHeader{Type: format.DataPage, Data: thrift.New(dataPageHeader{
		Rows: int32(c.rows), Values: info.encoding, Definitions: levelEncoding(c.field), Repetitions: format.BitPacked,
	})}
	codec := c.codec
	if info.encoding == format.Plain {
		codec = plainPageCodec(codec, &c.values)
	}
	c.draft, info.pageSize, err = s.frame(c.draft[:0], codec)
	c.draftInfo = info
	return err
}

// encodeValues appends the open page's values to s.raw.
func (c *columnWriter) encodeValues(s *scratch) (_ format.Encoding, err error) {
	d, firstPage := &c.dictionary, len(c.pages) == 0 && !c.keepsDictionary
	if c.field.Type != rows.Boolean && d.index(&c.values, firstPage, c.dictionaryLimitBytes) && (!c.shortDictionary || 5*d.entries.Len() <= c.rows) {
		if s.runs, err = (&rle.Encoding{BitWidth: d.bitWidth()}).EncodeInt32(s.runs, d.indexes); err != nil {
			return 0, err
		}
		// DictionaryValuesWriter.isCompressionSatisfying
		if !firstPage && d.entries.Len() > 0 || 1+len(s.runs)+plainBytes(&d.entries) < plainBytes(&c.values) {
			s.raw = append(append(s.raw, byte(d.bitWidth())), s.runs...)
			return plainDictionary, nil
		}
	}
	s.raw = appendPlain(s.raw, &c.values, c.values.Len())
	return format.Plain, nil
}

// frame compresses s.raw, completes s.header, and appends both to dst.
func (s *scratch) frame(dst []byte, codec compress.Codec) (_ []byte, _ pageSize, err error) {
	if s.stored, err = codec.Encode(s.stored, s.raw); err != nil {
		return dst, pageSize{}, err
	}
	if max(len(s.raw), len(s.stored)) > math.MaxInt32-pageOverheadBytes {
		return dst, pageSize{}, errPageTooLarge
	}
	s.header.RawBytes, s.header.StoredBytes = int32(len(s.raw)), int32(len(s.stored))
	s.header.CRC.Set(int32(crc32.ChecksumIEEE(s.stored)))
	s.thrift.Reset()
	headerBytes, err := s.thrift.put(&s.header)
	size := pageSize{storedBytes: headerBytes + len(s.stored), rawBytes: headerBytes + len(s.raw)}
	return append(append(dst, s.thrift.Bytes()...), s.stored...), size, err
}

// usedEntries is how much of the dictionary the ended pages and the draft refer to.
func (c *columnWriter) usedEntries() (entries, sizeBytes int) {
	if c.draftInfo.encoding == plainDictionary {
		return c.dictionary.entries.Len(), plainBytes(&c.dictionary.entries)
	}
	return c.endedEntries, c.endedEntryBytes
}

// endPage moves the open page to the ended ones.
func (c *columnWriter) endPage(s *scratch) error {
	if err := c.encodePage(s); err != nil {
		return err
	}
	c.observe()
	c.ended, c.pages = append(c.ended, c.draft...), append(c.pages, c.draftInfo)
	c.endedEntries, c.endedEntryBytes = c.usedEntries()
	c.dictionary.full = c.draftInfo.encoding == format.Plain
	c.resetPage()
	return nil
}

// encodeChunk leaves the chunk, as it would be if it ended now, in dictionaryPage, ended and draft.
func (c *columnWriter) encodeChunk(s *scratch) (err error) {
	if err := c.encodePage(s); err != nil {
		return err
	}
	if entries, _ := c.usedEntries(); entries != c.dictionaryPageEntries {
		c.dictionaryPage, c.dictionaryPageSize, c.dictionaryPageEntries = c.dictionaryPage[:0], pageSize{}, entries
		if entries > 0 {
			s.raw = appendPlain(s.raw[:0], &c.dictionary.entries, entries)
			s.header = pageHeader{Type: format.DictionaryPage, Dictionary: thrift.New(format.DictionaryPageHeader{
				NumValues: int32(entries), Encoding: plainDictionary,
			})}
			c.dictionaryPage, c.dictionaryPageSize, err = s.frame(c.dictionaryPage, c.codec)
			c.ratios.dictionary = float64(len(c.dictionaryPage)) / float64(len(s.raw))
		}
	}
	c.observe()
	return err
}

// chunk describes what encodeChunk left.
func (c *columnWriter) chunk(offset int64) chunkInfo {
	pages := append(make([]pageInfo, 0, len(c.pages)+1), c.pages...)
	if c.rows > 0 {
		pages = append(pages, c.draftInfo)
	}
	return chunkInfo{offset: offset, dictionary: c.dictionaryPageSize, pages: pages}
}
