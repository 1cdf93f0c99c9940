package simulator

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/wabench/wabench/internal/stats/series"
)

// Series is a metric over time. NaN marks a moment without a value, such as a ratio while the
// table is empty, and is null in JSON.
type Series []float64

// MarshalJSON implements [json.Marshaler].
func (s Series) MarshalJSON() ([]byte, error) {
	values := make([]*float64, len(s))
	for i := range s {
		if !math.IsNaN(s[i]) {
			values[i] = &s[i]
		}
	}
	return json.Marshal(values)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Series) UnmarshalJSON(data []byte) error {
	var values []*float64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*s = make(Series, len(values))
	for i, v := range values {
		(*s)[i] = math.NaN()
		if v != nil {
			(*s)[i] = *v
		}
	}
	return nil
}

// seriesWindows is how many stretches of time a long series is cut into. Each keeps two points.
const seriesWindows = 1000

// recorder holds series that share their times, which come first. Its zero value is empty.
type recorder struct {
	names  []string
	series []Series
	tracks []series.Track
	// next is the series that gets the next value.
	next int
	// windowSeconds is a run's length over seriesWindows.
	windowSeconds float64
}

// at starts a point. Every point must add the same names in the same order.
func (r *recorder) at(time, end time.Duration) {
	r.windowSeconds = end.Seconds() / seriesWindows
	if len(r.series) > 0 && len(r.series[0]) >= 4*seriesWindows {
		r.thin()
	}
	r.next = 0
	r.add("time_s", time.Seconds())
}

func (r *recorder) add(name string, value float64) {
	if r.next == len(r.names) {
		r.names, r.series, r.tracks = append(r.names, name), append(r.series, nil), append(r.tracks, series.Track{})
	}
	r.series[r.next] = append(r.series[r.next], value)
	r.tracks[r.next].Add(r.series[0][len(r.series[0])-1], value)
	r.next++
}

// thin leaves each window its first time with the peak of every series, and its last point.
func (r *recorder) thin() {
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

// byName returns the series, thinned if they are long.
func (r *recorder) byName() map[string]Series {
	if len(r.series) > 0 && len(r.series[0]) > 2*seriesWindows {
		r.thin()
	}
	all := map[string]Series{}
	for i, name := range r.names {
		all[name] = r.series[i]
	}
	return all
}

// track returns what is known of all of a series' values, or nil if there is no such series.
func (r *recorder) track(name string) *series.Track {
	if i := slices.Index(r.names, name); i >= 0 {
		return &r.tracks[i]
	}
	return nil
}
