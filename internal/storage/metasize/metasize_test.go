package metasize

import (
	"math"
	"testing"
)

func TestALearnerFollowsFilesFromFewSamples(t *testing.T) {
	var learner Learner[string]
	samples := 0
	var rate Rate
	for call := range 10_000 {
		perEntry := int64(50)
		if call > 100 {
			perEntry = 60
		}
		rate, _ = learner.Rate("list", 1000, func(int) (Rate, error) {
			samples++
			return Measured(Of(700, 700), 10, Of(10*perEntry, 2000)), nil
		})
	}
	if stored, raw := rate.At(1000).Bytes(); samples > 15 || math.Abs(float64(stored)-60_700) > 200 || raw != 200_700 {
		t.Errorf("%d samples gave %d bytes, and %d uncompressed", samples, stored, raw)
	}
}

func TestDistinctCountsAWindow(t *testing.T) {
	var d Distinct
	const perTime, times = 2000, 50
	for time := range int32(times) {
		for i := range uint64(2 * perTime) { // each value comes at two times in a row
			d.Add(uint64(time)*perTime+i, time+1)
		}
	}
	for _, since := range []int32{1, 40, times, times + 1} {
		want := float64(times-since+2) * perTime
		if since > times {
			want = 0
		}
		if got := d.Since(since); math.Abs(got-want) > 0.07*want { // three standard errors
			t.Errorf("since %d: got %.0f, want %.0f", since, got, want)
		}
	}
}
