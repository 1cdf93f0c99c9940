package spread

import (
	"math"
	"testing"
)

func TestMarginIsStudents(t *testing.T) {
	// The deviation is 1.5811, and tables give 2.776 for four degrees of freedom.
	got := Of([]float64{1, 2, 3, 4, 5})
	if got.Mean != 3 || got.Seeds != 5 || math.Abs(got.Margin-1.963) > 0.001 {
		t.Errorf("got %+v", got)
	}
	if !got.Overlaps(Of([]float64{4.9})) || got.Overlaps(Of([]float64{5})) {
		t.Errorf("%+v should reach 4.9 and not 5", got)
	}
}
