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

// defaultRounds is how often a read without a schedule runs, beside once at the end.
const defaultRounds = 9

func readRounds(spec *feed.Spec) []round {
	end := spec.Timeline.End
	// One seeded time in each equal part of the run: regular times could lock onto the compaction
	// cycle, and always see its best or its worst moment.
	random := rand.New(rand.NewPCG(uint64(spec.Scenario.Seed), 0x7265616473))
	var seeded []time.Duration
	for i := range defaultRounds {
		seeded = append(seeded, time.Duration((float64(i)+random.Float64())/defaultRounds*float64(end)))
	}
	at := map[time.Duration][]int{}
	for index, read := range spec.Scenario.Reads {
		times := slices.Clone(seeded)
		if read.Every > 0 {
			times = nil
			for t := read.Every; t < end; t += read.Every {
				times = append(times, t)
			}
		}
		for _, t := range slices.Compact(append(times, end)) {
			at[t] = append(at[t], index)
		}
	}
	var rounds []round
	for _, t := range slices.Sorted(maps.Keys(at)) {
		rounds = append(rounds, round{t, at[t]})
	}
	return rounds
}
