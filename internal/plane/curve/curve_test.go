package curve

import (
	"slices"
	"testing"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

// grid has every point of a square, with y changing fastest.
func grid(side int64) (x, y *rows.Column) {
	x, y = &rows.Column{Type: rows.BigInt}, &rows.Column{Type: rows.BigInt}
	for i := range side * side {
		x.AppendInt(i / side)
		y.AppendInt(i % side)
	}
	return x, y
}

func TestOrders(t *testing.T) {
	x, y := grid(4)
	z := []int32{0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15}
	for along, want := range map[formats.Curve][]int32{formats.ZOrder: z, formats.ZOrderOfBytes: z} {
		if got := Order(along, []*rows.Column{x, y}); !slices.Equal(got, want) {
			t.Errorf("curve %d gives %v", along, got)
		}
	}
	if got := Order(formats.Linear, []*rows.Column{y, x}); !slices.Equal(got[:5], []int32{0, 4, 8, 12, 1}) {
		t.Errorf("a sort by y gives %v", got)
	}
}

func TestHilbertOnlyStepsToNeighbours(t *testing.T) {
	x, y := grid(16)
	order := Order(formats.Hilbert, []*rows.Column{x, y})
	for i, b := range order[1:] {
		a := order[i]
		if dx, dy := x.Ints[a]-x.Ints[b], y.Ints[a]-y.Ints[b]; dx*dx+dy*dy != 1 {
			t.Fatalf("step %d goes from row %d to row %d", i, a, b)
		}
	}
}

func TestNullsAndNegativesComeFirst(t *testing.T) {
	c := &rows.Column{Type: rows.Int}
	c.AppendInt(3)
	c.AppendInt(-2)
	c.AppendNull()
	for _, along := range []formats.Curve{formats.Linear, formats.ZOrderOfBytes, formats.ZOrder, formats.Hilbert} {
		if got := Order(along, []*rows.Column{c}); !slices.Equal(got, []int32{2, 1, 0}) {
			t.Errorf("curve %d gives %v", along, got)
		}
	}
}
