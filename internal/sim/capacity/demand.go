package capacity

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/wabench/wabench/internal/engine"
)

// MostWorkers bounds a pool that the lab sizes.
const MostWorkers = 1024

// fewest is the first number of workers from some on that is enough, or zero if none is.
func fewest(from int, enough func(workers int) bool) int {
	if n := from + sort.Search(max(MostWorkers+1-from, 0), func(i int) bool { return enough(from + i) }); n <= MostWorkers {
		return n
	}
	return 0
}

func (m *Meter) isOverloaded(pool engine.Pool) bool { return m.Utilization(pool) > MostUtilization }

// forUtilization is the workers that the work of a pool's busiest hour needs. A pool that was full had more
// to do than that, which shows in its longest tasks.
func (m *Meter) forUtilization(pool engine.Pool) int {
	need := int(math.Ceil(float64(m.workers[pool]) * m.Utilization(pool) / MostUtilization))
	for i := range m.overlong {
		if t := &m.overlong[i]; t.Pool == pool && !t.Follows {
			need = cmp.Or(fewest(need, func(n int) bool {
				return t.BusySeconds <= MostUtilization*float64(n)*max(t.Scaling.Seconds(n), m.hour())
			}), MostWorkers)
		}
	}
	return min(need, MostWorkers)
}

// isLate reports whether too much of a day went to overlong tasks, and a pool had a part in that.
func (m *Meter) isLate(pool engine.Pool) bool {
	if pool == engine.Compactors && m.LateJobShare() > MostLateShare {
		return true
	}
	return m.LateShare() > MostLateShare && slices.ContainsFunc(m.overlong, func(t Task) bool { return t.IsCommit && t.Pool == pool && t.Took > t.Deadline })
}

// forDeadlines is the fewest workers, above those that a pool had, with which its tasks could have been in time. It is zero if none could.
func (m *Meter) forDeadlines(pool engine.Pool) int {
	return fewest(m.workers[pool]+1, func(n int) bool {
		var late lateness
		var wasLate bool
		for i := range m.overlong {
			t := &m.overlong[i]
			if t.Pool != pool {
				continue
			}
			// One that follows another has its usual work again once that is in time.
			seconds := t.Scaling.Seconds(n)
			if wasLate = seconds > t.Deadline.Seconds() && (wasLate || !t.Follows); wasLate {
				late.add(m.dayOf(t.Start), seconds)
			}
		}
		return late.worst <= MostLateShare*m.day
	})
}

// forBacklog is the fewest writers, above those that it had, with which the longest commit would have taken less
// time than its changes took to come. It is zero if there are none.
func (m *Meter) forBacklog() int {
	var longest Task
	for _, t := range m.overlong {
		if t.IsCommit && t.Pool == engine.Writers && t.Took > longest.Took {
			longest = t
		}
	}
	if longest.Took <= longest.Covers {
		return 0
	}
	return fewest(m.workers[engine.Writers]+1, func(n int) bool { return longest.Scaling.Seconds(n) < longest.Covers.Seconds() })
}

// Limit is what keeps commits from their interval.
type Limit struct {
	// Pool is the one that they wait for. Needs is at least how many workers that would take, or zero if no number is enough.
	Pool  engine.Pool
	Needs int
	// A typical one of them would take FloorSeconds on any number, of which most goes to the Bottleneck.
	FloorSeconds, IntervalSeconds float64
	Bottleneck                    string
	// LosesJobs says that they slow down as files pile up, since compaction loses every conflict.
	LosesJobs bool
}

// Limit is nil if the commits meet the rule.
func (m *Meter) Limit() *Limit {
	if m.LateShare() <= MostLateShare {
		return nil
	}
	late := slices.DeleteFunc(slices.Clone(m.overlong), func(t Task) bool { return !t.IsCommit || t.Took <= t.Deadline })
	// The ones that tell most have their usual work, and would be overlong on the most workers.
	for _, tellsLess := range []func(Task) bool{
		func(t Task) bool { return t.Follows },
		func(t Task) bool { return t.Scaling.Seconds(MostWorkers) <= t.Deadline.Seconds() },
	} {
		if rest := slices.DeleteFunc(slices.Clone(late), tellsLess); len(rest) > 0 {
			late = rest
		}
	}
	floor := func(t Task) float64 {
		seconds, _ := t.Scaling.Floor()
		return seconds
	}
	slices.SortStableFunc(late, func(a, b Task) int { return cmp.Compare(floor(a), floor(b)) })
	typical := late[len(late)/2]
	l := &Limit{Pool: typical.Pool, Needs: m.forDeadlines(typical.Pool), IntervalSeconds: typical.Deadline.Seconds()}
	l.FloorSeconds, l.Bottleneck = typical.Scaling.Floor()
	return l
}

// brokenAt is when a pool first broke the parts of the rule that count, or else some later time.
func (m *Meter) brokenAt(pool engine.Pool, overloaded, late bool, at time.Duration) time.Duration {
	if l := &m.pools[pool]; overloaded {
		at = min(at, l.overloadedAt)
	}
	if l := &m.pools[pool]; late && l.lateAt > 0 {
		at = min(at, l.lateAt)
	}
	return at
}

// medianOverlong is the duration of a pool's tasks that outlasted their deadline, or zero if none did.
func (m *Meter) medianOverlong(pool engine.Pool) time.Duration {
	var all []time.Duration
	for i := range m.overlong {
		if t := &m.overlong[i]; t.Pool == pool && t.Took > t.Deadline {
			all = append(all, t.Took)
		}
	}
	if slices.Sort(all); len(all) == 0 {
		return 0
	}
	return all[len(all)/2]
}
