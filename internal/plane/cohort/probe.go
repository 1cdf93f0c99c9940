package cohort

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// chargeProbe charges for a method other than a scan of the keys, once the hits are known.
func (p *Plane) chargeProbe(c changes, in []formats.Split, hits []formats.Hit, how formats.Probe) {
	isHit := make(map[*formats.File]bool, len(hits))
	for _, hit := range hits {
		isHit[hit.File] = true
	}
	var keys piece
	if how.By == formats.Bloom {
		keys = p.pieceOf(c, formats.Output{KeepTombstones: true}, false)
	}
	for _, file := range p.candidates {
		f := file.descriptor
		switch {
		case how.By == formats.Bloom:
			p.NextPiece(ledger.Scan)
			p.chargeFooter(file.rowFile)
			within := keys.rows * max(min(keys.to, file.to)-max(keys.from, file.from), 0) / max(keys.to-keys.from, 1)
			p.Work.MergeRows += int64(within)
			p.Ledger.Join.Comparisons += int64(within)
			if isHit[f] || p.rng.Float64() < p.Encoding.FalseHit(f.Rows, within) {
				p.chargeLocating(file.rowFile)
			}
		case how.By == formats.Lookup && isHit[f] && f.Level > how.BelowLevel && !file.lookedUp:
			p.Work, file.lookedUp = p.Ledger.Piece(ledger.Scan), true
			p.chargeCopying(file.rowFile, true)
		}
	}
	if how.HasRows || how.By == formats.Lookup {
		return
	}
	for i := range in {
		if split := &in[i]; len(split.Logs) > 0 && (len(split.Runs) == 0 || isHit[split.Runs[0][0]]) {
			p.NextPiece(ledger.Scan)
			p.chargeLogs(split.Logs)
		}
	}
}

// chargeOldRows pays for what a merge rule needs of the rows that are hit.
func (p *Plane) chargeOldRows(hits []formats.Hit) {
	rule, columns := p.Schema.Merge, p.Schema.All()
	if rule.Whole {
		if columns = []int{rule.Columns[1].By}; columns[0] == rows.KeyColumn {
			return
		}
	}
	columns = p.Encoding.FileColumns(columns)
	for _, hit := range hits {
		m := hit.Marks.(*mark)
		p.NextPiece(ledger.Scan)
		groups := min(hit.Rows, int64(m.exposure.Region*float64(m.file.Groups))+1, m.file.Groups)
		p.chargeChunks(m.file, p.chunks(m.file, columns), ranges(columns), groups)
	}
}
