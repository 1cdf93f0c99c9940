package timeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/scenarios"
)

const (
	second = time.Second
	minute = time.Minute
)

// describe prints each commit as time/interval, its phase, and its parts as phase:changes/interval.
func describe(t *Timeline) string {
	var lines []string
	for _, c := range t.Commits {
		line := fmt.Sprintf("%g/%g p%d", c.Time.Seconds(), c.Interval.Seconds(), c.Phase)
		for _, p := range c.Parts {
			line += fmt.Sprintf(" %d:%d/%g", p.Phase, p.Changes, p.Interval.Seconds())
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func TestCommits(t *testing.T) {
	for _, c := range []struct {
		name   string
		phases []scenarios.Phase
		end    time.Duration
		want   string
	}{
		{
			"a partial interval ends the phase",
			[]scenarios.Phase{{Duration: 150 * second, CommitEvery: minute, RowsPerSecond: 50}},
			150 * second, "60/60 p0 0:3000/60, 120/60 p0 0:3000/60, 150/30 p0 0:1500/30",
		},
		{
			"a batch is pro-rated",
			[]scenarios.Phase{{Duration: 75 * second, CommitEvery: minute, Batch: 101}},
			75 * second, "60/60 p0 0:101/60, 75/15 p0 0:25/15",
		},
		{
			"fractions carry over, and empty intervals make no commit",
			[]scenarios.Phase{{Commits: 5, CommitEvery: second, RowsPerSecond: 0.4}},
			5 * second, "3/1 p0 0:1/1, 5/1 p0 0:1/1",
		},
		{
			"bytes become rows, after an idle phase",
			[]scenarios.Phase{{Commits: 3, CommitEvery: minute}, {Commits: 1, CommitEvery: 10 * second, BytesPerSecond: 1000}},
			190 * second, "190/10 p1 1:250/10",
		},
		{
			"a recurring phase joins commits and is cut at the end",
			[]scenarios.Phase{
				{Commits: 2, CommitEvery: 20 * second, Batch: 10, At: 20 * second, Every: 90 * second},
				{Commits: 2, CommitEvery: minute, Batch: 7},
			},
			2 * minute, "40/20 p0 0:10/20, 60/60 p0 1:7/60 0:10/20, 120/60 p0 1:7/60 0:5/10",
		},
		{
			"fractions carry over between recurrences",
			[]scenarios.Phase{{Duration: 4 * minute}, {Commits: 1, CommitEvery: second, RowsPerSecond: 0.5, Every: minute}},
			4 * minute, "61/1 p1 1:1/1, 181/1 p1 1:1/1",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			line := New(c.phases, 40)
			if got := describe(line); got != c.want || line.End != c.end {
				t.Errorf("ends at %v with\n%s\nwant %v with\n%s", line.End, got, c.end, c.want)
			}
		})
	}
}

func TestRatesDoNotDrift(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Int64Range(1, 1e6).Draw(t, "count")
		per := rapid.SampledFrom([]int64{1, 60, 3600, 86400}).Draw(t, "seconds")
		every := rapid.Int64Range(1, 600).Draw(t, "every")
		phase := scenarios.Phase{Commits: 2000, CommitEvery: time.Duration(every) * second, RowsPerSecond: float64(count) / float64(per)}
		var total int64
		for _, c := range New([]scenarios.Phase{phase}, 1).Commits {
			total += c.Parts[0].Changes
			if want := count * int64(c.Time/second) / per; total != want {
				t.Fatalf("%d changes by %v, want %d", total, c.Time, want)
			}
		}
		if want := count * 2000 * every / per; total != want {
			t.Fatalf("%d changes in all, want %d", total, want)
		}
	})
}

func TestSpansAndPhaseAt(t *testing.T) {
	line := New([]scenarios.Phase{
		{Duration: 30, At: 0, Every: 80},
		{Duration: 50},
		{Duration: 50},
		{Duration: 5, At: 10, Every: 1000},
	}, 1)
	want := []Span{{1, 0, 50, false}, {0, 0, 30, true}, {3, 10, 15, true}, {2, 50, 100, false}, {0, 80, 100, true}}
	if !slices.Equal(line.Spans, want) {
		t.Errorf("spans %v, want %v", line.Spans, want)
	}
	for at, want := range map[time.Duration]int{-1: 1, 0: 1, 1: 0, 10: 0, 11: 3, 15: 3, 16: 0, 30: 0, 31: 1, 50: 1, 51: 2, 80: 2, 81: 0, 100: 0, 101: 2} {
		if got := line.PhaseAt(at); got != want {
			t.Errorf("PhaseAt(%d) = %d, want %d", at, got, want)
		}
	}
}
