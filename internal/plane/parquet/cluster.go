package parquet

import (
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/curve"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// writeClustered orders all rows of a stream in memory, and writes each range as a task of its own.
func (p *Plane) writeClustered(all stream, r *roller) (files []*formats.File, err error) {
	cols, err := p.collect(all, p.Encoding.Sources)
	if err != nil || cols[0].Len() == 0 {
		return nil, err
	}
	var by []*rows.Column
	for _, column := range r.out.Clustering.Columns {
		by = append(by, &cols[p.fileColumn(column)])
	}
	order, ranges := curve.Order(r.out.Clustering.Curve, by), max(r.out.Ranges, 1)
	for i := range ranges {
		part := order[len(order)*i/ranges : len(order)*(i+1)/ranges]
		if !r.out.Clustering.SortsWithin {
			slices.Sort(part)
		}
		p.NextPiece(ledger.Write)
		p.Work.MergeRows += int64(len(part))
		// The roller's list grows with each range.
		if files, err = r.writeAll(&gathered{from: cols, order: part, out: p.newColumns(p.Encoding.Sources)}); err != nil {
			return nil, err
		}
	}
	return files, nil
}
