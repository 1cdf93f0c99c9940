package series

import (
	"slices"
	"testing"
	"time"
)

func TestLongSeriesKeepTheirPeaksAndMeans(t *testing.T) {
	const points, spikeAt = 100_000, 31_415
	var r Recorder
	for i := range points + 1 {
		r.At(time.Duration(i)*time.Second, points*time.Second)
		r.Add("saw", float64(i%10))
		r.Add("spike", map[bool]float64{true: 7}[i == spikeAt])
	}
	all := r.ByName()
	times := all["time_s"]
	if len(times) > 2*windows+2 || len(all["saw"]) != len(times) || !slices.IsSorted(times) || times[len(times)-1] != points {
		t.Fatalf("%d times, up to %v", len(times), times[len(times)-1])
	}
	if at := slices.Index(all["spike"], 7); at < 0 || times[at] > spikeAt || times[at] < spikeAt-points/windows {
		t.Errorf("the spike is at index %d", at)
	}
	if mean := r.Track("saw").Mean(); mean != 4.5 {
		t.Errorf("the mean is %v, which must not depend on the points that are kept", mean)
	}
}
