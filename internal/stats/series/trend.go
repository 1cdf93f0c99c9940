package series

import "math"

// Steps is a gauge over a run. Each value holds until the next time, and NaN stands for none.
type Steps struct{ Times, Values []float64 }

// Of picks one gauge from a run's series.
func Of[S ~[]float64](all map[string]S, name string) Steps {
	times, values := all["time_s"], all[name]
	n := min(len(times), len(values))
	return Steps{times[:n], values[:n]}
}

// ShareOf divides each value by that of another gauge of the same run.
func (s Steps) ShareOf(base Steps) Steps {
	shares := make([]float64, min(len(s.Values), len(base.Values)))
	for i := range shares {
		shares[i] = s.Values[i] / max(base.Values[i], 1)
	}
	return Steps{s.Times[:len(shares)], shares}
}

// Troughs returns the least value in each quarter of the run but the first, a warm-up. They are what
// compaction leaves, so a level sawtooth has equal ones.
func (s Steps) Troughs() [3]float64 {
	troughs, _ := s.extremes(0)
	return troughs
}

// Growth is the one definition of "keeps growing": the least that the troughs and the peaks rose
// from one of those quarters to the next, or zero. It is above zero for a climb, with or without
// teeth, and not for a level sawtooth or a single step.
func (s Steps) Growth() float64 { return s.growthFrom(0) }

func (s Steps) growthFrom(start float64) float64 {
	troughs, peaks := s.extremes(start)
	least := min(troughs[1]-troughs[0], troughs[2]-troughs[1], peaks[1]-peaks[0], peaks[2]-peaks[1])
	if least > 0 { // not if it is NaN, from a quarter without a value
		return least
	}
	return 0
}

// extremes cuts the time from start on into quarters, and bounds the values of the last three.
func (s Steps) extremes(start float64) (troughs, peaks [3]float64) {
	for q := range troughs {
		troughs[q], peaks[q] = math.Inf(1), math.Inf(-1)
	}
	for i, value := range s.Values {
		last := len(s.Times) - 1
		quarter := (s.Times[last] - start) / 4
		for q := range troughs {
			from := start + float64(q+1)*quarter
			holdsAfter := s.Times[min(i+1, last)] > from
			startsBefore := q == 2 || s.Times[i] < from+quarter
			if holdsAfter && startsBefore && !math.IsNaN(value) {
				troughs[q], peaks[q] = min(troughs[q], value), max(peaks[q], value)
			}
		}
	}
	return troughs, peaks
}
