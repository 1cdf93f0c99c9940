package series

import (
	"math"
	"testing"
)

func TestTimeMean(t *testing.T) {
	times, values := []float64{0, 10, 10, 30, 40}, []float64{1, 100, 4, math.NaN(), 7}
	for from, want := range map[float64]float64{0: (10*1 + 20*4) / 30.0, 5: (5*1 + 20*4) / 25.0, 20: 4, 35: 7} {
		if got := TrackOf(times, values, from).Mean(); got != want {
			t.Errorf("from %v s: %v, want %v", from, got, want)
		}
	}
}

func TestSummarizeWeighsByTimeAndSkipsGaps(t *testing.T) {
	f := map[string]float64{}
	TrackOf([]float64{0, 30, 40, 100}, []float64{1, 5, math.NaN(), 3}, 0).Summarize(f, "x")
	if f["x"] != 3 || f["x_max"] != 5 || f["x_mean"] != 2 {
		t.Errorf("got %v, want 3 at the end, 5 at most and a mean of 2", f)
	}
}
