// Package grid numbers the points of a sweep, and names them in messages.
package grid

import (
	"fmt"
	"slices"
	"strings"
)

// Axis is a key and the values that it takes.
type Axis struct {
	Path   string
	Values []string
}

// Grid is every combination of its axes' values, numbered from 0 with the last axis changing
// fastest. Without axes it has one point.
type Grid []Axis

// Len counts the points.
func (g Grid) Len() int {
	n := 1
	for _, axis := range g {
		n *= len(axis.Values)
	}
	return n
}

// Stride is the distance between two points that differ by one step along an axis.
func (g Grid) Stride(axis int) int { return g[axis+1:].Len() }

// Index says which of an axis's values a point has.
func (g Grid) Index(point, axis int) int { return point / g.Stride(axis) % len(g[axis].Values) }

// Where describes some distinct points, as in "where a = 1 or 2 and b = x". It leaves out the axes
// that make no difference, and so is empty for all points.
func (g Grid) Where(points ...int) string {
	var terms []string
	covered := 1
	for i, axis := range g {
		var values []string
		for j, value := range axis.Values {
			if slices.ContainsFunc(points, func(p int) bool { return g.Index(p, i) == j }) {
				values = append(values, value)
			}
		}
		if covered *= len(values); len(values) < len(axis.Values) {
			terms = append(terms, axis.Path+" = "+strings.Join(values, " or "))
		}
	}
	switch {
	case covered > len(points):
		return fmt.Sprintf("at %d of %d points, first %s", len(points), g.Len(), g.Where(points[0]))
	case len(terms) == 0:
		return ""
	}
	return "where " + strings.Join(terms, " and ")
}

// Remarks gathers what is said at the points of a grid, so that each thing is said once. The zero
// value is empty.
type Remarks[T comparable] struct {
	said   []T
	points map[T][]int
}

// Add records remarks about a point.
func (r *Remarks[T]) Add(point int, remarks ...T) {
	if r.points == nil {
		r.points = map[T][]int{}
	}
	for _, remark := range remarks {
		at, known := r.points[remark]
		if !known {
			r.said = append(r.said, remark)
		}
		if !slices.Contains(at, point) {
			r.points[remark] = append(at, point)
		}
	}
}

// Each visits the remarks in the order in which they were first made. suffix says in brackets
// where one holds, and is empty if that is everywhere.
func (r *Remarks[T]) Each(g Grid, visit func(remark T, suffix string)) {
	for _, remark := range r.said {
		suffix := g.Where(r.points[remark]...)
		if suffix != "" {
			suffix = " (" + suffix + ")"
		}
		visit(remark, suffix)
	}
}
