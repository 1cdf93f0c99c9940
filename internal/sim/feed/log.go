package feed

import (
	"slices"
	"time"

	"github.com/wabench/wabench/internal/sim/queue"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// Log draws each entry once, and keeps it until every cursor has passed it. Cursors may move
// concurrently, but not while the log is drawn or trimmed.
type Log struct {
	Source
	timeline *timeline.Timeline
	// held are the entries from position first on.
	held    []Batch
	first   int
	changes int64
	cursors []*Cursor
}

// NewLog starts a log after the first load.
func NewLog(source Source, commits *timeline.Timeline) *Log {
	return &Log{Source: source, timeline: commits}
}

// aheadBytes bounds the memory of the entries that one Draw adds.
const aheadBytes = 32 << 20

// Draw draws the entries up to a time, but no more than most, or than take little memory. It returns their
// commits, and reports whether that was all.
func (l *Log) Draw(until time.Duration, most int) (drawn []timeline.Commit, all bool, _ error) {
	var added float64
	left := l.timeline.Commits[l.first+len(l.held):]
	for i, c := range left {
		if c.Time > until || i == most || added >= aheadBytes {
			return left[:i], c.Time > until, nil
		}
		entry, err := l.Next(c)
		if err != nil {
			return nil, false, err
		}
		entry.Position, entry.Oldest, entry.Phase = l.first+len(l.held)+1, c.Time-c.Interval, c.Phase
		l.held = append(l.held, entry)
		l.changes += entry.Changes.Len()
		added += entry.memoryBytes
	}
	return left, true, nil
}

// Changes counts those that have been drawn.
func (l *Log) Changes() int64 { return l.changes }

// Trim drops the entries that every cursor has passed.
func (l *Log) Trim() {
	passed := len(l.held)
	for _, c := range l.cursors {
		passed = min(passed, c.position-l.first)
	}
	l.held = slices.Delete(l.held, 0, passed)
	l.first += passed
}

// Cursor is one writer's place in the log.
type Cursor struct {
	log      *Log
	every    time.Duration
	maxBatch int64
	position int
}

// Cursor starts a writer that commits at the multiples of an interval, or with zero at each entry.
// Unless maxBatch is zero, it takes no further entry that would give a batch more changes than that.
func (l *Log) Cursor(every time.Duration, maxBatch int64) *Cursor {
	c := &Cursor{log: l, every: every, maxBatch: maxBatch}
	l.cursors = append(l.cursors, c)
	return c
}

// Due is when the writer's next commit is, or [queue.Never] if no change is left.
func (c *Cursor) Due() time.Duration {
	t := c.log.timeline
	if c.position == len(t.Commits) {
		return queue.Never
	}
	return t.Due(t.Commits[c.position].Time, c.every)
}

// Take moves past the entries up to a time, and returns them as one batch. There must be at least
// one, and all must have been drawn.
func (c *Cursor) Take(until time.Duration) Batch {
	l, from := c.log, c.position
	var changes int64
	for c.position < len(l.timeline.Commits) && l.timeline.Commits[c.position].Time <= until {
		changes += l.held[c.position-l.first].Changes.Len()
		if c.maxBatch > 0 && changes > c.maxBatch && c.position > from {
			break
		}
		c.position++
	}
	entries := l.held[from-l.first : c.position-l.first]
	b := entries[len(entries)-1]
	if len(entries) == 1 {
		return b
	}
	for _, e := range entries[:len(entries)-1] {
		b.Altered += e.Altered
		b.Oldest = min(b.Oldest, e.Oldest)
	}
	l.Join(&b, entries, l.timeline.Commits[from:c.position])
	return b
}
