package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"sync"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

// storedPage is a page as it is in the file.
type storedPage struct {
	header pageHeader
	body   []byte
	// The rows of the group that a data page holds.
	firstRow, endRow int64
}

// columnReader decodes one chunk.
type columnReader struct {
	footerColumn
	codec compress.Codec
	pool  *sync.Pool
	err   error

	// row is the next to be read. Skipping moves nothing else.
	row int64
	// pages are the data pages, of which the first loaded are behind or decoded.
	pages  []storedPage
	loaded int

	dictionaryPage storedPage
	dictionary     rows.Column // empty until needed

	// The decoded page. The cursors below stand at cursorRow.
	raw               []byte
	cursorRow, endRow int64
	levels            []byte // empty if no row is null
	indexes           []int32
	indexed           bool
	nextIndex         int
	plain             plainCursor

	thrift thriftReader
}

// columnReaders has a pool for each type and size of chunk, so that the buffers suit their next use.
var columnReaders [len(columnTypes)][bits.UintSize + 1]sync.Pool

func newColumnReader(column footerColumn, rawBytes int64) *columnReader {
	pool := &columnReaders[column.plainType][sizeClass(rawBytes)]
	c, ok := pool.Get().(*columnReader)
	if !ok {
		c = &columnReader{pool: pool, dictionary: rows.Column{Type: column.plainType}}
	}
	c.footerColumn = column
	return c
}

func (c *columnReader) release() {
	clear(c.pages)
	c.pages, c.dictionaryPage, c.err = c.pages[:0], storedPage{}, nil
	c.row, c.loaded, c.endRow = 0, 0, 0
	c.dictionary.Reset()
	c.pool.Put(c)
}

// open adds the pages that hold some rows. Headers have no checksum, so it holds their row counts
// against those before any page is skipped on their word.
func (c *columnReader) open(chunk []byte, codec format.CompressionCodec, held Span) (err error) {
	if c.codec, err = codecOf(codec); err != nil {
		return err
	}
	row := held.From
	for len(chunk) > 0 {
		c.pages = append(c.pages, storedPage{firstRow: row})
		p := &c.pages[len(c.pages)-1]
		h := &p.header
		headerBytes, err := c.thrift.get(chunk, h)
		if err != nil {
			return fmt.Errorf("page header: %w", err)
		}
		if chunk = chunk[headerBytes:]; h.StoredBytes < 0 || int(h.StoredBytes) > len(chunk) {
			return fmt.Errorf("a page of %d bytes in the last %d of its chunk", h.StoredBytes, len(chunk))
		}
		p.body, chunk = chunk[:h.StoredBytes], chunk[h.StoredBytes:]
		switch {
		case h.Type == format.DataPage && h.Data.V.Rows > 0 && h.Data.V.Rows <= maxPageRows:
			row += int64(h.Data.V.Rows)
			p.endRow = row
		case h.Type == format.DictionaryPage && row == 0 && h.Dictionary.V.NumValues >= 0:
			c.dictionaryPage, c.pages = *p, c.pages[:0]
		default:
			return fmt.Errorf("a damaged or unsupported page of type %d", h.Type)
		}
	}
	if row != held.To {
		return fmt.Errorf("the pages hold %d rows of %d", row-held.From, held.To-held.From)
	}
	return nil
}

// inflate checks a page and decompresses it into c.raw.
func (c *columnReader) inflate(p *storedPage) (err error) {
	if crc := p.header.CRC; crc.Valid && uint32(crc.V) != crc32.ChecksumIEEE(p.body) {
		return errors.New("a page fails its checksum")
	}
	if c.raw, err = decompress(c.codec, c.raw, p.body); err != nil {
		return err
	}
	if len(c.raw) != int(p.header.RawBytes) {
		return fmt.Errorf("a page of %d bytes claims %d", len(c.raw), p.header.RawBytes)
	}
	return nil
}

func (c *columnReader) loadDictionary() error {
	if c.dictionary.Len() > 0 {
		return nil
	}
	if !c.dictionaryPage.header.Dictionary.Valid {
		return errors.New("the dictionary is missing")
	}
	if err := c.inflate(&c.dictionaryPage); err != nil {
		return err
	}
	n := int(c.dictionaryPage.header.Dictionary.V.NumValues)
	if n > len(c.raw) {
		return fmt.Errorf("a dictionary of %d bytes claims %d entries", len(c.raw), n)
	}
	return (&plainCursor{data: c.raw}).read(&c.dictionary, n)
}

// loadPage decodes the page that holds c.row.
func (c *columnReader) loadPage() (err error) {
	for c.loaded < len(c.pages) && c.pages[c.loaded].endRow <= c.row {
		c.loaded++
	}
	if c.loaded == len(c.pages) || c.pages[c.loaded].firstRow > c.row {
		return fmt.Errorf("row %d is in no page that was fetched", c.row)
	}
	p := &c.pages[c.loaded]
	c.loaded++
	c.cursorRow, c.endRow, c.nextIndex = p.firstRow, p.endRow, 0

	h := &p.header.Data.V
	c.indexed = h.Values == plainDictionary || h.Values == format.RLEDictionary
	if c.indexed {
		err = c.loadDictionary()
	} else if h.Values != format.Plain {
		err = fmt.Errorf("unsupported encoding %d", h.Values)
	}
	if err != nil {
		return err
	}
	if err := c.inflate(p); err != nil {
		return err
	}
	data, values, err := c.decodeLevels(int(h.Rows))
	if err != nil {
		return fmt.Errorf("definition levels: %w", err)
	}
	c.plain = plainCursor{data: data}
	if c.indexed && values > 0 {
		if len(data) == 0 {
			return io.ErrUnexpectedEOF
		}
		if err := checkRuns(data[1:], int(data[0]), values); err != nil {
			return fmt.Errorf("dictionary indexes: %w", err)
		}
		c.indexes, err = new(rle.DictionaryEncoding).DecodeInt32(c.indexes, data)
	}
	return err
}

// decodeLevels returns the rest of the page, and how many values it holds.
func (c *columnReader) decodeLevels(pageRows int) (rest []byte, values int, err error) {
	c.levels = c.levels[:0]
	if !c.nullable {
		return c.raw, pageRows, nil
	}
	if len(c.raw) < 4 || int(binary.LittleEndian.Uint32(c.raw)) > len(c.raw)-4 {
		return nil, 0, io.ErrUnexpectedEOF
	}
	end := 4 + int(binary.LittleEndian.Uint32(c.raw))
	if err := checkRuns(c.raw[4:end], 1, pageRows); err != nil {
		return nil, 0, err
	}
	if c.levels, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(c.levels, c.raw[4:end]); err != nil {
		return nil, 0, err
	}
	c.levels = c.levels[:pageRows]
	if values = defined(c.levels); values == pageRows {
		c.levels = c.levels[:0]
	}
	return c.raw[end:], values, nil
}

func defined(levels []byte) int { return len(levels) - bytes.Count(levels, []byte{0}) }

// checkRuns verifies that hybrid runs hold n values, up to the padding of the last: DuckDB packs 256 at a time.
// parquet-go's decoders trust a run's length: they would allocate it, or read past the end.
func checkRuns(data []byte, bitWidth, n int) error {
	for len(data) > 0 {
		header, headerBytes := binary.Uvarint(data)
		if headerBytes <= 0 || header < 2 || header > math.MaxUint32 {
			return errors.New("a bad run header")
		}
		count, bodyBytes := int(header>>1), (bitWidth+7)/8
		if header&1 != 0 {
			count, bodyBytes = 8*count, count*bitWidth
		}
		if headerBytes+bodyBytes > len(data) {
			return io.ErrUnexpectedEOF
		}
		data, n = data[headerBytes+bodyBytes:], n-count
	}
	if n > 0 || n <= -256 {
		return errors.New("the runs disagree with the page's row count")
	}
	return nil
}

// advance moves cursorRow on by n rows of the page. It returns their levels, or nil if none of them
// is null, and how many have a value.
func (c *columnReader) advance(n int) (levels []byte, values int) {
	from := len(c.levels) - int(c.endRow-c.cursorRow)
	c.cursorRow += int64(n)
	if len(c.levels) == 0 {
		return nil, n
	}
	levels = c.levels[from : from+n]
	if values = defined(levels); values == n {
		return nil, n
	}
	return levels, values
}

// seek brings the cursors to c.row.
func (c *columnReader) seek() error {
	if c.row >= c.endRow {
		if err := c.loadPage(); err != nil {
			return err
		}
	}
	if c.cursorRow == c.row {
		return nil
	}
	_, values := c.advance(int(c.row - c.cursorRow))
	if c.indexed {
		c.nextIndex += values
		return nil
	}
	return c.plain.skip(c.plainType, values)
}

func (c *columnReader) read(dst *rows.Column, n int) (err error) {
	for n > 0 {
		if err := c.seek(); err != nil {
			return err
		}
		step, before := min(n, int(c.endRow-c.row)), dst.Len()
		levels, values := c.advance(step)
		if !c.indexed {
			err = c.plain.read(dst, values)
		} else {
			err = gather(dst, &c.dictionary, c.indexes[c.nextIndex:c.nextIndex+values])
			c.nextIndex += values
		}
		if err != nil {
			return err
		}
		if levels != nil {
			spread(dst, before, levels)
		} else if len(dst.Nulls) > 0 {
			clear(extend(&dst.Nulls, step))
		}
		c.row, n = c.cursorRow, n-step
	}
	return nil
}
