package sizing

import (
	"slices"

	"github.com/wabench/wabench/formats"
	order "github.com/wabench/wabench/internal/plane/curve"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Order is the sample's rows along a curve.
type Order struct {
	*formats.Clustering
	sample *Sample
	rows   []int32
}

// Order orders the sample.
func (s *Sample) Order(c *formats.Clustering) *Order {
	var by []*rows.Column
	for _, column := range c.Columns {
		by = append(by, &s.values[column])
	}
	return &Order{c, s, order.Order(c.Curve, by)}
}

// Bounds gives a column's lowest and highest value between two shares of the curve. They are empty
// if all are null, and ok is false for a column that the curve does not follow.
func (o *Order) Bounds(column int, from, to float64) (lowest, highest formats.Key, ok bool) {
	if !slices.Contains(o.Columns, column) {
		return "", "", false
	}
	n, values := float64(len(o.rows)), &o.sample.values[column]
	// The neighbours on both sides stand for the rows that the sample lacks.
	for _, row := range o.rows[max(int(from*n)-1, 0):min(int(to*n)+1, len(o.rows))] {
		if values.IsNull(int(row)) {
			continue
		}
		key := formats.Key(values.Key(int(row)))
		if highest = max(highest, key); lowest == "" || key < lowest {
			lowest = key
		}
	}
	return lowest, highest, true
}
