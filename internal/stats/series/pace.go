package series

// Pace says how a writer keeps up with its changes, from best to worst.
type Pace int

// The paces.
const (
	KeepsUp Pace = iota
	// CatchesUp has lagged by more than a commit's interval, but not for good.
	CatchesUp
	// RunsLate ends the run in a lasting lag that does not grow. It keeps up, with fewer and larger commits.
	RunsLate
	// FallsBehind is the one definition of that phrase: the run ends in a lag that grows without bound.
	FallsBehind
)

// PaceOf judges a run by its lag, given the time between commits that are not late. It looks at the
// spell of lag that the run ends in. A short one that is no worse than an earlier spell, which did
// drain, is only where the run happened to stop.
func PaceOf(lag Steps, interval float64) Pace {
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
	spell := end - since
	isWorse := spell > clearly*longestDrained || last > clearly*earlierPeak || spell > end/4
	lasts := spell > 2*interval && isWorse
	// A lag that settles rises ever more slowly. One that grows at an even pace triples from the second
	// quarter of its spell to the last. One that grows much faster has too few commits to show that, but
	// comes to be a large part of the spell. One that gains under 1% of the time is that of a table which
	// grows, and so takes a little longer to search each day.
	troughs, _ := lag.extremes(since)
	climbs := troughs[2] >= troughs[1] && troughs[2] > max(clearly*troughs[0], troughs[0]+max(interval, 0.01*spell/2))
	soars := last > max(spell/4, 4*interval) && last >= 0.9*peak
	// A wait shows only when it has ended, so one for a job that outlasts the run makes no spell.
	stuck := last > max(end/4, 4*interval, clearly*earlierPeak) && spell < last/2
	switch {
	case lasts && (climbs && last >= troughs[2] || soars) || stuck:
		return FallsBehind
	case lasts && peak >= interval && spell > end/4:
		return RunsLate
	case peak >= interval:
		return CatchesUp
	}
	return KeepsUp
}

// CompactionFallsBehind catches what lag does not show: a compactor beside the writer that is
// never done, while readers merge ever more, or that never gets its work committed.
func CompactionFallsBehind[S ~[]float64](figures map[string]float64, all map[string]S) bool {
	if figures["bytes_compaction"] == 0 && figures["conflicts"] == 0 {
		return false // its turn has not come
	}
	// A debt that shrinks counts too while it exceeds a quarter's changes: a burst has not drained.
	debt, lastQuarter := Of(all, "debt_bytes"), figures["bytes_ingest"]-Of(all, "bytes_ingest").Troughs()[2]
	if debt.Growth() == 0 && debt.Troughs()[2] <= lastQuarter {
		return false
	}
	return Of(all, "merge_width").Growth() > 0 || figures["conflicts"] > 0 && Of(all, "bytes_compaction").Troughs()[1] == figures["bytes_compaction"]
}
