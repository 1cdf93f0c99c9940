package scheduler

import (
	"math"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/sim/queue"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// lane is the jobs that wait for some workers, oldest first.
type lane struct {
	waiting []*job
	free    int
}

// newLanes makes one for the whole pool, or one for each writer if the jobs run on those.
func newLanes(how engine.Compaction, workers int) []lane {
	if !how.SharesCores() {
		return []lane{{free: workers}}
	}
	lanes := make([]lane, workers)
	for i := range lanes {
		lanes[i].free = 1
	}
	return lanes
}

// slots is how many jobs of one shard run at once. A job that stands for several takes the workers of them all.
func (c *compaction) slots() int {
	return max(int(math.Round(float64(c.s.Engine.Workers(c.Pool))/c.s.Weight)), 1)
}

// shared is how long such a job lasts, given the time of all that it stands for, one after another.
func (c *compaction) shared(took time.Duration) time.Duration {
	if c.s.Weight == 1 {
		return took
	}
	return engine.Seconds(took.Seconds() * max(1/c.s.Weight, float64(c.slots())/float64(c.s.Engine.Workers(c.Pool))))
}

// laneOf deals buckets in turn, starting from the partition, as Paimon's ChannelComputer does from its hash.
func (c *compaction) laneOf(shard formats.Shard) *lane {
	return &c.lanes[(shard.Partition+shard.Bucket)%len(c.lanes)]
}

// contend slows a commit and the jobs beside it by one factor, where together they need more cores than
// the writers have. It takes the time that the commit would need alone, and returns that factor.
func (s *Scheduler) contend(task *ledger.Task, alone time.Duration) float64 {
	var beside []*job
	for _, c := range s.compactions {
		if c.SharesCores() {
			beside = append(beside, c.running...)
		}
	}
	if len(beside) == 0 || alone == 0 {
		return 1
	}
	overlap := func(j *job) float64 { return float64(min(j.ends-s.Now(), alone)) / float64(alone) }
	cores := s.Engine.CPUSeconds(task.Total()) / alone.Seconds()
	for _, j := range beside {
		cores += float64(j.cores * overlap(j))
	}
	slower := max(cores/float64(s.Engine.Workers(engine.Writers)), 1)
	for _, j := range beside {
		j.ends = queue.After(j.ends, engine.Seconds(alone.Seconds()*(slower-1)*overlap(j)))
	}
	return slower
}
