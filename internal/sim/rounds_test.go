package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const day = 24 * time.Hour

// A tooth rises from 0 to 1 in each cycle, so every true mean over whole cycles is a half.
func TestEachPointIsTheMeanOfAWholeTooth(t *testing.T) {
	for _, c := range []struct{ end, cycle time.Duration }{{7 * day, time.Hour}, {30 * day, 6 * time.Hour}, {30 * day, day}, {9 * day, day}, {200 * time.Minute, 7 * time.Minute}} {
		for seed := range uint64(5) {
			s := sampleCycles(rand.New(rand.NewPCG(seed, 0)), c.end, c.cycle)
			if len(s.times) < 100 || s.times[0] < 0 || s.times[len(s.times)-1] >= c.end {
				t.Fatalf("%v: %d rounds, from %v to %v", c, len(s.times), s.times[0], s.times[len(s.times)-1])
			}
			for point := range slices.Chunk(s.times, s.perPoint) {
				var mean float64
				for _, at := range point {
					mean += float64(at%c.cycle) / float64(c.cycle) / float64(s.perPoint)
				}
				if math.Abs(mean-0.5) > 1e-6 {
					t.Errorf("%v, seed %d: the point at %v has a mean of %v", c, seed, point[0], mean)
				}
			}
		}
	}
}

func TestAShortSpellOfEachCycleIsSampledAsOftenAsItLasts(t *testing.T) {
	s := sampleCycles(rand.New(rand.NewPCG(1, 0)), 30*day, time.Hour)
	during := slices.DeleteFunc(slices.Clone(s.times), func(at time.Duration) bool { return at%time.Hour >= 5*time.Minute })
	if want := len(s.times) / 12; len(during) != want {
		t.Errorf("%d of %d rounds fall in the first five minutes of an hour, want %d", len(during), len(s.times), want)
	}
}
