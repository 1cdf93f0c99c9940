package sim

import (
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/sim/feed"
)

// longCommits is the length from which a simulation may leap.
const longCommits = 4000

func isLong(spec *feed.Spec) bool { return !spec.Exact && spec.Commits() >= longCommits }

// Weight is how many shards of a system each simulated one stands for.
func Weight(spec *feed.Spec, system System) float64 {
	return sampleShards(spec, system).weight(spec, system)
}

// TakesShortCuts reports whether a simulation samples the shards of any system, or means to leap.
func TakesShortCuts(spec *feed.Spec, systems []System) bool {
	return slices.ContainsFunc(systems, func(s System) bool { return Weight(spec, s) > 1 || planCycles(spec, s) != nil })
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
	for _, s := range systems {
		all := float64(max(spec.Table.Partitions, 1) * max(formats.BucketsOf(s.Parts.Strategy), 1))
		shards += 1 + int(min(all, changes)/Weight(spec, s))
	}
	return shards
}
