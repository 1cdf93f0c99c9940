package parquet

import (
	"cmp"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// WriteData implements [plane.RowWork].
func (p *Plane) WriteData(source formats.Source, out formats.Output) ([]*formats.File, error) {
	dealt := p.ShuffleOf(out)
	sel := selection{columns: p.Encoding.Sources, keepTombstones: out.KeepTombstones, hits: map[formats.FileID]*marks{}}
	for _, hit := range source.Hits {
		m, err := positionsOf(hit)
		if err != nil {
			return nil, err
		}
		sel.hits[hit.File.ID] = m
	}
	if source.Resolved != nil {
		var err error
		if sel.resolved, err = unwrap(source.Resolved); err != nil {
			return nil, err
		}
	}
	format := p.Encoding.Data
	if p.Compacting {
		format.Options.Codec = cmp.Or(p.Writer.RewriteCodec, format.Options.Codec)
	}
	r := p.newRoller(format, out)
	all := &concat{n: len(source.Splits), open: func(i int) (stream, error) {
		if r.roll.Arrow && r.untested > 0 {
			if err := r.test(); err != nil {
				return nil, err
			}
		}
		if i < len(source.Splits) {
			if dealt.Tasks > 0 {
				p.NextPiece(ledger.Write)
				sel.maySplit = plane.IsOneFile(&source.Splits[i])
			}
			for _, f := range slices.Concat(source.Splits[i].Runs...) {
				p.rewritten[f.ID] = true
			}
			return p.openSplit(source.Splits[i], sel), nil
		}
		return p.openChanges(source, out)
	}}
	if source.Changes != nil {
		all.n++
	}
	if out.Clustering != nil {
		return p.writeClustered(all, r)
	}
	if dealt.Tasks > 0 {
		return p.writeShuffled(all, dealt, r)
	}
	return r.writeAll(all)
}

func (p *Plane) openChanges(source formats.Source, out formats.Output) (stream, error) {
	c, err := unwrap(source.Changes)
	if err != nil {
		return nil, err
	}
	if out.Order == formats.ByKey {
		c = c.folded()
	}
	c = c.with(c.at) // the handle is shared
	c.rowIDs = map[int32]int64{}
	for _, hit := range source.Hits {
		m, err := marksOf(hit)
		if err != nil {
			return nil, err
		}
		// Under a merge rule, the changes that missed are not of the hits' batch.
		for i := 0; i < len(m.rowIDs) && m.changes.batch.Rows.Len() == c.batch.Rows.Len(); i++ {
			c.rowIDs[m.changes.at[m.by[i]]] = m.rowIDs[i]
		}
	}
	var order []int32
	if out.Order == formats.ByKey {
		order = c.latest()
	} else {
		order = indexes(len(c.at))
	}
	if !out.KeepTombstones {
		order = slices.DeleteFunc(order, c.isDelete)
	}
	s := p.streamChanges(c, order, p.Encoding.Sources)
	s.firstSeq = out.FirstSeq
	return s, nil
}

// WriteEquality implements [plane.RowWork].
func (p *Plane) WriteEquality(source formats.Source, out formats.Output) ([]*formats.File, error) {
	c, err := unwrap(source.Changes)
	if err != nil {
		return nil, err
	}
	var order []int32
	for change, earlier := range c.replaced() {
		if earlier == absent {
			order = append(order, int32(change))
		}
	}
	return p.newRoller(*p.Encoding.Equality, out).writeAll(p.streamChanges(c, order, p.Schema.PrimaryKey()))
}
