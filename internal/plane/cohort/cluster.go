package cohort

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// stretch is where on a curve a piece's rows lie, as shares of its length.
type stretch struct {
	*sizing.Order
	from, to float64
}

func (s *stretch) with(other *stretch) *stretch {
	if s == nil || other == nil {
		return nil
	}
	return &stretch{s.Order, min(s.from, other.from), max(s.to, other.to)}
}

// writeClustered writes pieces in ranges. Unless these go by the key, each has an even share of all keys.
func (p *Plane) writeClustered(r *roller, pieces []piece) []*formats.File {
	if len(pieces) == 0 {
		return nil
	}
	c, all, n := r.out.Clustering, p.join(pieces), float64(max(r.out.Ranges, 1))
	byKey := c.Columns[0] == rows.KeyColumn
	if byKey {
		all.unsorted, all.jumbled, all.shuffled, all.stretch = 0, 0, 0, nil
		p.measureGaps(&all)
	} else if p.order == nil || p.order.Clustering != c {
		p.order = p.sample.Order(c)
	}
	for i := 0.0; i < n; i++ {
		part := all
		if byKey {
			part = p.part(all, i/n, (i+1)/n)
		} else {
			part.rows, part.gapBits, part.stretch = all.rows/n, all.gapBits+log2(n), &stretch{p.order, i / n, (i + 1) / n}
			if c.SortsWithin {
				part.shuffled = 1
			} else {
				p.measureGaps(&part)
			}
		}
		p.NextPiece(ledger.Write)
		p.Work.MergeRows += int64(part.rows)
		r.write(part)
		r.finish()
	}
	return r.close()
}
