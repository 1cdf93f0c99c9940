package queue

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func never() bool { return false }

func TestEventsOfOneInstantGoByDueThenRankThenArrival(t *testing.T) {
	var q Queue
	var got []string
	at := func(name string, at, due time.Duration, rank int) {
		q.At(at, Order{due, rank}, func() error {
			got = append(got, fmt.Sprint(name, "@", int(q.Now())))
			return nil
		})
	}
	at("later", 6, 0, 0)
	at("second", 5, 5, 1)
	at("third", 5, 5, 1)
	at("first", 5, 5, 0)
	at("overdue", 5, 2, 9)
	q.At(6, Order{Rank: 1}, func() error {
		at("past", 1, 1, 0)
		return nil
	})
	if err := q.Run(never); err != nil || strings.Join(got, " ") != "overdue@5 first@5 second@5 third@5 later@6 past@6" {
		t.Errorf("got %v and error %v", got, err)
	}
}

func TestAProcessWaitsAndItsErrorEndsTheRun(t *testing.T) {
	var q Queue
	failure := errors.New("failure")
	p := q.Start(Order{}, func(p *Process) error {
		p.SleepUntil(10, Order{})
		p.Park(Order{})
		return failure
	})
	for _, at := range []time.Duration{5, 20, 30} {
		q.At(at, Order{}, func() error {
			p.Wake() // the first finds it asleep
			return nil
		})
	}
	if err := q.Run(never); !errors.Is(err, failure) || q.Now() != 20 {
		t.Errorf("error %v at %d", err, q.Now())
	}
}

func TestStopUnwindsAProcess(t *testing.T) {
	var q Queue
	var unwound, wentOn bool
	p := q.Start(Order{}, func(p *Process) error {
		defer func() { unwound = true }()
		p.Park(Order{})
		wentOn = true
		return nil
	})
	err := q.Run(never)
	p.Stop()
	if err != nil || !unwound || wentOn {
		t.Errorf("error %v, unwound %v, went on %v", err, unwound, wentOn)
	}
}
