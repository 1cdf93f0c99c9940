package ledger

import "testing"

func TestAWeightThatIsNoWholeNumberEvensOut(t *testing.T) {
	weight := NewWeight(2.25)
	var total Work
	for range 1000 {
		var task Task
		task.Piece(Write).Puts, task.Piece(Commit).Gets = 1, 1
		weight.Apply(&task, 8)
		if total.Add(task.Total()); len(task.Pieces(Write)) != 3 {
			t.Fatalf("%d workers can share the files of 2.25 shards", len(task.Pieces(Write)))
		}
	}
	if total.Puts < 2245 || total.Puts > 2255 || total.Gets != 1000 {
		t.Errorf("%d files were written and %d metadata files read, want 2250 and 1000", total.Puts, total.Gets)
	}
}

func TestManyWorkersGetOnePieceEach(t *testing.T) {
	var task Task
	task.Piece(Write).WriteBytes, task.Piece(Write).WriteBytes = 1000, 3000
	w := NewWeight(500)
	w.Apply(&task, 100)
	if pieces := task.Pieces(Write); len(pieces) != 100 || pieces[99].WriteBytes != 20_000 || task.Total().WriteBytes != 2_000_000 {
		t.Errorf("%d pieces have %d bytes", len(pieces), task.Total().WriteBytes)
	}
}
