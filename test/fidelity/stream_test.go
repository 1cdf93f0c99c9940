package fidelity

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/internal/compare/accuracy"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
	"github.com/wabench/wabench/test/results"
)

// stream is a rate, and the session that runs the MERGE.
type stream struct {
	rate     int
	adaptive bool
}

// Two cores can take about 25,000 changes a second.
var streams = []stream{{3000, true}, {8000, true}, {24000, true}, {40000, true}, {3000, false}}

// missedStreams are those that docs/fidelity.md explains.
var missedStreams = []stream{{24000, true}, {3000, false}}

func (s stream) String() string {
	return fmt.Sprint(s.rate, map[bool]string{true: "-adaptive", false: "-200-tasks"}[s.adaptive])
}

func (s stream) load(t *testing.T) *scenarios.Scenario {
	t.Helper()
	return load(t, "stream", fmt.Sprintf("phases.1.rate=%d/s", s.rate), fmt.Sprintf("phases.2.rate=%d/s", s.rate),
		fmt.Sprint("systems.0.options.spark.sql.adaptive.enabled=", s.adaptive))
}

func TestRecordStream(t *testing.T) {
	if !*record {
		t.Skip("`make fidelity` runs this")
	}
	for _, each := range streams {
		t.Run(each.String(), func(t *testing.T) {
			s := each.load(t)
			trigger := s.Phases[0].CommitEvery
			for i := range s.Phases {
				s.Phases[i].CommitEvery = 500 * time.Millisecond // a file of changes
			}
			v, err := validate.New(t.Context(), s, validate.Options{Strict: true, Say: func(text string) { t.Log(text) }})
			if err != nil {
				t.Fatal(err)
			}
			var batches []validate.MicroBatch
			if err := v.Stream(t.Context(), trigger, &batches); err != nil {
				t.Fatal(err)
			}
			results.Record(t, "stream", each.String(), batches)
		})
	}
}

// pace is how a writer ends a stream.
type pace struct {
	fallsBehind bool
	// interval is the mean time between commits in the last phase.
	interval float64
}

// realPace takes a stream to fall behind if each of the last three micro-batches that start while
// changes come lasts a quarter longer than the one before.
func realPace(batches []validate.MicroBatch, from, to float64) pace {
	batches = slices.DeleteFunc(batches, func(b validate.MicroBatch) bool { return b.Start >= to })
	p := pace{fallsBehind: true}
	for i := len(batches) - 3; i < len(batches); i++ {
		p.fallsBehind = p.fallsBehind && batches[i].End-batches[i].Start > 1.25*(batches[i-1].End-batches[i-1].Start)
	}
	late := slices.DeleteFunc(batches, func(b validate.MicroBatch) bool { return b.Start < from })
	p.interval = (to - from) / float64(len(late))
	return p
}

func simulate(t *testing.T, s *scenarios.Scenario) simulator.SystemRun {
	t.Helper()
	s.Environment = s.Environment.Unsized() // as validate has it
	lab, err := simulator.New(s, simulator.Options{Simulate: true, Strict: true})
	if err != nil {
		t.Fatal(err)
	}
	result, err := lab.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result.Runs[0]
}

func labPace(t *testing.T, s *scenarios.Scenario) pace {
	t.Helper()
	run := simulate(t, s)
	return pace{
		fallsBehind: series.PaceOf(series.Of(run.Series, "lag_s"), run.IntervalSeconds) == series.FallsBehind,
		interval:    s.Phases[2].Duration.Seconds() / run.Phases[2].Metrics["commits"],
	}
}

func (p pace) String() string {
	if p.fallsBehind {
		return "falls behind"
	}
	return fmt.Sprintf("every %.1f s", p.interval)
}

func TestTheLabKeepsUpWhereALiveStreamDid(t *testing.T) {
	table := [][]string{{"Changes a second, and session", "Real", "Lab"}}
	for _, each := range streams {
		s := each.load(t)
		from := (s.Phases[0].Duration + s.Phases[1].Duration).Seconds()
		lab, live := labPace(t, s), realPace(results.Recorded[[]validate.MicroBatch](t, "stream", each.String()), from, from+s.Phases[2].Duration.Seconds())
		misses := lab.fallsBehind != live.fallsBehind || !live.fallsBehind && accuracy.MissesTime(lab.interval/live.interval-1)
		if known := slices.Contains(missedStreams, each); misses != known || !live.fallsBehind && max(lab.interval/live.interval, live.interval/lab.interval) > 2 {
			t.Errorf("%v: the lab has %+v, and Spark %+v; is it a known miss? %v", each, lab, live, known)
		}
		table = append(table, []string{each.String(), live.String(), lab.String()})
	}
	if *write {
		results.Write(t, "stream", table)
	}
}
