package fidelity

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/test/results"
)

// stallRates are changes a second.
var stallRates = []int{2000, 20000, 60000}

func loadStall(t *testing.T, rate int) *scenarios.Scenario {
	t.Helper()
	return load(t, "stall", fmt.Sprintf("phases.0.rate=%d/s", rate))
}

func TestRecordStalls(t *testing.T) {
	if !*record {
		t.Skip("`make fidelity` runs this")
	}
	for _, rate := range stallRates {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			s := loadStall(t, rate)
			checkpoints := s.Phases[0].CommitEvery
			s.Phases[0].CommitEvery /= 2 // a file of changes
			v, err := validate.New(t.Context(), s, validate.Options{Strict: true, Say: func(text string) { t.Log(text) }})
			if err != nil {
				t.Fatal(err)
			}
			var seen validate.Backpressure
			if err := v.Stream(t.Context(), checkpoints, &seen); err != nil {
				t.Fatal(err)
			}
			results.Record(t, "stall", fmt.Sprint(rate), seen)
		})
	}
}

func TestTheLabStallsWhereFlinkDid(t *testing.T) {
	table := [][]string{{"Changes a second", "Real stall", "Lab", "Real longest lag", "Lab"}}
	var stalled int
	for _, rate := range stallRates {
		m, live := simulate(t, loadStall(t, rate)).Metrics, results.Recorded[validate.Backpressure](t, "stall", fmt.Sprint(rate))
		if (m["stall_s"] > 0) != (live.StallSeconds > 0) {
			t.Errorf("at %d changes a second, the lab stalls for %.1f s and Flink for %.1f s", rate, m["stall_s"], live.StallSeconds)
		}
		if live.StallSeconds > 0 {
			stalled++
		}
		seconds := func(x float64) string { return fmt.Sprintf("%.1f s", x) }
		table = append(table, []string{
			fmt.Sprint(rate), seconds(live.StallSeconds), seconds(m["stall_s"]), seconds(slices.Max(live.LagSeconds)), seconds(m["lag_s_max"]),
		})
	}
	if stalled == 0 || stalled == len(stallRates) {
		t.Errorf("Flink stalls at %d of the rates, which then tell nothing", stalled)
	}
	if *write {
		results.Write(t, "stall", table)
	}
}
