package shortcuts

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

var kept = flag.String("runs", "", "keep the exact runs in this folder, and use those that are there")

// trial is a scenario that lasts as long as its horizon.
type trial struct {
	*scenarios.Scenario
	traits string
}

func trialOf(s *scenarios.Scenario, horizon time.Duration, traits string) trial {
	// Idle time would cost the same with a short cut and without, and hide any gap.
	s.Environment = s.Environment.Unsized()
	s.Environment.Shared = true
	long := s.CarriedOn(horizon)
	long.Horizon = horizon
	return trial{long, traits}
}

func randomTrial(t *testing.T, number int) trial {
	text, traits := randomScenario(number)
	s, err := scenarios.Parse(fmt.Sprintf("random-%d.toml", number), []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return trialOf(s, month, traits)
}

// alone is the lab of one system.
func (tr trial) alone(t *testing.T, label string, exact bool) *simulator.Lab {
	s, err := tr.Select([]string{label})
	if err != nil {
		t.Fatal(err)
	}
	lab, err := simulator.New(s, simulator.Options{Simulate: true, Exact: exact})
	if err != nil {
		t.Fatal(err)
	}
	return lab
}

func (tr trial) simulate(t *testing.T, label string, exact bool) simulator.SystemRun {
	result, err := tr.alone(t, label, exact).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result.Runs[0].AtHorizon()
}

// exact is simulate without short cuts, unless an earlier call has kept that.
func (tr trial) exact(t *testing.T, label string) (run simulator.SystemRun) {
	if *kept == "" {
		return tr.simulate(t, label, true)
	}
	path := filepath.Join(*kept, tr.Name+"."+label+".json")
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &run) == nil {
		return run
	}
	run = tr.simulate(t, label, true)
	data, err := json.Marshal(run)
	if err == nil {
		err = os.WriteFile(path, data, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return run
}

const month = 30 * 24 * time.Hour
