package scenarios

import (
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/stats/grid"
	"github.com/wabench/wabench/internal/text/units"
)

const sweepKey = "sweep"

// Points returns a scenario without a sweep for each combination of the sweep's values, with the
// last key changing fastest. Without a sweep, that is s alone.
func (s *Scenario) Points() ([]*Scenario, error) {
	if len(s.Sweep) == 0 {
		return []*Scenario{s}, nil
	}
	o := origin{root: tableNode()}
	if s.origin != nil {
		o = *s.origin
	}
	// The points come from the fields, so a printed scenario has the same ones. The file only
	// lends its lines.
	doc := s.document()
	axes := doc.remove(sweepKey).children
	for i, axis := range axes {
		if written := o.root.child(sweepKey).child(axis.key); written != nil && slices.Equal(valuesOf(written), s.Sweep[i].Values) {
			axes[i] = written
		}
	}
	var d decoder
	if d.checkAxes(doc, axes); len(d.errs) > 0 {
		return nil, join(d.errs)
	}
	points := d.decodePoints(doc, axes, s.Name)
	if err := join(d.errs); err != nil {
		return nil, err
	}
	g := gridOf(axes)
	for i, p := range points {
		p.origin = &origin{root: new(decoder).atPoint(o.root, axes, g, i), dropped: o.dropped}
	}
	return points, nil
}

// decodeSwept is decode for a document that may have a sweep. Each point has to be valid, but the
// document need not be without the swept keys.
func (d *decoder) decodeSwept(root *node, stem string) *Scenario {
	axes := axesOf(root)
	if len(axes) == 0 {
		return d.decode(root, stem)
	}
	before := len(d.errs)
	targets := d.checkAxes(root, axes)
	if len(d.errs) > before {
		return nil
	}
	points := d.decodePoints(root, axes, stem)
	if len(d.errs) > before {
		return nil
	}
	docs := make([]*node, len(points))
	for i, p := range points {
		docs[i] = p.document()
	}
	s, g := points[0], gridOf(axes)
	for i, axis := range axes {
		var understood []*node
		for j := range axis.children {
			understood = append(understood, docs[j*g.Stride(i)].find(targets[i][0]))
		}
		s.Sweep = append(s.Sweep, d.describeAxis(axis, understood, targets[i][0].isOption()))
	}
	s.amendments = amendmentsOf(docs, slices.Concat(targets...))
	return s
}

// axesOf returns the lists of a document's sweep, each under its whole path, in the file's order.
func axesOf(root *node) []*node {
	sweep := root.child(sweepKey)
	if sweep == nil || sweep.kind != tableKind {
		return nil
	}
	sweep.flatten()
	for _, axis := range sweep.children {
		axis.key = strings.Join(splitPath(axis.key), ".")
	}
	slices.SortStableFunc(sweep.children, func(a, b *node) int { return byLine(a.at.line, b.at.line) })
	return sweep.children
}

func valuesOf(axis *node) (values []string) {
	for _, n := range axis.children {
		if n.scalar() {
			values = append(values, n.text)
		} else {
			values = append(values, inline(n.portable()))
		}
	}
	return values
}

func gridOf(axes []*node) (g grid.Grid) {
	for _, axis := range axes {
		g = append(g, grid.Axis{Path: axis.key, Values: valuesOf(axis)})
	}
	return g
}

// checkAxes checks all that does not depend on a value, and returns the keys that each axis sets.
func (d *decoder) checkAxes(root *node, axes []*node) (targets [][]address) {
	points := 1.0
	for _, axis := range axes {
		failf := func(format string, args ...any) {
			d.errs = append(d.errs, axis.at.errorf(sweepKey+"."+axis.key, format, args...))
		}
		before := len(d.errs)
		own := d.targets(root, axis.key, axis.at)
		clash := slices.IndexFunc(targets, func(other []address) bool { return overlap(own, other) })
		switch {
		case len(d.errs) > before:
		case axis.kind != listKind:
			failf(`must be a list of values such as ["1 min", "5 min"], not %s`, describe(axis))
		case len(axis.children) == 0:
			failf("is empty; list the values to try")
		case own[0].fixed() != "":
			failf("cannot be swept; %s", own[0].fixed())
		case clash >= 0:
			failf("overlaps %s, which is swept too", axes[clash].key)
		default:
			if points *= float64(len(axis.children)); points > maxPoints {
				failf("with this key the sweep has %.0f points, and the limit is %d", points, maxPoints)
				return nil
			}
		}
		targets = append(targets, own)
	}
	return targets
}

// decodePoints reports each mistake once, with the values that lead to it.
func (d *decoder) decodePoints(root *node, axes []*node, stem string) (points []*Scenario) {
	g := gridOf(axes)
	var mistakes grid.Remarks[Error]
	for i := range g.Len() {
		var own decoder
		doc := own.atPoint(root, axes, g, i)
		points = append(points, own.decode(doc, stem))
		if i == 0 {
			size := doc.size()
			if len(own.errs) == 0 {
				size = max(size, points[0].document().size())
			}
			if size*g.Len() > maxSweptValues {
				d.errs = append(d.errs, axes[0].at.errorf(sweepKey, "%d points of %d values each are more than the limit of %s values",
					g.Len(), size, units.ExactCount(maxSweptValues)))
				return nil
			}
		}
		for _, err := range own.errs {
			mistakes.Add(i, *err)
		}
	}
	mistakes.Each(g, func(err Error, suffix string) {
		err.Message += suffix
		d.errs = append(d.errs, &err)
	})
	return points
}

// atPoint returns a copy of a document with the values of one point, as --set would put them,
// and without the sweep.
func (d *decoder) atPoint(root *node, axes []*node, g grid.Grid, point int) *node {
	plain, sweep := *root, root.child(sweepKey)
	plain.children = slices.DeleteFunc(slices.Clone(root.children), func(c *node) bool { return c == sweep })
	doc := plain.clone()
	for i, axis := range axes {
		value := axis.children[g.Index(point, i)].clone()
		value.swept = true
		override{d, value.at, sweepKey + "." + axis.key, value}.intoTable(doc, "", splitPath(axis.key))
	}
	return doc
}

func sweepNode(sweep []Axis) *node {
	table := tableNode()
	for _, axis := range sweep {
		table.add(axis.Path, listNode(axis.Values, func(text string) *node {
			if n := overrideValue(text); !n.scalar() {
				return n.portable()
			}
			return bareNode(text)
		}))
	}
	return when(len(sweep) > 0, table)
}

// amendment corrects the printed first point of a sweep at a key that depends on a swept one. A
// profile's latencies must be left out, or they would hold for all profiles; a window that the
// first point's locality has no use for must be put back.
type amendment struct {
	at address
	// value is nil for a key to leave out.
	value *node
}

func amendmentsOf(docs []*node, swept []address) (amendments []amendment) {
	seen, differs := map[string]string{}, map[string]bool{}
	for i, doc := range docs {
		doc.walk(nil, func(at address, n *node) bool {
			if at.within(swept) {
				return false
			}
			if !n.scalar() {
				return true
			}
			key := strings.Join(at, "\n")
			switch text, known := seen[key]; {
			case !known:
				if seen[key] = n.text; i > 0 {
					amendments = append(amendments, amendment{at, n})
				}
			case text != n.text && !differs[key]:
				differs[key] = true
				amendments = append(amendments, amendment{at, nil})
			}
			return false
		})
	}
	return amendments
}

func (a amendment) apply(doc *node) {
	last := len(a.at) - 1
	switch parent := doc.find(a.at[:last]); {
	case parent == nil:
	case a.value == nil:
		parent.remove(a.at[last])
	default:
		parent.put(a.at[last], a.value.clone())
	}
}

// selectAxes fits the sweep to the systems that remain of all. An axis of one that is gone would
// only repeat the same runs. The root of s.origin must be its own.
func (s *Scenario) selectAxes(all []System) {
	list, labels := listNode(all, System.node), []string{}
	for _, system := range all {
		labels = append(labels, system.Label)
	}
	written := tableNode()
	if n := s.origin.root.child(sweepKey); n != nil {
		written = n.clone()
	}
	s.origin.root.put(sweepKey, written)
	var kept []Axis
	for _, axis := range s.Sweep {
		if keys := splitPath(axis.Path); len(keys) > 2 && strings.EqualFold(keys[0], "systems") && keys[1] != wordAll {
			if entries, rest := findEntries(list, labels, keys[1:]); entries != nil {
				label := labels[entries[0]]
				if labelled(s.Systems, label) < 0 {
					continue
				}
				// An index would now mean another system.
				if list.index(keys[1]) >= 0 {
					path := strings.Join(append([]string{keys[0], label}, rest...), ".")
					written.add(path, written.remove(axis.Path))
					axis.Path = path
				}
			}
		}
		kept = append(kept, axis)
	}
	s.Sweep = kept
}
