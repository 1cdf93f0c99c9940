package parquet

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

// keysWithin counts the changes whose key lies between two bounds.
func (l *locator) keysWithin(lowest, highest formats.Key) int {
	if l.sorted == nil {
		keys := l.changes.keys()
		for i := range keys.Len() {
			l.sorted = append(l.sorted, keys.Key(i))
		}
		slices.Sort(l.sorted)
	}
	return max(sort.SearchStrings(l.sorted, string(highest)+"\x00")-sort.SearchStrings(l.sorted, string(lowest)), 0)
}

// chargeProbe charges for a method that reads less than the scan which stands in for it.
func (l *locator) chargeProbe(split formats.Split, hit bool) error {
	for _, f := range slices.Concat(split.Runs...) {
		var err error
		switch l.how.By {
		case formats.Bloom:
			err = l.chargeBloom(f, hit)
		case formats.Lookup:
			if f.Level > l.how.BelowLevel && !l.lookedUp[f.ID] && (hit || split.Merge && l.keysWithin(f.MinKey, f.MaxKey) > 0) {
				l.lookedUp[f.ID] = true
				err = l.charge(f, l.Encoding.Sources)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// chargeBloom reads the footer, and the keys if it admits one. Whether the filter errs is drawn.
func (l *locator) chargeBloom(f *formats.File, hit bool) error {
	if err := l.charge(f, nil); err != nil {
		return err
	}
	within := l.keysWithin(f.MinKey, f.MaxKey)
	l.Work.MergeRows += int64(within)
	l.Ledger.Join.Comparisons += int64(within)
	chance := rand.New(rand.NewPCG(uint64(f.ID), uint64(l.LastID()))).Float64()
	if hit || chance < l.Encoding.FalseHit(f.Rows, float64(within)) {
		return l.charge(f, []int{rows.KeyColumn})
	}
	return nil
}

// charge pays for opening a file and reading some columns of it, and reads no row.
func (p *Plane) charge(f *formats.File, columns []int) error {
	return p.dryRun(func() error {
		file, err := p.open(f, p.Work)
		if err != nil {
			return err
		}
		defer file.close()
		for group := 0; group < len(file.Groups) && columns != nil; group++ {
			if _, err := file.group(group, p.Encoding.FileColumns(columns)); err != nil {
				return err
			}
			p.Work.MergeRows += file.Groups[group].Rows
		}
		return nil
	})
}

// dryRun pays for some work in full, while every file seems empty to it.
func (p *Plane) dryRun(work func() error) error {
	p.dry = true
	defer func() { p.dry = false }()
	return work()
}
