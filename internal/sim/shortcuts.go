package sim

import (
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/sim/feed"
)

// longCommits is the length from which each system of a simulation has a run of its own, and so its own short cuts.
const longCommits = 4000

func isLong(spec *feed.Spec) bool { return !spec.Exact && spec.Commits() >= longCommits }

// groups divides the systems of a simulation into runs.
func groups(spec *feed.Spec, systems []System) [][]System {
	if isLong(spec) {
		return slices.Collect(slices.Chunk(systems, 1))
	}
	return [][]System{systems}
}

// Simulate prepares a table of counts for each system, sized on a sample of real rows.
func Simulate(spec *feed.Spec, sample *sizing.Sample, systems []System) (runs []*Run) {
	for _, group := range groups(spec, systems) {
		run := onCounts(spec, sample, group)
		if plan := planCycles(spec, group[0]); plan != nil {
			t := run.Tables[0]
			t.leaper = &leaper{cycles: plan, t: t, log: run.Log, ages: ages{longLived: plan.longLived()}}
		}
		runs = append(runs, run)
	}
	return runs
}

// Weights says for each system how many shards each simulated one stands for.
func Weights(spec *feed.Spec, systems []System) (weights []float64) {
	for _, group := range groups(spec, systems) {
		for i, shards := range sampleShards(spec, group) {
			weights = append(weights, shards.weight(spec, group[i]))
		}
	}
	return weights
}

// TakesShortCuts reports whether a simulation samples the shards of any system, or means to leap.
func TakesShortCuts(spec *feed.Spec, systems []System) bool {
	return slices.Max(Weights(spec, systems)) > 1 || slices.ContainsFunc(systems, func(s System) bool { return planCycles(spec, s) != nil })
}

// ShareTaken is about the share of an exact simulation's work that is left if a system takes all of its leaps.
func ShareTaken(spec *feed.Spec, system System) float64 {
	if c := planCycles(spec, system); c != nil {
		return c.shareTaken()
	}
	return 1
}

// ShardsReached is about how many simulated shards a batch of so many changes can reach, in all systems together.
func ShardsReached(spec *feed.Spec, systems []System, changes float64) (shards int) {
	for i, weight := range Weights(spec, systems) {
		all := float64(max(spec.Table.Partitions, 1) * max(formats.BucketsOf(systems[i].Parts.Strategy), 1))
		shards += 1 + int(min(all, changes)/weight)
	}
	return shards
}
