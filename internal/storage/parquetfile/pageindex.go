package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// Span is some rows of a row group, from one up to another.
type Span struct{ From, To int64 }

// Pages is what a predicate leaves of some columns of a row group.
type Pages struct {
	// Spans ascend, and hold every row that may match.
	Spans []Span
	// Ranges are the dictionaries, and the pages with any of those rows. Neighbours are joined.
	Ranges []Range
	// RawBytes is their share of the chunks' uncompressed size, and Values adds up their rows.
	RawBytes, Values int64

	group   int
	columns []int
	// parts has each column's pages, after its dictionary.
	parts [][]part
}

// part is a stored page, and the rows that it has. A dictionary has none.
type part struct {
	Range
	Span
}

var errBadIndex = errors.New("its page index does not fit its chunk")

func (c *Chunk) locateIndexes(m *format.ColumnChunk, dataEnd int64) error {
	c.columnIndex, c.offsetIndex = Range{m.ColumnIndexOffset, int64(m.ColumnIndexLength)}, Range{m.OffsetIndexOffset, int64(m.OffsetIndexLength)}
	for _, r := range [...]Range{c.columnIndex, c.offsetIndex} {
		if r.Offset < 0 || r.SizeBytes < 0 || r.SizeBytes > dataEnd-r.Offset {
			return errBadIndex
		}
	}
	return nil
}

// IndexRanges says where the column index of a predicate's column is, and the offset indexes of some
// columns, which must be ascending and include it. It is false if the file lacks one.
func (f *Footer) IndexRanges(group, tested int, columns []int) (_ [2]Range, ok bool) {
	chunks := f.Groups[group].Chunks
	first, last := chunks[columns[0]].offsetIndex, chunks[columns[len(columns)-1]].offsetIndex
	all := Range{first.Offset, last.Offset + last.SizeBytes - first.Offset}
	lacks := func(column int) bool {
		r := chunks[column].offsetIndex
		return r.SizeBytes == 0 || r.Offset < all.Offset || r.Offset+r.SizeBytes > all.Offset+all.SizeBytes
	}
	return [2]Range{chunks[tested].columnIndex, all}, chunks[tested].columnIndex.SizeBytes > 0 && !slices.ContainsFunc(columns, lacks)
}

// HasOnePage reports whether a chunk's statistics already say all that its column index would.
func (c *Chunk) HasOnePage() bool { return c.pages == 1 }

// SelectPages reads the [Footer.IndexRanges], and keeps the rows of the pages whose bounds are admitted.
func (f *Footer) SelectPages(r io.ReaderAt, group, tested int, columns []int, admits func(lowest, highest string) bool) (*Pages, error) {
	at, ok := f.IndexRanges(group, tested, columns)
	if !ok {
		return nil, errors.New("parquet: the file has no page indexes")
	}
	var bounds, offsets []byte
	if err := errors.Join(readRange(r, &bounds, at[0]), readRange(r, &offsets, at[1])); err != nil {
		return nil, fmt.Errorf("parquet: page indexes: %w", err)
	}
	p, g := &Pages{group: group, columns: columns}, &f.Groups[group]
	for _, column := range columns {
		chunk := &g.Chunks[column]
		parts, err := chunk.partsOf(offsets[chunk.offsetIndex.Offset-at[1].Offset:][:chunk.offsetIndex.SizeBytes], g.Rows)
		if err == nil && column == tested {
			p.Spans, err = f.columns[column].admitted(bounds, parts, admits)
		}
		if err != nil {
			return nil, fmt.Errorf("parquet: column %q: %w", f.Names[column], err)
		}
		p.parts = append(p.parts, parts)
	}
	for i, column := range columns {
		p.keep(i, &g.Chunks[column])
	}
	return p, nil
}

// partsOf lists the data pages of an offset index.
func (c *Chunk) partsOf(data []byte, groupRows int64) (parts []part, _ error) {
	var index format.OffsetIndex
	if _, err := new(thriftReader).get(data, &index); err != nil {
		return nil, fmt.Errorf("offset index: %w", err)
	}
	offset, row := c.Offset+c.DictionaryBytes, int64(0)
	for i, page := range index.PageLocations {
		end := groupRows
		if i+1 < len(index.PageLocations) {
			end = index.PageLocations[i+1].FirstRowIndex
		}
		if page.Offset != offset || page.CompressedPageSize <= 0 || page.FirstRowIndex != row || end <= row {
			return nil, errBadIndex
		}
		parts = append(parts, part{Range{offset, int64(page.CompressedPageSize)}, Span{row, end}})
		offset, row = offset+int64(page.CompressedPageSize), end
	}
	if c.DictionaryBytes < 0 || offset != c.Offset+c.SizeBytes || row != groupRows {
		return nil, errBadIndex
	}
	return parts, nil
}

// admitted joins the rows of the pages that a column index admits.
func (c footerColumn) admitted(data []byte, pages []part, admits func(lowest, highest string) bool) (spans []Span, _ error) {
	var index format.ColumnIndex
	if _, err := new(thriftReader).get(data, &index); err != nil {
		return nil, fmt.Errorf("column index: %w", err)
	}
	if n := len(pages); len(index.NullPages) != n || len(index.MinValues) != n || len(index.MaxValues) != n {
		return nil, errBadIndex
	}
	for i, page := range pages {
		if index.NullPages[i] {
			continue
		}
		lowest, lowErr := statisticKey(c.plainType, index.MinValues[i])
		highest, highErr := statisticKey(c.plainType, index.MaxValues[i])
		switch last := len(spans) - 1; {
		case lowErr != nil || highErr != nil:
			return nil, errors.Join(lowErr, highErr)
		case !admits(lowest, highest):
		case last >= 0 && spans[last].To == page.From:
			spans[last].To = page.To
		default:
			spans = append(spans, page.Span)
		}
	}
	return spans, nil
}

// keep drops the pages of the ith column that have no row of the spans, and adds the others to the ranges.
func (p *Pages) keep(i int, chunk *Chunk) {
	spans := p.Spans
	p.parts[i] = slices.DeleteFunc(p.parts[i], func(page part) bool {
		for len(spans) > 0 && spans[0].To <= page.From {
			spans = spans[1:]
		}
		return len(spans) == 0 || spans[0].From >= page.To
	})
	if len(p.parts[i]) > 0 && chunk.DictionaryBytes > 0 {
		p.parts[i] = slices.Insert(p.parts[i], 0, part{Range: Range{chunk.Offset, chunk.DictionaryBytes}})
	}
	var sizeBytes int64
	for _, page := range p.parts[i] {
		p.Ranges, sizeBytes = appendRange(p.Ranges, page.Range), sizeBytes+page.SizeBytes
		p.Values += page.To - page.From
	}
	p.RawBytes += int64(float64(chunk.RawBytes) * float64(sizeBytes) / float64(max(chunk.SizeBytes, 1)))
}

// OpenPages is [Footer.Open] with one call of ReadAt for each of some pages' ranges. Only the rows of
// their spans can be read, and the others must be skipped.
func (f *Footer) OpenPages(r io.ReaderAt, p *Pages) (*GroupReader, error) {
	g := &GroupReader{footer: f, rows: f.Groups[p.group].Rows, columns: make([]*columnReader, len(f.columns))}
	if err := g.fetchPages(r, p); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *GroupReader) fetchPages(r io.ReaderAt, p *Pages) error {
	for _, at := range p.Ranges {
		g.buffers = append(g.buffers, getBuffer(at.SizeBytes))
		if err := readRange(r, g.buffers[len(g.buffers)-1], at); err != nil {
			return fmt.Errorf("parquet: row group %d: %w", p.group, err)
		}
	}
	in := 0
	for i, column := range p.columns {
		chunk := &g.footer.Groups[p.group].Chunks[column]
		c := newColumnReader(g.footer.columns[column], chunk.RawBytes)
		g.columns[column] = c
		for _, page := range p.parts[i] {
			for page.Offset >= p.Ranges[in].Offset+p.Ranges[in].SizeBytes {
				in++
			}
			if err := c.open((*g.buffers[in])[page.Offset-p.Ranges[in].Offset:][:page.SizeBytes], chunk.codec, page.Span); err != nil {
				return g.columnError(column, err)
			}
		}
	}
	return nil
}
