package grid

import (
	"slices"
	"testing"
)

func TestRemarksSayWhereTheyHold(t *testing.T) {
	var r Remarks[string]
	for remark, points := range map[string][]int{
		"all": {0, 1, 2, 3, 4, 5}, "one": {3, 3}, "column": {1, 3, 5}, "rows": {0, 1, 4, 5}, "scattered": {2, 5},
	} {
		for _, point := range points {
			r.Add(point, remark)
		}
	}
	var got []string
	r.Each(Grid{{"a", []string{"1", "2", "3"}}, {"b", []string{"x", "y"}}}, func(remark, suffix string) {
		got = append(got, remark+suffix)
	})
	slices.Sort(got)
	want := []string{
		"all", "column (where b = y)", "one (where a = 2 and b = y)", "rows (where a = 1 or 3)",
		"scattered (at 2 of 6 points, first where a = 2 and b = x)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
