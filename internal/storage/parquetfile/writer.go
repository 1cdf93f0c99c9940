package parquetfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/wabench/wabench/internal/storage/rows"
)

const (
	magic = "PAR1"
	// checkRows is how often byte limits are tested (parquet.page.size.row.check.min).
	checkRows = 100
	// Larger limits would overflow the 32-bit sizes in a page header.
	maxPageBytes = 1 << 30
	maxPageRows  = 1 << 27
	// With less than this to encode, waking another goroutine costs more than it saves.
	concurrentBytes = 64 << 10
)

// ArrowGroupRows is max_row_group_size in arrow-rs.
const ArrowGroupRows = 1 << 20

// Options are a file's settings. A limit of zero means parquet-java's default.
type Options struct {
	// Codec is "zstd", "snappy", "gzip" or "none".
	Codec string
	// ZstdLevel is as in libzstd, whose default of 3 a zero stands for.
	ZstdLevel int
	// Root names the root of the schema.
	Root string
	// The defaults are 128 MiB, 1 MiB and 1 MiB.
	RowGroupBytes, PageBytes, DictionaryBytes int64
	// The default is 20,000.
	PageRows int
	// GroupRows, unless zero, ends a row group at that many rows, rounded up to a hundred.
	GroupRows int64
	// Arrow writes as arrow-rs does. It keeps a dictionary until that is full, even where plain
	// values would be smaller, and ends a row group at [ArrowGroupRows].
	Arrow bool
	// DuckDB keeps a dictionary only if it has at most an entry for every five rows, and writes
	// no page index and no statistics of sizes or encodings.
	DuckDB bool
	// Metadata holds the footer's keys and values.
	Metadata [][2]string
	// Trailer, unless nil, gives more of them at the end. No test of the file's size sees these.
	Trailer func(rows int64) [][2]string
}

// PageLimits gives the rows, and the plain size of the values, at which a page ends.
func (o Options) PageLimits() (mostRows, fullBytes int) {
	pageBytes := int(min(cmp.Or(o.PageBytes, 1<<20), maxPageBytes))
	return min(cmp.Or(o.PageRows, 20_000), maxPageRows), pageBytes - pageBytes/10
}

// Writer writes one file. It holds a row group in memory until that is complete. After an error,
// every call returns that error.
type Writer struct {
	out     *bufio.Writer
	options Options
	fields  []rows.Field
	columns []*columnWriter
	err     error

	groups []groupInfo
	// groupOffset is where the open row group will start.
	groupOffset int64
	groupRows   int64

	// The tail is all that follows the row groups. The first figure bounds it, without the open
	// row group's part; the second is how far above it the bound was when last measured.
	tailBoundBytes, tailSlackBytes int64
	// expectedRatio is an earlier file's stored bytes for each raw byte, or zero.
	expectedRatio float64
}

type groupInfo struct {
	rows   int64
	chunks []chunkInfo
}

var (
	outputs   = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}
	errClosed = errors.New("parquet: already closed")
)

// NewWriter starts a file. Field ids are written, zeros included, if any field has one.
func NewWriter(w io.Writer, fields []rows.Field, o Options) (*Writer, error) {
	codec, ok := codecs[o.Codec]
	switch {
	case !ok:
		return nil, fmt.Errorf("parquet: unknown codec %q", o.Codec)
	case len(fields) == 0:
		return nil, errors.New("parquet: a file needs a column")
	case slices.ContainsFunc(fields, func(f rows.Field) bool { return int(f.Type) >= len(columnTypes) }):
		return nil, errors.New("parquet: unknown column type")
	case min(o.RowGroupBytes, o.PageBytes, o.DictionaryBytes, int64(o.PageRows)) < 0:
		return nil, errors.New("parquet: a negative limit")
	}
	if o.Codec == "zstd" && o.ZstdLevel != 0 {
		codec = zstdCodecs[zstd.EncoderLevelFromZstd(o.ZstdLevel)]
	}
	o.Root = cmp.Or(o.Root, "schema")
	o.RowGroupBytes = cmp.Or(o.RowGroupBytes, 128<<20)
	o.DictionaryBytes = min(cmp.Or(o.DictionaryBytes, 1<<20), maxPageBytes)
	o.PageRows, _ = o.PageLimits()

	file := &Writer{
		out: outputs.Get().(*bufio.Writer), options: o, fields: fields,
		columns:     make([]*columnWriter, len(fields)),
		groupOffset: int64(len(magic)), tailBoundBytes: emptyTailBoundBytes(fields, o),
	}
	for i, f := range fields {
		file.columns[i] = newColumnWriter(f, codec, int(o.DictionaryBytes))
		file.columns[i].keepsDictionary, file.columns[i].shortDictionary = o.Arrow, o.DuckDB
	}
	file.out.Reset(w)
	_, err := file.out.WriteString(magic)
	return file, err
}

// Write copies the rows of cols from one index up to another.
func (w *Writer) Write(cols []rows.Column, from, to int) error {
	if w.err == nil {
		w.fail(w.write(cols, from, to))
	}
	return w.err
}

func (w *Writer) fail(err error) {
	if err != nil {
		w.err = fmt.Errorf("parquet: %w", err)
	}
}

func (w *Writer) write(cols []rows.Column, from, to int) error {
	if len(cols) != len(w.fields) {
		return fmt.Errorf("%d columns for %d fields", len(cols), len(w.fields))
	}
	for i, f := range w.fields {
		if cols[i].Type != f.Type {
			return fmt.Errorf("column %q: values of another type", f.Name)
		}
		if from < 0 || from > to || to > cols[i].Len() {
			return fmt.Errorf("column %q: rows %d to %d of %d", f.Name, from, to, cols[i].Len())
		}
	}
	for from < to {
		n := min(to-from, checkRows-int(w.groupRows%checkRows))
		for _, c := range w.columns {
			n = min(n, w.options.PageRows-c.rows)
		}
		for i, c := range w.columns {
			if err := c.add(&cols[i], from, from+n); err != nil {
				return fmt.Errorf("column %q: %w", c.field.Name, err)
			}
		}
		from += n
		w.groupRows += int64(n)
		if err := w.applyLimits(); err != nil {
			return err
		}
	}
	return nil
}

// applyLimits ends the pages that are full, and then the row group if it is.
func (w *Writer) applyLimits() error {
	testBytes := w.groupRows%checkRows == 0
	_, fullBytes := w.options.PageLimits()
	var full []*columnWriter
	for _, c := range w.columns {
		if c.rows == w.options.PageRows || testBytes && plainBytes(&c.values) >= fullBytes {
			full = append(full, c)
		}
	}
	if err := encodeEach(full, (*columnWriter).endPage); err != nil || !testBytes {
		return err
	}
	if w.options.GroupRows > 0 && w.groupRows >= w.options.GroupRows ||
		w.options.Arrow && w.groupRows >= ArrowGroupRows || !w.options.Arrow && w.BufferedBytes()-w.groupOffset >= w.options.RowGroupBytes {
		return w.endGroup()
	}
	return nil
}

// BufferedBytes is the size that parquet-java takes the file to have (ParquetWriter.getDataSize).
func (w *Writer) BufferedBytes() int64 {
	sizeBytes := w.groupOffset
	for _, c := range w.columns {
		sizeBytes += int64(len(c.ended) + plainBytes(&c.values))
	}
	return sizeBytes
}

// ArrowBytes is the size that arrow-rs takes the file to have (ArrowWriter::in_progress_size): the
// ended pages compressed, but not the dictionaries and the open pages.
func (w *Writer) ArrowBytes() int64 {
	sizeBytes := w.groupOffset
	for _, c := range w.columns {
		openBytes := plainBytes(&c.values) + c.endedEntryBytes
		if d := &c.dictionary; c.field.Type != rows.Boolean && c.values.Len() > 0 && d.index(&c.values, false, c.dictionaryLimitBytes) {
			openBytes = c.values.Len()*d.bitWidth()/8 + plainBytes(&d.entries)
		}
		sizeBytes += int64(len(c.ended) + openBytes)
	}
	return sizeBytes
}

// encodeEach runs a step on each column, on several cores if there is enough to do.
func encodeEach(columns []*columnWriter, step func(*columnWriter, *scratch) error) error {
	if len(columns) == 0 {
		return nil
	}
	workBytes := 0
	for _, c := range columns {
		workBytes += plainBytes(&c.values) + c.endedEntryBytes
	}
	// Starting with the largest keeps one core from finishing long after the rest.
	columns = slices.Clone(columns)
	slices.SortStableFunc(columns, func(a, b *columnWriter) int {
		return cmp.Compare(plainBytes(&b.values), plainBytes(&a.values))
	})
	errs := make([]error, len(columns))
	var next atomic.Int64
	var pending sync.WaitGroup
	pending.Add(len(columns))
	work := func() {
		for i := next.Add(1) - 1; int(i) < len(columns); i = next.Add(1) - 1 {
			s := scratches.Get().(*scratch)
			if err := step(columns[i], s); err != nil {
				errs[i] = fmt.Errorf("column %q: %w", columns[i].field.Name, err)
			}
			scratches.Put(s)
			pending.Done()
		}
	}
	if workBytes >= concurrentBytes {
		for range min(runtime.GOMAXPROCS(0), len(columns)) - 1 {
			go work()
		}
	}
	work()
	// This waits for columns, not goroutines: on a busy machine these may start after all is done.
	pending.Wait()
	return errors.Join(errs...)
}

// encodeGroup describes the open row group as it would be if it ended now, and where it would end.
func (w *Writer) encodeGroup() (g groupInfo, endOffset int64, err error) {
	if err := encodeEach(w.columns, (*columnWriter).encodeChunk); err != nil {
		return g, 0, err
	}
	g, endOffset = groupInfo{rows: w.groupRows, chunks: make([]chunkInfo, len(w.columns))}, w.groupOffset
	for i, c := range w.columns {
		g.chunks[i] = c.chunk(endOffset)
		endOffset += int64(len(c.dictionaryPage) + len(c.ended) + len(c.draft))
	}
	return g, endOffset, nil
}

func (w *Writer) endGroup() error {
	g, endOffset, err := w.encodeGroup()
	if err != nil {
		return err
	}
	w.groups, w.groupOffset, w.groupRows = append(w.groups, g), endOffset, 0
	for _, c := range w.columns {
		for _, part := range [...][]byte{c.dictionaryPage, c.ended, c.draft} {
			if _, err := w.out.Write(part); err != nil {
				return err
			}
		}
		w.tailBoundBytes += c.tailBoundBytes()
		c.resetChunk()
	}
	return nil
}

// Close finishes the file, and returns what [ReadFooter] would. It does not close the io.Writer.
func (w *Writer) Close() (*Footer, error) {
	var footer *Footer
	var err error
	if w.err == nil {
		footer, err = w.finish()
		w.fail(err)
	}
	if w.out != nil {
		for _, c := range w.columns {
			c.release()
		}
		w.out.Reset(nil)
		outputs.Put(w.out)
		w.columns, w.out = nil, nil
	}
	if w.err != nil {
		return nil, w.err
	}
	w.err = errClosed
	return footer, nil
}

func (w *Writer) finish() (*Footer, error) {
	if w.groupRows > 0 {
		if err := w.endGroup(); err != nil {
			return nil, err
		}
	}
	if w.options.Trailer != nil {
		var rowCount int64
		for _, g := range w.groups {
			rowCount += g.rows
		}
		w.options.Metadata = slices.Concat(w.options.Metadata, w.options.Trailer(rowCount))
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	meta, footerBytes, err := w.encodeTail(&s.thrift, w.groups, w.groupOffset)
	if err != nil {
		return nil, err
	}
	if _, err := w.out.Write(s.thrift.Bytes()); err != nil {
		return nil, err
	}
	if err := w.out.Flush(); err != nil {
		return nil, err
	}
	return newFooter(meta, w.groupOffset+int64(s.thrift.Len()), int64(footerBytes))
}
