// Package queue is a clock and the events that wait for it. Only taking the next event moves the clock.
package queue

import (
	"cmp"
	"container/heap"
	"math"
	"time"
)

// Never is a time after all others.
const Never time.Duration = math.MaxInt64

// After adds to a time, and stops at Never instead of overflowing.
func After(at, d time.Duration) time.Duration { return min(at, Never-d) + d }

// Order decides between events of one instant: the one that was due first, then the lowest rank,
// and then the one that was queued first.
type Order struct {
	Due  time.Duration
	Rank int
}

// Queue starts at time zero. Its zero value is empty, and it is not safe for concurrent use.
type Queue struct {
	now    time.Duration
	events events
	queued int64
}

// Now is the time of the event that was taken last.
func (q *Queue) Now() time.Duration { return q.now }

// At queues an event. A time that has passed stands for the present.
func (q *Queue) At(at time.Duration, order Order, happen func() error) {
	q.queued++
	heap.Push(&q.events, &event{max(at, q.now), order, q.queued, happen})
}

// Run takes events until done says so, none is left, or one fails.
func (q *Queue) Run(done func() bool) error {
	for len(q.events) > 0 && !done() {
		next := heap.Pop(&q.events).(*event)
		q.now = next.at
		if err := next.happen(); err != nil {
			return err
		}
	}
	return nil
}

type event struct {
	at time.Duration
	Order
	number int64
	happen func() error
}

// events implements [heap.Interface].
type events []*event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)   { *e = append(*e, x.(*event)) }

func (e events) Less(i, j int) bool {
	a, b := e[i], e[j]
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.Due, b.Due), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.number, b.number)) < 0
}

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	(*e)[len(*e)-1] = nil
	*e = (*e)[:len(*e)-1]
	return last
}
