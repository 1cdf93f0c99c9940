package rows

import "slices"

// Combine says what a column keeps of a row's versions.
type Combine uint8

// The ways. Sum, Min and Max pass over nulls.
const (
	Last Combine = iota
	LastNonNull
	First
	FirstNonNull
	Sum
	Min
	Max
)

// Merge is how the versions of a row combine. A table that has one gets no deletes.
type Merge struct {
	// Columns stand beside the schema's fields.
	Columns []ColumnMerge
	// Whole says that one version wins in all columns.
	Whole bool
}

// ColumnMerge is the rule of one column.
type ColumnMerge struct {
	Combine Combine
	// By, unless zero, is the column that orders the versions for Last. The highest value wins, and
	// of equal ones the later; a null loses.
	By int
}

// WithOrdering adds to some columns those that order them.
func (m *Merge) WithOrdering(columns []int) []int {
	for _, column := range columns {
		if column > KeyColumn && m.Columns[column].By != 0 && !slices.Contains(columns, m.Columns[column].By) {
			columns = append(slices.Clip(columns), m.Columns[column].By)
		}
	}
	return columns
}
