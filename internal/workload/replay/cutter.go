package replay

import (
	"time"

	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/internal/workload/changefile"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
)

// A phase may last as long as any other.
const (
	maxTicks  = 10_000_000
	maxLength = 36500 * 24 * time.Hour
)

// cutter deals a phase's changes to its commits, by their time or by their number.
type cutter struct {
	scenarios.Phase
	counts []timeline.Count
	// tick is that of the commit that takes the next change, once there has been a time.
	tick, firstMicros int64
	changes           int64
}

// advance moves on to a change's time. One that has none joins the open commit.
func (k *cutter) advance(r *changefile.Reader, c *changefile.Change) error {
	switch {
	case k.Batch > 0:
		return nil
	case !c.Timed && c.Op == changefile.Tombstone && k.tick > 0:
		return nil
	case !c.Timed && k.tick == 0:
		return c.At.Errorf("this change has no time; name the column with the trace's time, or cut commits by the phase's batch")
	case !c.Timed:
		r.Remark(c.At, "a change without a time joins the commit of the one before")
		return nil
	case k.tick == 0:
		k.firstMicros = c.Micros
	}
	since := c.Micros - k.firstMicros
	tick := since/k.CommitEvery.Microseconds() + 1
	if tick > maxTicks || since > maxLength.Microseconds() {
		return c.At.Errorf("this change is %s commits after the first, which is more than a run can have; is one of the two times wrong?", units.FormatCount(float64(tick)))
	}
	k.tick = tick
	return nil
}

func (k *cutter) add() {
	if k.Batch > 0 {
		k.tick = k.changes/k.Batch + 1
	}
	if n := len(k.counts); n == 0 || k.counts[n-1].Tick != k.tick {
		k.counts = append(k.counts, timeline.Count{Tick: k.tick})
	}
	k.counts[len(k.counts)-1].Changes++
	k.changes++
}
