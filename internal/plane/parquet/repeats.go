package parquet

import (
	"errors"
	"slices"

	"github.com/wabench/wabench/formats"
)

// Repeats implements [plane.RowWork], as the writer's in-memory map from key to position.
func (p *Plane) Repeats(handle formats.Changes, written []*formats.File) ([]formats.Hit, error) {
	c, err := unwrap(handle)
	if err != nil {
		return nil, err
	}
	replacedBy := make([]int32, len(c.at)) // zero for none: the first change replaces nothing
	for change, earlier := range c.replaced() {
		if earlier != absent {
			replacedBy[earlier] = int32(change)
		}
	}
	stored := slices.DeleteFunc(indexes(len(c.at)), c.isDelete)
	var hits []formats.Hit
	for _, f := range written {
		if f.Rows > int64(len(stored)) {
			return nil, errors.New("the files hold more rows than the changes")
		}
		found := &marks{changes: c}
		for position, change := range stored[:f.Rows] {
			if by := replacedBy[change]; by != 0 {
				found.add(int64(position), by)
			}
		}
		stored, hits = stored[f.Rows:], found.appendTo(hits, f)
	}
	return hits, nil
}
