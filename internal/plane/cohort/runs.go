package cohort

import (
	"cmp"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/workload/cohorts"
)

// runs is the order of a file that was copied together from others: stretches of ordered keys that
// do not overlap. Where a writer cuts such a file again, new rows stay with the old ones that they
// were written next to. Nil is a file in key order, or in none that is known.
type runs []cohorts.Ages

// mostRuns, with the gaps between them, are all that a profile can tell apart.
const mostRuns = 8

// then adds the runs of a piece, which may be nil.
func (r runs) then(rows *piece, own runs) runs {
	if own == nil {
		own = runs{{From: rows.from, To: rows.to}}
	}
	for _, run := range own {
		run.From, run.To = max(run.From, rows.from), min(run.To, rows.to)
		switch last := len(r) - 1; {
		case run.From >= run.To:
		case last >= 0 && math.Abs(run.From-r[last].To) <= 1:
			r[last].To = run.To
		default:
			r = append(r, run)
		}
	}
	return r
}

// kept returns a copy for a closed file, or nil if the runs say nothing or overlap.
func (r runs) kept() runs {
	if len(r) < 2 || len(r) > mostRuns {
		return nil
	}
	sorted := slices.SortedFunc(slices.Values(r), func(a, b cohorts.Ages) int { return cmp.Compare(a.From, b.From) })
	for i, run := range sorted[1:] {
		// Bounds are rounded outwards, so neighbours may share one key.
		if run.From+1 < sorted[i].To {
			return nil
		}
	}
	return slices.Clone(r)
}

// cut parts the runs of a piece after so many of its rows.
func (r runs) cut(p *piece, rows float64) (head, rest runs) {
	spreads, keys := make([]*cohorts.Profile, len(r)), 0.0
	for i, run := range r {
		spreads[i] = p.spread.Within(run)
		keys += spreads[i].Keys()
	}
	keys *= rows / p.rows
	for i, run := range r {
		if keys < spreads[i].Keys() {
			at := math.Round(spreads[i].AgeAt(keys))
			return append(r[:i:i], cohorts.Ages{From: run.From, To: at}), append(runs{{From: at, To: run.To}}, r[i+1:]...)
		}
		keys -= spreads[i].Keys()
	}
	return r, nil
}

// of returns so many rows of a piece, which lie in these of its runs. It fails if there are none.
func (r runs) of(p piece, rows float64) (_ piece, ok bool) {
	layers, from, to := make([]cohorts.Layer, 0, len(r)), math.Inf(1), math.Inf(-1)
	for _, run := range r {
		if spread := p.spread.Within(run); spread.Keys() > 0 {
			layers, from, to = append(layers, cohorts.Layer{Profile: spread, Weight: 1, Reach: 1}), min(from, run.From), max(to, run.To)
		}
	}
	p.spread, p.rows, p.from, p.to = cohorts.Sum(layers, cohorts.AllAges), rows, max(p.from, from), min(p.to, to)
	return p, p.from < p.to
}
