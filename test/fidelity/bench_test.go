package fidelity

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

func must[T any](value T, err error) func(*testing.B) T {
	return func(b *testing.B) T {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
		return value
	}
}

// labSeconds is a whole run, with the drawing of its rows and their check.
func labSeconds(b *testing.B, s *scenarios.Scenario, labels ...string) float64 {
	runtime.GC()
	start := time.Now()
	lab := must(simulator.New(must(s.Select(labels))(b), simulator.Options{}))(b)
	must(lab.Run(b.Context()))(b)
	return time.Since(start).Seconds()
}

// engineSeconds is, by label, only what the statements of the load, the commits and the maintenance took.
func engineSeconds(b *testing.B, s *scenarios.Scenario, labels ...string) map[string]float64 {
	v := must(validate.New(b.Context(), must(s.Select(labels))(b), validate.Options{}))(b)
	seconds := map[string]float64{}
	for label, steps := range must(v.Run(b.Context()))(b).Steps {
		for _, step := range steps {
			seconds[label] += step.Real.Seconds
		}
	}
	return seconds
}

func reportPair(b *testing.B, name string, lab, engine float64) {
	b.Logf("%s: %.1f s in the lab, %.1f s on the engine", name, lab, engine)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(engine/lab, name+"-speedup")
}

// The aims, at 500k rows, are ten times Spark's speed in total, five times for each system, and more than delta-rs's.
func BenchmarkAgainstEngines(b *testing.B) {
	onSpark := []string{"iceberg-cow", "iceberg-mor", "iceberg-dv"}
	for _, size := range [][]string{
		{"table.rows=500k"},
		{"table.rows=10M", "phases.steady.rate=400/s", "table.file_size=40MB", "phases.steady.commits=5", "maintenance.compact_every=5min"},
	} {
		s := must(scenarios.Load("../../cmd/wabench/testdata/bench/small-files.toml", append(size, "reads=[]")...))(b)
		b.Run(fmt.Sprint("spark-", s.Table.Rows), func(b *testing.B) {
			for b.Loop() {
				var total float64
				for label, seconds := range engineSeconds(b, s, onSpark...) {
					reportPair(b, label, labSeconds(b, s, label), seconds)
					total += seconds
				}
				reportPair(b, "total", labSeconds(b, s, onSpark...), total)
			}
		})
		b.Run(fmt.Sprint("delta-rs-", s.Table.Rows), func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // as many as validate gives delta-rs
			for b.Loop() {
				reportPair(b, "delta-rs", labSeconds(b, s, "delta-rs"), engineSeconds(b, s, "delta-rs")["delta-rs"])
			}
		})
	}
}
