package agreement

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

var kept = flag.String("runs", "", "keep the figures of real runs in this folder, and use those that are there")

const seeds = 5

// trial is a scenario to compare on.
type trial struct {
	*scenarios.Scenario
	traits string
}

func randomTrial(t *testing.T, number int) trial {
	text, traits := randomScenario(number)
	s, err := scenarios.Parse(fmt.Sprintf("random-%d.toml", number), []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return trial{s, traits}
}

// figures holds each metric's value at every seed, by label.
type figures map[string]map[string][]float64

func (tr trial) measure(t *testing.T, simulate bool) figures {
	s := *tr.Scenario
	s.Environment = s.Environment.Unsized()
	s.Environment.Shared = true // idle time would cost the same in both modes, and hide any gap
	lab, err := simulator.New(&s, simulator.Options{Simulate: simulate, Seeds: seeds})
	if err != nil {
		t.Fatal(err)
	}
	result, err := lab.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	all := figures{}
	for _, run := range result.Runs {
		if all[run.Label] == nil {
			all[run.Label] = map[string][]float64{}
		}
		for name, value := range run.Metrics {
			all[run.Label][name] = append(all[run.Label][name], value)
		}
	}
	return all
}

// real is measure on real rows, for the systems whose figures no earlier call has kept.
func (tr trial) real(t *testing.T) figures {
	if *kept == "" {
		return tr.measure(t, false)
	}
	path := func(label string) string { return filepath.Join(*kept, tr.Name+"."+label+".json") }
	all, missing := figures{}, []string(nil)
	for _, s := range tr.Systems {
		var own map[string][]float64
		if data, err := os.ReadFile(path(s.Label)); err != nil || json.Unmarshal(data, &own) != nil {
			missing = append(missing, s.Label)
		}
		all[s.Label] = own
	}
	if len(missing) == 0 {
		return all
	}
	for label, own := range tr.only(t, missing).measure(t, false) {
		data, err := json.Marshal(own)
		if all[label] = own; err == nil {
			err = os.WriteFile(path(label), data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func (tr trial) only(t *testing.T, labels []string) trial {
	s, err := tr.Select(labels)
	if err != nil {
		t.Fatal(err)
	}
	return trial{s, tr.traits}
}
