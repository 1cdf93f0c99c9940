package cohort

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/workload/cohorts"
)

// merge writes sorted runs as one. Between any two neighbouring bounds of their files, each run
// has at most one file, and those files are stacked.
func (p *Plane) merge(split *formats.Split, r sink, keepTombstones bool, resolved formats.Changes) error {
	if !slices.Contains(p.Encoding.Sources, plane.Sequence) {
		return errors.New("this system's files have no sequence numbers to merge by")
	}
	files := slices.Concat(split.Runs...)
	slices.SortStableFunc(files, func(a, b *formats.File) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(b.MaxSeq, a.MaxSeq))
	})
	newestFirst, bounds := make([]*piece, 0, len(files)), make([]float64, 0, 2*len(files))
	// With vectors, the live rows above level 0 have no key in common, and hide none.
	hiding := len(files)
	for _, f := range files {
		file, err := rowsOf(f)
		if err != nil {
			return err
		}
		p.chargeCopying(file, len(split.Runs) > 1)
		rows := &file.piece
		if f.Level == 0 && resolved != nil {
			rows = p.resolved(file.piece)
		} else if file.marked != nil {
			rows = new(file.piece)
			p.applyHit(rows, file.liveRows(), file.liveSpread(), &mark{})
		}
		if f.Level > 0 && p.Encoding.Vectors != nil {
			hiding = min(hiding, len(newestFirst))
		}
		if rows != nil && rows.rows > 0 {
			newestFirst, bounds = append(newestFirst, rows), append(bounds, rows.from, rows.to)
		}
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)

	var present []*piece
	var layers []cohorts.Layer
	for i, from := range bounds[:max(len(bounds)-1, 0)] {
		merged := piece{from: from, to: bounds[i+1]}
		ages := cohorts.Ages{From: from, To: merged.to}
		present, layers = present[:0], layers[:0]
		for n, rows := range newestFirst {
			if rows.from > from || rows.to <= from {
				continue
			}
			layer := rows.layer(1)
			if n >= hiding {
				layer.Reach = 0
			}
			if !p.keys.Ordered() {
				layer.Weight, ages = layer.Weight*(merged.to-from)/(rows.to-rows.from), cohorts.AllAges
			}
			present, layers = append(present, rows), append(layers, layer)
		}
		spread, left := cohorts.Stack(layers, ages)
		if !keepTombstones {
			spread = spread.WithoutTombstones()
		}
		if spread.Keys() < negligibleRows {
			continue
		}
		for n, rows := range present {
			if merged.blank > 0 {
				// The rows that this one is hidden by take its values where they have none.
				hidden := cohorts.Sum(layers[n:n+1], ages).Keys() - left[n]
				merged.blank *= 1 - float32(min(hidden/merged.rows, 1))*(1-rows.blank)
			}
			if left[n] >= negligibleRows || merged.rows == 0 {
				merged.mix(merged.rows, &rows.traits, left[n])
				merged.rows += left[n]
			}
		}
		merged.rows = spread.Keys()
		p.respread(&merged, spread)
		p.measureGaps(&merged)
		r.write(merged)
	}
	return nil
}

// negligibleRows are what rounding leaves of rows that are all gone.
const negligibleRows = 1e-3

// coverNode is the equality delete files of some commits, taken together. Most data files of a
// task have the same newest ones, so the nodes form a tree with the newest at its root.
type coverNode struct {
	file     *formats.File
	children []*coverNode
	// These are set in the node of a commit's last file, once a data file has needed them.
	cover  *cohorts.Profile
	hazard *cohorts.Hazard
}

func (n *coverNode) child(f *formats.File) *coverNode {
	for _, child := range slices.Backward(n.children) {
		if child.file == f {
			return child
		}
	}
	n.children = append(n.children, &coverNode{file: f})
	return n.children[len(n.children)-1]
}

func (n *coverNode) hazardOfCover() *cohorts.Hazard {
	if n.hazard == nil {
		n.hazard = n.cover.Hazard()
	}
	return n.hazard
}

// coverOf adds the delete files of one commit, which have no key in common, to those of newer ones, which are independent of them.
func coverOf(newer *cohorts.Profile, commit []*formats.File) *cohorts.Profile {
	var layers []cohorts.Layer
	for _, f := range commit {
		if file, ok := f.Contents.(*rowFile); ok && !file.isIdle {
			layers = append(layers, file.layer(1))
		}
	}
	own := cohorts.Layer{Profile: cohorts.Sum(layers, cohorts.AllAges), Weight: 1, Reach: 1}
	cover, _ := cohorts.Stack([]cohorts.Layer{{Profile: newer, Weight: 1, Reach: 1}, own}, cohorts.AllAges)
	return cover
}

// equalityHazard is what a split's equality deletes, which were just charged for, do to its rows.
func (p *Plane) equalityHazard(deletes *formats.Deletes) *cohorts.Hazard {
	if p.goesByPile(deletes) {
		return p.pile.hazard(p.applying)
	}
	node, newer := &p.covers, &p.covers
	end := len(p.applying)
	for i, f := range slices.Backward(p.applying) {
		node = node.child(f)
		if i > 0 && p.applying[i-1].MaxSeq == f.MaxSeq {
			continue
		}
		if node.cover == nil {
			node.cover = coverOf(newer.cover, p.applying[i:end])
		}
		newer, end = node, i
	}
	return node.hazardOfCover()
}
