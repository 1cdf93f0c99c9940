package parquetfile

import (
	"fmt"
	"io"
	"math/bits"
	"sync"

	"github.com/wabench/wabench/internal/storage/rows"
)

// GroupReader decodes some columns of one row group. Each column has its own position.
type GroupReader struct {
	footer  *Footer
	rows    int64
	columns []*columnReader // by file column; nil for those not opened
	buffers []*[]byte
}

// buffers pools byte slices by the logarithm of their size, so that the many small files of a merge
// do not each hold on to a large one.
var buffers [bits.UintSize + 1]sync.Pool

// sizeClass is the pool for something of this size.
func sizeClass(size int64) int { return bits.Len64(uint64(size)) }

func getBuffer(sizeBytes int64) *[]byte {
	if b, ok := buffers[sizeClass(sizeBytes)].Get().(*[]byte); ok {
		return b
	}
	return new([]byte)
}

// Open fetches some columns of a row group, with one call of ReadAt for each of [Footer.Ranges]. The
// columns must be ascending.
func (f *Footer) Open(r io.ReaderAt, group int, columns []int) (*GroupReader, error) {
	if group < 0 || group >= len(f.Groups) {
		return nil, fmt.Errorf("parquet: row group %d of %d", group, len(f.Groups))
	}
	for i, column := range columns {
		if column < 0 || column >= len(f.columns) || i > 0 && column <= columns[i-1] {
			return nil, fmt.Errorf("parquet: columns %v are not an ascending choice from %d", columns, len(f.columns))
		}
	}
	g := &GroupReader{footer: f, rows: f.Groups[group].Rows, columns: make([]*columnReader, len(f.columns))}
	if err := g.fetch(r, group, columns); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *GroupReader) fetch(r io.ReaderAt, group int, columns []int) error {
	chunks := g.footer.Groups[group].Chunks
	for _, at := range g.footer.Ranges(group, columns) {
		buffer := getBuffer(at.SizeBytes)
		g.buffers = append(g.buffers, buffer)
		if err := readRange(r, buffer, at); err != nil {
			return fmt.Errorf("parquet: row group %d: %w", group, err)
		}
		for len(columns) > 0 && chunks[columns[0]].Offset <= at.Offset+at.SizeBytes {
			column, chunk := columns[0], &chunks[columns[0]]
			c := newColumnReader(g.footer.columns[column], chunk.RawBytes)
			g.columns[column], columns = c, columns[1:]
			if err := c.open((*buffer)[chunk.Offset-at.Offset:][:chunk.SizeBytes], chunk.codec, Span{0, g.rows}); err != nil {
				return g.columnError(column, err)
			}
		}
	}
	return nil
}

func (g *GroupReader) columnError(column int, err error) error {
	return fmt.Errorf("parquet: column %q: %w", g.footer.Names[column], err)
}

// column returns the reader of a column that has n more rows.
func (g *GroupReader) column(column, n int) (*columnReader, error) {
	if column < 0 || column >= len(g.columns) || g.columns[column] == nil {
		return nil, fmt.Errorf("parquet: column %d is not open", column)
	}
	c := g.columns[column]
	if c.err != nil {
		return nil, c.err
	}
	if n < 0 || int64(n) > g.rows-c.row {
		return nil, g.columnError(column, fmt.Errorf("%d rows asked for, and %d left", n, g.rows-c.row))
	}
	return c, nil
}

// Read appends the next n values of a column of the file to dst. After an error in the file, dst
// must be reset, and the column gives that error again.
func (g *GroupReader) Read(column int, dst *rows.Column, n int) error {
	c, err := g.column(column, n)
	if err != nil {
		return err
	}
	if stored := physicalType(c.plainType); physicalType(dst.Type) != stored {
		return g.columnError(column, fmt.Errorf("it holds %v, not %v", stored, physicalType(dst.Type)))
	}
	if err := c.read(dst, n); err != nil {
		c.err = g.columnError(column, err)
	}
	return c.err
}

// Skip passes over the next n values of a column. It decodes nothing: a page, or the dictionary, is
// decompressed only when Read needs it.
func (g *GroupReader) Skip(column, n int) error {
	c, err := g.column(column, n)
	if err == nil {
		c.row += int64(n)
	}
	return err
}

// Close gives up the reader's memory. Values already read stay valid.
func (g *GroupReader) Close() {
	for _, c := range g.columns {
		if c != nil {
			c.release()
		}
	}
	for _, b := range g.buffers {
		buffers[sizeClass(int64(len(*b)))].Put(b)
	}
	g.columns, g.buffers = nil, nil
}
