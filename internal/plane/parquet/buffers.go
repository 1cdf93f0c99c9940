package parquet

import (
	"sync"

	"github.com/wabench/wabench/internal/storage/rows"
)

// columnPool holds buffers for use again, since thousands of small files are read in a run.
type columnPool struct{ ints, strings sync.Pool }

// A shuffle's buffers are kept apart. Among those of chunks, each in turn would grow to their size.
var chunkBuffers, shuffleBuffers columnPool

func (b *columnPool) of(t rows.Type) *sync.Pool {
	if t == rows.String {
		return &b.strings
	}
	return &b.ints
}

func (b *columnPool) get(t rows.Type) rows.Column {
	c, ok := b.of(t).Get().(*rows.Column)
	if !ok {
		return rows.Column{Type: t}
	}
	c.Reset()
	c.Type = t
	return *c
}

func (b *columnPool) put(cols []rows.Column) {
	for _, c := range cols {
		b.of(c.Type).Put(&c)
	}
}

func newColumn(t rows.Type) rows.Column { return chunkBuffers.get(t) }

// newColumns returns empty buffers for a chunk of columns of a data file. Recycle them after use.
func (p *Plane) newColumns(columns []int) []rows.Column {
	cols := make([]rows.Column, len(columns))
	for i, column := range columns {
		switch {
		case column >= 0:
			cols[i] = newColumn(p.Schema.Fields[column].Type)
		case column == changeType:
			cols[i] = newColumn(rows.String)
		default:
			cols[i] = newColumn(p.Encoding.Data.Fields[p.fileColumn(column)].Type)
		}
	}
	return cols
}

func recycle(cols []rows.Column) { chunkBuffers.put(cols) }
