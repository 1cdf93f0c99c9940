package scheduler

import (
	"slices"
	"time"
)

// leap is a time, from just after from, in which one commit stands for many.
type leap struct {
	from, until time.Duration
	turns       []time.Duration
}

// Leap puts the table in lockstep up to a time, and has scheduled compaction take only some of its turns until then.
func (s *Scheduler) Leap(until time.Duration, turns []time.Duration) {
	s.leap = leap{s.Now(), until, turns}
}

func (s *Scheduler) isLeaping() bool { return s.leap.from < s.Now() && s.Now() <= s.leap.until }

func (s *Scheduler) inLockstep() bool { return s.Lockstep || s.isLeaping() }

func (s *Scheduler) skipsTurn() bool { return s.isLeaping() && !slices.Contains(s.leap.turns, s.Now()) }
