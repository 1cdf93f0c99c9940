package sim

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wabench/wabench/internal/sim/feed"
)

// round is the reads that fall on one instant, by their index in the scenario.
type round struct {
	time  time.Duration
	reads []int
}

// sampling is when a read runs. Each point of its series is the mean of so many rounds.
type sampling struct {
	times    []time.Duration
	perPoint int
}

const (
	// A read without a schedule runs fewRounds times and once at the end. A simulation of more than
	// manyCommits can afford about manyRounds, which make up to mostPoints points.
	fewRounds, manyRounds = 9, 144
	manyCommits           = 100
	mostPoints            = 24
	// leastCycles is how many cycles of compaction a run must have for no chart to follow them.
	leastCycles = 8
)

// samplingOf gives each read's.
func samplingOf(spec *feed.Spec, simulated bool) (all []sampling) {
	end := spec.Timeline.End
	random := rand.New(rand.NewPCG(uint64(spec.Scenario.Seed), 0x7265616473))
	few := sampleFew(random, end)
	many := sampleCycles(random, end, *spec.Scenario.Maintenance.CompactEvery)
	for index, read := range spec.Scenario.Reads {
		switch {
		case read.Every > 0:
			var times []time.Duration
			for t := read.Every; t < end; t += read.Every {
				times = append(times, t)
			}
			all = append(all, sampling{append(times, end), 1})
		case simulated && len(spec.Timeline.Commits) > manyCommits && !spec.IsIncremental(index):
			all = append(all, many)
		default:
			all = append(all, few)
		}
	}
	return all
}

// sampleFew takes one seeded time in each equal part of the run: regular times could lock onto the
// compaction cycle, and always see its best or its worst moment.
func sampleFew(random *rand.Rand, end time.Duration) sampling {
	var times []time.Duration
	for i := range fewRounds {
		times = append(times, time.Duration((float64(i)+random.Float64())/fewRounds*float64(end)))
	}
	return sampling{slices.Compact(append(times, end)), 1}
}

// sampleCycles cuts the run into equal stretches, and spreads each one's rounds evenly over it and over the phases of
// a cycle. Neighbouring phases mirror each other, so the mean of a straight tooth is exact in every stretch.
func sampleCycles(random *rand.Rand, end, cycle time.Duration) sampling {
	points, repeats := mostPoints, cycle > 0 && end/cycle >= leastCycles
	if repeats {
		points = int(min(end/cycle, mostPoints))
	}
	s := sampling{perPoint: manyRounds / points / 2 * 2}
	stretch := end / time.Duration(points)
	part := func(of time.Duration, parts float64) time.Duration {
		return time.Duration(parts / float64(s.perPoint) * float64(of))
	}
	for point, stratum := range random.Perm(points) {
		start, offset := time.Duration(point)*stretch, (float64(stratum)+random.Float64())/float64(points)
		for j, place := range random.Perm(s.perPoint) {
			offset = 1 - offset
			at := start + part(stretch, float64(j)+offset)
			if repeats {
				near := start + part(stretch-cycle, float64(place)+0.5)
				at = near + (part(cycle, float64(j)+offset)-near%cycle+cycle)%cycle
			}
			s.times = append(s.times, at)
		}
	}
	slices.Sort(s.times)
	return s
}

func roundsOf(reads []sampling) (rounds []round) {
	at := map[time.Duration][]int{}
	for index, read := range reads {
		for _, t := range read.times {
			at[t] = append(at[t], index)
		}
	}
	for _, t := range slices.Sorted(maps.Keys(at)) {
		rounds = append(rounds, round{t, at[t]})
	}
	return rounds
}

// moveIntoWindows keeps reads out of the leaps. One that has a schedule of its own is first thinned out.
func moveIntoWindows(reads []sampling, c *cycles) {
	for i, read := range reads {
		times := slices.Clone(read.times)
		if n := len(times); n > 2*manyRounds {
			for j := range manyRounds {
				times[j] = read.times[j*n/manyRounds+c.random.IntN(n/manyRounds)]
			}
			times, reads[i].perPoint = times[:manyRounds], manyRounds/mostPoints
		}
		for j, at := range times {
			times[j] = c.inWindow(at)
		}
		slices.Sort(times)
		reads[i].times = times
	}
}
