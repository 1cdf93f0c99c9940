package simulator_test

import (
	"testing"

	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

// BenchmarkDefaultScenario is `wabench run` without the report.
func BenchmarkDefaultScenario(b *testing.B) {
	s, err := scenarios.Load("cdc-orders", "horizon=none")
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		lab, err := simulator.New(s, simulator.Options{})
		if err != nil {
			b.Fatal(err)
		}
		if _, err := lab.Run(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
