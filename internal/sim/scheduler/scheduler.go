// Package scheduler decides when things happen to one table. Its writer, its compaction jobs, its
// expiries and its reads are actors on one event queue. They hand the work itself to a [Table], and
// ask the engine how long that work takes.
//
// Work is done when it starts, and its time passes afterwards.
package scheduler

import (
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/sim/feed"
	"github.com/wabench/wabench/internal/sim/queue"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// Table does the actors' work, and records it in their tasks.
type Table interface {
	Current() *layout.Snapshot
	// Ingest writes a batch's files on top of the current snapshot.
	Ingest(*ledger.Task, feed.Batch) (formats.Edit, error)
	// Plan reads the current snapshot's metadata, as a job of its own must.
	Plan(*ledger.Task)
	// Compact does some picks, and returns an edit for each.
	Compact(task *ledger.Task, compactor formats.Compactor, base *layout.Snapshot, picks []formats.Job) ([]formats.Edit, error)
	// Commit reports whether an edit won. Either way its task is booked to a phase.
	Commit(task *ledger.Task, c layout.Commit, phase int) (won bool, err error)
	// Expire is as in [layout.Layout].
	Expire(task *ledger.Task, now, retain time.Duration, pinned int64) error
}

// Observer measures and checks. Nothing that it does changes when anything happens.
type Observer interface {
	// Revealed says that the current snapshot is the first to show a batch's rows.
	Revealed(feed.Batch)
	// Committed says that the writer's commit has ended, and Settled that the compactions which
	// follow it have been published too.
	Committed(Commit)
	Settled(Commit) error
	// CaughtUp says that a writer which was late has nothing left to take.
	CaughtUp()
	// Compacted says that a scheduled compaction has had its turn, whether or not it found work.
	Compacted() error
	// DebtChanged says that a job has taken or left a shard.
	DebtChanged(formats.Shard)
	// Sample says that the table may have changed.
	Sample()
}

// Cursor is a writer's place in the change log.
type Cursor interface {
	// Due is when the next commit is, or [queue.Never] if no change is left.
	Due() time.Duration
	// Take moves past the changes up to a time, and returns them as one batch.
	Take(until time.Duration) feed.Batch
}

// Config is all that a scheduler knows of a system.
type Config struct {
	Table    Table
	Observer Observer
	Cursor   Cursor
	Engine   *engine.Engine
	Calendar Calendar

	Compactions []engine.Compaction
	// ExpiresItself ends every commit with an expiry, in place of the scheduled ones.
	ExpiresItself bool
	// ExpiresConcurrently never has the writer wait for a scheduled expiry.
	ExpiresConcurrently bool
	// Lockstep ends every job before anything else happens, as an engine does that runs one
	// statement at a time.
	Lockstep bool
}

// Scheduler runs one table. It is not safe for concurrent use.
type Scheduler struct {
	Config
	queue       queue.Queue
	writer      writer
	compactions []*compaction

	// logTime is how far the table has got in the change log. Schedules, retention and series follow
	// it, so a scheduled event waits for the commits that were due before it.
	logTime time.Duration
	// deferred holds the events that wait in that way.
	deferred []func()
	// heldUntil is when the writer may start its next commit.
	heldUntil time.Duration
	// closed says that the run is over, and no job may start.
	closed bool
}

// The ranks of events that are due at one instant.
const (
	rankCommit = iota
	rankRead
	rankCompaction
	rankExpiry
	rankLast
)

// jobEnd comes before all else at its instant.
var jobEnd = queue.Order{Due: -1}

// New starts the actors of a table. The caller must call Stop.
func New(config Config) *Scheduler {
	s := &Scheduler{Config: config}
	for _, c := range config.Compactions {
		s.compactions = append(s.compactions, newCompaction(s, c))
	}
	s.writer.start(s)
	if !s.ExpiresItself {
		s.repeat(expireEvery, rankExpiry, 0, s.expireOnSchedule)
	}
	return s
}

// Now is the time that a table's timestamps and series follow.
func (s *Scheduler) Now() time.Duration { return s.logTime }

// schedule queues an event that waits for the commits which were due before it.
func (s *Scheduler) schedule(due time.Duration, rank int, happen func() error) {
	s.queue.At(due, queue.Order{Due: due, Rank: rank}, func() error {
		if s.writer.busy {
			s.deferred = append(s.deferred, func() { s.schedule(due, rank, happen) })
			return nil
		}
		s.logTime = due
		return happen()
	})
}

// repeat schedules an event at each tick of the calendar after a time.
func (s *Scheduler) repeat(every interval, rank int, after time.Duration, happen func() error) {
	due := s.Calendar.nextTick(after, every)
	if due == queue.Never {
		return
	}
	s.schedule(due, rank, func() error {
		s.repeat(every, rank, due, happen)
		err := happen()
		s.Observer.Sample()
		return err
	})
}

// hold keeps the writer out for a while longer, and returns when that ends.
func (s *Scheduler) hold(d time.Duration) time.Duration {
	s.heldUntil = queue.After(max(s.queue.Now(), s.heldUntil), d)
	return s.heldUntil
}

// RunTo takes the table to a time, up to which the change log must have been drawn. A read, unless
// nil, happens then: after that instant's commit, and before its maintenance.
func (s *Scheduler) RunTo(at time.Duration, read func() error) error {
	return s.runTo(at, rankRead, read)
}

func (s *Scheduler) runTo(at time.Duration, rank int, last func() error) error {
	reached := false
	s.schedule(at, rank, func() error {
		reached = true
		if last == nil {
			return nil
		}
		return last()
	})
	return s.queue.Run(func() bool { return reached })
}

// Finish ends the run: what is due at its last instant starts, and running jobs end and are published.
func (s *Scheduler) Finish() error {
	if err := s.runTo(s.Calendar.End(), rankLast, nil); err != nil {
		return err
	}
	s.closed = true
	if err := s.queue.Run(func() bool { return false }); err != nil {
		return err
	}
	last := s.Table.Current()
	for _, c := range s.compactions {
		if _, err := c.publish(); err != nil {
			return err
		}
	}
	if s.ExpiresItself && s.Table.Current() != last {
		if _, err := s.expire(); err != nil {
			return err
		}
	}
	s.Observer.Sample()
	return nil
}

// Stop frees the actors, wherever the run has got to.
func (s *Scheduler) Stop() { s.writer.process.Stop() }
