package chart

import "math"

const (
	// A series of more than maxPoints, or with more teeth than fit, is thinned to one point in each of so many
	// buckets: wideBuckets across a whole figure, and panelBuckets across a panel.
	maxPoints                 = 400
	wideBuckets, panelBuckets = 120, 40
)

// point stands for the values from its time to the next point's. Only thinning parts low and high.
type point struct{ seconds, low, high float64 }

// trace is a line as it is drawn: cut at its gaps, and of a bounded size.
type trace struct {
	Subject
	stretches      [][]point
	steps, thinned bool
}

func isGap(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

func newTrace(line Line, endSeconds float64, steps bool, buckets int) trace {
	points := make([]point, min(len(line.Seconds), len(line.Values)))
	for i := range points {
		points[i] = point{line.Seconds[i], line.Values[i], line.Values[i]}
	}
	t := trace{Subject: line.Subject, steps: steps, thinned: len(points) > maxPoints || teeth(points) > buckets*2/3}
	if t.thinned {
		points = thin(points, endSeconds/float64(buckets))
	}
	var stretch []point
	for _, p := range points {
		if !isGap(p.high) {
			stretch = append(stretch, p)
			continue
		}
		if len(stretch) == 0 {
			continue
		}
		if steps {
			held := stretch[len(stretch)-1]
			held.seconds = p.seconds
			stretch = append(stretch, held)
		}
		t.stretches, stretch = append(t.stretches, stretch), nil
	}
	if len(stretch) > 0 {
		t.stretches = append(t.stretches, stretch)
	}
	return t
}

// teeth counts the falls that follow a rise.
func teeth(points []point) (n int) {
	rising := false
	for i := 1; i < len(points); i++ {
		if change := points[i].high - points[i-1].high; change < 0 && rising {
			n, rising = n+1, false
		} else if change > 0 {
			rising = true
		}
	}
	return n
}

// thin folds the points of each bucket of time into one that keeps their extremes.
func thin(points []point, bucketSeconds float64) []point {
	var kept []point
	for len(points) > 0 {
		folded, n := points[0], 1
		for ; n < len(points) && points[n].seconds < folded.seconds+bucketSeconds; n++ {
			switch p := points[n]; {
			case isGap(folded.high):
				folded.low, folded.high = p.low, p.high
			case !isGap(p.high):
				folded.low, folded.high = min(folded.low, p.low), max(folded.high, p.high)
			}
		}
		kept = append(kept, folded)
		last := points[n-1]
		points = points[n:]
		// What holds through a quiet spell, or at the end, is the last value and not the peak.
		if n > 1 && (len(points) == 0 || points[0].seconds > last.seconds+bucketSeconds) {
			kept = append(kept, last)
		}
	}
	return kept
}
