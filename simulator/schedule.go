package simulator

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wabench/wabench/scenarios"
)

// round is the reads that fall on one instant, by their index in the scenario.
type round struct {
	time  time.Duration
	reads []int
}

// defaultRounds is how often a read without a schedule runs, beside once at the end.
const defaultRounds = 9

func (l *Lab) readRounds() []round {
	end := l.timeline.End
	// One seeded time in each equal part of the run: regular times could lock onto the compaction
	// cycle, and always see its best or its worst moment.
	random := rand.New(rand.NewPCG(uint64(l.scenario.Seed), 0x7265616473))
	var seeded []time.Duration
	for i := range defaultRounds {
		seeded = append(seeded, time.Duration((float64(i)+random.Float64())/defaultRounds*float64(end)))
	}
	at := map[time.Duration][]int{}
	for index, read := range l.scenario.Reads {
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

// never is a time after all others.
const never time.Duration = math.MaxInt64

// upkeep is one system's maintenance through the phases of a run.
type upkeep struct {
	lab *Lab
	// byPhase has every field set.
	byPhase []scenarios.Maintenance
}

func newUpkeep(l *Lab, e entry) upkeep {
	u := upkeep{lab: l}
	for _, phase := range l.scenario.Phases {
		m := l.scenario.MaintenanceIn(phase, e.System)
		m.Retain = cmp.Or(e.parts.Retain, m.Retain)
		if *m.Retain == scenarios.Native {
			m.Retain = &e.parts.NativeRetain
		}
		if *m.Retain == scenarios.Never {
			m.Retain = new(never)
		}
		u.byPhase = append(u.byPhase, m)
	}
	return u
}

func (u upkeep) at(t time.Duration) scenarios.Maintenance {
	return u.byPhase[u.lab.timeline.PhaseAt(t)]
}

// nextTick returns the first time after a given one that is a multiple of the interval then in
// force, or never if the run ends first.
func (u upkeep) nextTick(after time.Duration, interval func(scenarios.Maintenance) time.Duration) time.Duration {
	for {
		next := never
		for _, m := range u.byPhase {
			if every := interval(m); every > 0 {
				next = min(next, (after/every+1)*every)
			}
		}
		if next > u.lab.timeline.End {
			return never
		}
		if every := interval(u.at(next)); every > 0 && next%every == 0 {
			return next
		}
		after = next
	}
}

func compactEvery(m scenarios.Maintenance) time.Duration { return *m.CompactEvery }
func expireEvery(m scenarios.Maintenance) time.Duration  { return *m.ExpireEvery }

// retainSeconds is the retention as the run ends, or nil if there is none.
func (u upkeep) retainSeconds() *float64 {
	retain := *u.at(u.lab.timeline.End).Retain
	if retain == never {
		return nil
	}
	return new(retain.Seconds())
}
