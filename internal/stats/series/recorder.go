package series

import (
	"math"
	"slices"
	"time"
)

// windows is how many stretches of time a long series is cut into. Each keeps two points.
const windows = 1000

// Recorder holds series that share their times, which come first. Its zero value is empty.
type Recorder struct {
	names  []string
	series [][]float64
	tracks []Track
	// next is the series that gets the next value.
	next int
	// windowSeconds is a run's length over windows.
	windowSeconds float64
}

// At starts a point. Every point must add the same names in the same order.
func (r *Recorder) At(time, end time.Duration) {
	r.windowSeconds = end.Seconds() / windows
	if len(r.series) > 0 && len(r.series[0]) >= 4*windows {
		r.thin()
	}
	r.next = 0
	r.Add("time_s", time.Seconds())
}

// Add gives the present point a value.
func (r *Recorder) Add(name string, value float64) {
	if r.next == len(r.names) {
		r.names, r.series, r.tracks = append(r.names, name), append(r.series, nil), append(r.tracks, Track{})
	}
	r.series[r.next] = append(r.series[r.next], value)
	r.tracks[r.next].Add(r.series[0][len(r.series[0])-1], value)
	r.next++
}

// thin leaves each window its first time with the peak of every series, and its last point.
func (r *Recorder) thin() {
	times, kept := r.series[0], 0
	window := func(i int) int { return int(times[i] / r.windowSeconds) }
	for from, to := 0, 0; from < len(times); from = to {
		for to < len(times) && window(to) == window(from) {
			to++
		}
		for i, s := range r.series {
			peak, last := s[from], s[to-1]
			for _, v := range s[from:to] {
				if i > 0 && to-from > 2 && (v > peak || math.IsNaN(peak)) {
					peak = v
				}
			}
			if s[kept] = peak; to-from > 1 {
				s[kept+1] = last
			}
		}
		kept += min(to-from, 2)
	}
	for i := range r.series {
		r.series[i] = r.series[i][:kept]
	}
}

// ByName returns the series, thinned if they are long.
func (r *Recorder) ByName() map[string][]float64 {
	if len(r.series) > 0 && len(r.series[0]) > 2*windows {
		r.thin()
	}
	all := map[string][]float64{}
	for i, name := range r.names {
		all[name] = r.series[i]
	}
	return all
}

// Track returns what is known of all of a series' values, or nil if there is no such series.
func (r *Recorder) Track(name string) *Track {
	if i := slices.Index(r.names, name); i >= 0 {
		return &r.tracks[i]
	}
	return nil
}
