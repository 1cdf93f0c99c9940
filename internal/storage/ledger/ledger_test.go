package ledger

import (
	"reflect"
	"slices"
	"testing"
)

// A field that Add forgot would be missing from every total.
func TestAddTakesEveryField(t *testing.T) {
	var w Work
	fields := reflect.ValueOf(&w).Elem()
	for i := range fields.NumField() {
		fields.Field(i).SetInt(int64(i + 1))
	}
	w.Add(w)
	for i := range fields.NumField() {
		if got := fields.Field(i).Int(); got != int64(2*(i+1)) {
			t.Errorf("%s = %d", fields.Type().Field(i).Name, got)
		}
	}
}

func TestAListingTakesARequestForEachThousandFiles(t *testing.T) {
	for files, want := range map[int]int64{0: 1, 1: 1, 1000: 1, 1001: 2, 2500: 3} {
		if got := List(files); got != (Work{Lists: want}) {
			t.Errorf("%d files: %+v", files, got)
		}
	}
}

func gets(task *Task, stage Stage) (all []int64) {
	for _, w := range task.Pieces(stage) {
		all = append(all, w.Gets)
	}
	return all
}

func TestPiecesStayApartAndInOrder(t *testing.T) {
	var task Task
	var want []int64
	for i := range int64(600) {
		task.Piece(Scan).Gets = i
		task.Piece(Write).Puts = 1
		want = append(want, i)
	}
	if got := gets(&task, Scan); !slices.Equal(got, want) || task.Total() != (Work{Gets: 599 * 300, Puts: 600}) {
		t.Errorf("pieces %v, in all %+v", got, task.Total())
	}
}

func TestResetLeavesNothingInThePiecesThatItKeeps(t *testing.T) {
	task := Task{DataRows: 5, Created: []string{"a"}}
	task.Piece(Scan).Gets = 7
	task.Reset()
	if w := task.Piece(Scan); *w != (Work{}) || task.Total() != (Work{}) || task.DataRows != 0 || task.Created != nil {
		t.Errorf("a new piece has %+v in %+v", *w, task)
	}
}

func TestAbsorb(t *testing.T) {
	task := Task{DataRows: 1, DataFiles: 1, Created: []string{"a"}, Written: [Kinds]int64{Data: 10}}
	other := Task{DataRows: 2, DataFiles: 3, Created: []string{"b"}, Written: [Kinds]int64{Data: 5, Metadata: 4}, Unstored: [Kinds]int64{Metadata: 4}}
	task.Piece(Scan).Gets, other.Piece(Scan).Gets = 1, 2
	task.Absorb(&other)
	if !slices.Equal(gets(&task, Scan), []int64{1, 2}) || task.DataRows != 3 || task.DataFiles != 4 || !slices.Equal(task.Created, []string{"a", "b"}) ||
		task.Written != [Kinds]int64{Data: 15, Metadata: 4} || task.Unstored != other.Unstored {
		t.Errorf("got %+v", task)
	}
}

func TestTowardIsAWeightedMean(t *testing.T) {
	from, to := Work{Gets: 10, ReadBytes: 4e18, ReplayTasks: 50}, Work{Gets: 30, ReadBytes: 8e18}
	for share, want := range map[float64]Work{0: from, 1: to, 0.2: {Gets: 14, ReadBytes: 4.8e18, ReplayTasks: 40}} {
		if got := from.Toward(to, share); got != want {
			t.Errorf("at %v: %+v, want %+v", share, got, want)
		}
	}
}
