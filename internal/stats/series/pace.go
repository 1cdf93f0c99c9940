package series

// Pace says how a writer keeps up with its changes, from best to worst.
type Pace int

// The paces.
const (
	KeepsUp Pace = iota
	// CatchesUp has lagged by more than a commit's interval, but not for good.
	CatchesUp
	// StaysBehind ends the run with a lag that has not drained.
	StaysBehind
	// SlipsBehind ends it with a lag that keeps growing.
	SlipsBehind
)

// FallsBehind is the one definition of that phrase.
func (p Pace) FallsBehind() bool { return p >= StaysBehind }

// PaceOf judges a run by its lag. It looks at the spell of lag that the run ends in. A short one that
// is no worse than an earlier spell, which did drain, is only where the run happened to stop.
func PaceOf(lag Steps, commits float64) Pace {
	var since, longestDrained, peak, earlierPeak float64
	for i, value := range lag.Values {
		peak = max(peak, value)
		if value > 0 {
			continue
		}
		if i > 0 && lag.Values[i-1] > 0 {
			longestDrained = max(longestDrained, lag.Times[i]-since)
		}
		since, earlierPeak = lag.Times[i], peak
	}
	if peak == 0 {
		return KeepsUp
	}
	const clearly = 1.5
	end, last := lag.Times[len(lag.Times)-1], lag.Values[len(lag.Values)-1]
	spell, interval := end-since, end/max(commits, 1)
	isWorse := spell > clearly*longestDrained || last > clearly*earlierPeak || spell > end/4
	lasts := spell > 2*interval && isWorse
	switch {
	case lasts && last >= 0.9*peak && lag.growthFrom(since) > 0:
		return SlipsBehind
	case lasts && last >= interval:
		return StaysBehind
	case peak >= interval:
		return CatchesUp
	}
	return KeepsUp
}
