package capacity

import (
	"math"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/engine"
)

const day = 24 * time.Hour

// commits shows a meter a commit each minute, of so much work that the writers share. It returns when a search stops them.
func commits(s *Search, end time.Duration, work func(at time.Duration) (seconds, floor float64)) (*Meter, time.Duration) {
	m, at := NewMeter(end, s.Workers), time.Minute
	for follows := false; at <= end && !s.Stops(m, at); {
		seconds, floor := work(at)
		t := Task{Pool: engine.Writers, IsCommit: true, Start: at, Deadline: time.Minute, Follows: follows, BusySeconds: seconds}
		t.Scaling.AddWait(engine.Seconds(seconds), seconds/floor, 1)
		t.Took = engine.Seconds(t.Scaling.Seconds(s.Workers[engine.Writers]))
		m.Busy(t.Pool, at, t.Took, seconds)
		follows = m.Matters(&t) && m.Add(t) && t.Took > 2*time.Minute
		at += max(t.Took, time.Minute)
	}
	return m, min(at, end)
}

func TestSearch(t *testing.T) {
	for name, c := range map[string]struct {
		work func(at time.Duration) (seconds, floor float64)
		// The fewest is the busiest minute's work over 42 s, unless the floor makes commits longer.
		fewest  int
		limited bool
	}{
		"idle":                  {func(time.Duration) (float64, float64) { return 1, 1 }, 1, false},
		"steady":                {func(time.Duration) (float64, float64) { return 4100, 1 }, 98, false},
		"growing":               {func(at time.Duration) (float64, float64) { return 100 * (1 + at.Hours()/24), 1 }, 74, false},
		"growing for five days": {func(at time.Duration) (float64, float64) { return 100 * (1 + min(at.Hours()/24, 5)), 1 }, 15, false},
		"one peak": {func(at time.Duration) (float64, float64) {
			return 10 + 400*math.Floor(1/(1+math.Floor(math.Abs((at-20*day).Hours())))), 1
		}, 10, false},
		"a floor of two minutes": {func(time.Duration) (float64, float64) { return 360, 120 }, 5, true},
	} {
		const end = 30 * day
		s, simulated := NewSearch(engine.Workers{engine.Writers: -1, engine.Compactors: 1}, end), time.Duration(0)
		for {
			m, at := commits(s, end, c.work)
			if simulated += at; !s.Next(m, at, false) && at == end {
				break
			}
		}
		got := s.Workers[engine.Writers]
		if got < c.fewest || got > c.fewest+c.fewest/5 || (s.Limit != nil) != c.limited || simulated > 5*end {
			t.Errorf("%s: %d writers after %.0f days, with the limit %+v; want %d", name, got, simulated.Hours()/24, s.Limit, c.fewest)
		}
	}
}

func TestTheBusiestHourNeedNotBeOnTheClock(t *testing.T) {
	m := NewMeter(day, engine.Workers{2, 2})
	m.Busy(engine.Writers, 90*time.Minute, time.Hour, 3600)
	if got := m.Utilization(engine.Writers); math.Abs(got-0.5) > 1e-9 || m.Utilization(engine.Compactors) != 0 {
		t.Errorf("got %v", got)
	}
}
