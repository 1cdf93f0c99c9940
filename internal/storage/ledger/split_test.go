package ledger

import (
	"slices"
	"testing"
)

func readBytes(task *Task) (each []int64) {
	for _, piece := range task.Pieces(Scan) {
		each = append(each, piece.ReadBytes)
	}
	return each
}

func TestSplit(t *testing.T) {
	for name, c := range map[string]struct {
		groups, readGroups, splitBytes int64
		reopens                        bool
		want                           []int64
	}{
		"a split for each row group":       {4, 4, 100, true, []int64{113, 110, 110, 110}},
		"no more splits than row groups":   {4, 4, 1, true, []int64{113, 110, 110, 110}},
		"several row groups to a split":    {4, 4, 200, true, []int64{212, 211}},
		"one process opens the file once":  {4, 4, 100, false, []int64{104, 103, 103, 103}},
		"pruned splits read their footers": {4, 1, 100, true, []int64{413, 10, 10, 10}},
		"one row group":                    {1, 1, 1, true, []int64{413}},
	} {
		var task Task
		piece := task.Piece(Scan)
		piece.ReadBytes = 413
		task.MaySplit(piece, Splittable{SizeBytes: 400, Groups: c.groups, ReadGroups: c.readGroups, Opening: Work{ReadBytes: 10}})
		task.Split(c.splitBytes, c.reopens)
		if got := readBytes(&task); !slices.Equal(got, c.want) {
			t.Errorf("%s: the pieces read %v, want %v", name, got, c.want)
		}
	}
}

func TestARepeatedScanRepeatsEachSplitsOpening(t *testing.T) {
	var task Task
	piece := task.Piece(Scan)
	piece.ReadBytes = 210
	task.MaySplit(piece, Splittable{SizeBytes: 200, Groups: 2, ReadGroups: 2, Opening: Work{ReadBytes: 10}})
	task.Repeat(piece, 2)
	task.Split(100, true)
	if got := readBytes(&task); !slices.Equal(got, []int64{330, 330}) {
		t.Errorf("the pieces read %v", got)
	}
}

func TestSpreadKeepsTheTotal(t *testing.T) {
	all := Work{11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}
	var task Task
	piece := task.Piece(Scan)
	*piece = all
	task.Spread(Scan, piece, 3)
	if got := readBytes(&task); task.Total() != all || !slices.Equal(got, []int64{5, 5, 5}) {
		t.Errorf("the pieces read %v, and add up to %+v", got, task.Total())
	}
}
