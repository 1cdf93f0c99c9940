package fidelity

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/compare/accuracy"
	"github.com/wabench/wabench/reports"
	"github.com/wabench/wabench/scenarios"
)

var (
	record = flag.Bool("record", false, "run the real engines, and rewrite their recordings")
	only   = flag.String("systems", "", "record only these systems, as a,b")
	keep   = flag.String("keep", "", "keep each scenario's report and tables in this folder")
)

// recording is what one real engine did in one scenario.
type recording struct {
	Engine string `json:"engine"`
	// WarehouseLength is that of the URI which Iceberg's files repeat.
	WarehouseLength int                `json:"warehouse_length"`
	Metrics         map[string]float64 `json:"metrics"`
	// Steps are kept for the scenario that is timed.
	Steps []engines.Usage `json:"steps,omitempty"`
}

func recordingPath(scenario, label string) string {
	return filepath.Join("testdata", scenario, label+".json")
}

func load(t *testing.T, name string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load(filepath.Join("testdata", name+".toml"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// quickJVM leaves out the optimizing compiler, which on few cores costs more than it saves in runs
// this short. It changes no count.
var quickJVM = map[string]string{"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC -XX:ReservedCodeCacheSize=400m"}

func TestRecord(t *testing.T) {
	if !*record {
		t.Skip("`make fidelity` runs this")
	}
	for _, name := range allScenarios {
		t.Run(name, func(t *testing.T) {
			s, err := load(t, name), error(nil)
			if *only != "" {
				if s, err = s.Select(strings.Split(*only, ",")); err != nil {
					t.Fatal(err)
				}
			}
			options := validate.Options{Strict: true, Say: func(text string) { t.Log(text) }}
			if name != timedScenario {
				options.Conf = quickJVM
			}
			if *keep != "" {
				options.Store, options.Keep = filepath.Join(*keep, name), true
			}
			v, err := validate.New(t.Context(), s, options)
			if err != nil {
				t.Fatal(err)
			}
			outcome, err := v.Run(t.Context())
			if err != nil {
				t.Error(err)
			}
			if outcome != nil {
				save(t, name, outcome)
			}
		})
	}
}

func save(t *testing.T, name string, o *validate.Outcome) {
	for _, warning := range o.Result.Warnings {
		t.Error(warning)
	}
	for _, pair := range accuracy.Pairs(o.Result) {
		r := recording{Engine: pair.Real.Validated, WarehouseLength: len(o.Warehouse), Metrics: pair.Real.Metrics}
		for _, step := range o.Steps[pair.Lab.Label] {
			if name == timedScenario {
				r.Steps = append(r.Steps, step.Real)
			}
		}
		data, err := json.MarshalIndent(r, "", " ")
		path := recordingPath(name, pair.Lab.Label)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o777)
		}
		if err == nil {
			err = os.WriteFile(path, append(data, '\n'), 0o666)
		}
		if err != nil {
			t.Error(err)
		}
	}
	if *keep != "" {
		if err := reports.Save(filepath.Join(*keep, name), o.Result); err != nil {
			t.Error(err)
		}
	}
}
