package cohort

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/cohorts"
)

// logFile is what Contents holds for a log in a row format: what it does to the rows of its data
// file, and its new rows.
type logFile struct {
	mark
	inserts piece
}

// WriteRowLog implements [plane.RowWork].
func (p *Plane) WriteRowLog(source formats.Source, out formats.Output) ([]*formats.File, error) {
	l := new(logFile)
	if source.Changes != nil {
		c, err := unwrap(source.Changes)
		if err != nil {
			return nil, err
		}
		_, toMicros := c.Micros()
		l.mark = mark{hazard: c.Hazard(), updates: c.Updates, deletes: c.Deletes, toMicros: toMicros}
		l.inserts = p.pieceOf(c.with(c.With(cohorts.Counts{Inserts: c.Inserts})), formats.Output{}, false)
	}
	for _, hit := range source.Hits {
		m, err := markOf(hit)
		if err != nil {
			return nil, err
		}
		l.hazard, l.toMicros, l.updates, l.deletes = m.hazard, m.toMicros, l.updates+m.updates, l.deletes+m.deletes
	}
	written := l.updates + int64(l.inserts.rows)
	if written+l.deletes == 0 {
		return nil, nil
	}
	f := &formats.File{Rows: written + l.deletes, Tombstones: l.deletes, SizeBytes: p.log().Bytes(written, l.deletes), Contents: l}
	p.Identify(f, out)
	p.count(f, f.SizeBytes, out)
	return []*formats.File{f}, nil
}

// chargeLogs reads some logs whole.
func (p *Plane) chargeLogs(logs []*formats.File) {
	for _, f := range logs {
		if file, ok := f.Contents.(*rowFile); ok {
			p.chargeCopying(file, false)
		} else {
			p.ChargeLog(f.SizeBytes, f.Rows)
		}
		p.Work.MergeRows += f.Rows
	}
}

// applyLogs returns a data file's rows as its logs leave them, with their new rows.
func (p *Plane) applyLogs(base piece, logs []*formats.File) (piece, error) {
	for _, f := range logs {
		l, ok := f.Contents.(*logFile)
		if !ok {
			return piece{}, errors.New("these logs can be read, but not merged into their data file")
		}
		if base.rows >= 1 && l.hazard != nil {
			m := l.mark
			m.exposure = m.hazard.On(base.spread)
			p.applyHit(&base, base.rows, base.spread, &m)
		}
		if base.rows < 1 {
			base = l.inserts
		} else if l.inserts.rows > 0 {
			base = p.join([]piece{base, l.inserts})
		}
	}
	return base, nil
}

// WriteKindLog stores changes in the format of the data files. The piece has each key once, and the
// size is that of all rows.
func (p *Plane) WriteKindLog(source formats.Source, out formats.Output) ([]*formats.File, error) {
	var keys piece
	var rowCount, copies float64
	if source.Changes == nil {
		var all []piece
		for _, split := range source.Splits {
			for _, f := range split.Logs {
				file, err := rowsOf(f)
				if err != nil {
					return nil, err
				}
				all, rowCount, copies = append(all, file.piece), rowCount+float64(f.Rows), copies+float64(file.copies)
			}
			p.chargeLogs(split.Logs)
		}
		keys = p.join(all)
	} else {
		c, err := unwrap(source.Changes)
		if err != nil {
			return nil, err
		}
		if keys, rowCount = p.pieceOf(c, formats.Output{KeepTombstones: true, FirstSeq: out.FirstSeq}, false), float64(c.Len()); out.EmitUpdateBefore {
			rowCount = float64(c.Inserts + c.Deletes + 2*(c.Updates+c.Repeats))
			keys.blank, copies = 0, float64(c.Repeats) // its old row is the one before it
		}
		p.Work.MergeRows += c.Len()
	}
	if rowCount == 0 || keys.rows == 0 {
		return nil, nil
	}
	r, all := roller{p: p, out: out, format: p.changelog(), sameKey: max(1-keys.rows/rowCount, 0), copies: copies / rowCount}, keys
	all.rows = rowCount
	r.write(all)
	files := r.close()
	for _, f := range files {
		file := f.Contents.(*rowFile)
		file.copies = float32(r.copies * float64(f.Rows))
		file.repeats, file.rows = int32(min(f.Rows, math.MaxInt32)), file.rows*keys.rows/rowCount
	}
	return files, nil
}

// collector is a sink that keeps its pieces.
type collector []piece

func (c *collector) write(rows piece) {
	if rows.rows > 0 {
		*c = append(*c, rows)
	}
}

// Read implements [plane.RowWork].
func (p *Plane) Read(splits []formats.Split) (formats.Changes, error) {
	var pieces collector
	since, until := int64(math.MaxInt64), int64(math.MinInt64)
	for _, split := range splits {
		files := append(slices.Concat(split.Runs...), split.Logs...)
		if err := p.merge(&formats.Split{Runs: slices.Collect(slices.Chunk(files, 1))}, &pieces, true, nil); err != nil {
			return nil, err
		}
		for _, f := range files {
			file := f.Contents.(*rowFile)
			file.paidBy, since, until = p.number, min(since, file.sinceMicros), max(until, file.updatedMicros)
		}
	}
	var keys *cohorts.Profile
	if len(pieces) > 0 {
		all, reach := p.join(pieces), 1.0
		if !p.keys.Ordered() {
			reach = (all.to - all.from) / cohorts.RandomPlaces
		}
		keys = cohorts.Sum([]cohorts.Layer{all.layer(reach)}, cohorts.AllAges)
	}
	return Changes(p.sample, p.stream.Stored(keys, since, until, p.rng), 0), nil
}

// resolved is a level-0 piece once its rows have met their old ones.
func (p *Plane) resolved(level0 piece) *piece {
	if level0.blank = 0; !keepsFirst(p.Schema.Merge) {
		return &level0
	}
	fresh := cohorts.Sum([]cohorts.Layer{level0.layer(1)}, cohorts.Ages{From: p.stream.AgeAt(level0.sinceMicros), To: math.Inf(1)})
	if level0.rows = fresh.Keys(); level0.rows < negligibleRows {
		return nil
	}
	if p.respread(&level0, fresh); p.keys.Ordered() {
		level0.outOfOrder = 0
	}
	return &level0
}

// keepsFirst reports whether every update loses. Under any other rule the simulation has them all win.
func keepsFirst(rule *rows.Merge) bool {
	return rule != nil && rule.Whole && rule.Columns[1].Combine == rows.First
}

// count books a new file.
func (p *Plane) count(f *formats.File, rawBytes int64, out formats.Output) {
	if f.Place == formats.InCatalog {
		p.Inlined(f)
		return
	}
	p.Store.Count(cmp.Or(f.ContainerBytes, f.SizeBytes), plane.LedgerKind(f), p.Ledger, p.Work)
	p.Wrote(f, rawBytes, out)
}
