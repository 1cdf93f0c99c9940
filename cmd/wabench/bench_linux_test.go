package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/wabench/wabench/simulator"
)

// usage is what a command took in a process of its own.
type usage struct {
	simulator.Result
	seconds, cpuSeconds, peakMiB float64
}

// built returns a function that runs the real binary.
func built(b *testing.B) func(command, scenario string, sets ...string) usage {
	binary := filepath.Join(b.TempDir(), "wabench")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return func(command, scenario string, sets ...string) (u usage) {
		cmd := exec.CommandContext(b.Context(), binary, benchArgs(b, command, scenario, sets)...)
		cmd.Stderr = os.Stderr
		start := time.Now()
		out, err := cmd.Output()
		if u.seconds = time.Since(start).Seconds(); err == nil {
			err = json.Unmarshal(out, &u.Result)
		}
		if err != nil {
			b.Fatal(err)
		}
		u.cpuSeconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
		u.peakMiB = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		return u
	}
}

// report leaves the timed reads, which have one thread, out of the count of busy cores.
func (u usage) report(b *testing.B) {
	var timedSeconds float64
	for _, run := range u.Runs {
		for _, read := range run.Reads {
			for _, millis := range read.LatencyMillis {
				timedSeconds += millis / 1000
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(u.seconds, "s")
	b.ReportMetric(u.cpuSeconds, "cpu-s")
	b.ReportMetric(u.peakMiB, "peak-MiB")
	b.ReportMetric((u.cpuSeconds-timedSeconds)/(u.seconds-timedSeconds), "busy-cores")
}

func (u usage) cpuPerRow() float64 {
	var rows float64
	for _, run := range u.Runs {
		rows += run.Metrics["load_rows"] + run.Metrics["rows_written"]
	}
	return u.cpuSeconds / rows
}

// The aim is 30 s and 1 GiB, with both cores busy.
func BenchmarkDefaultRun(b *testing.B) {
	wabench := built(b)
	for b.Loop() {
		wabench("run", defaultScenario).report(b)
	}
}

// The aim is at most 1.3 times the CPU for a row written, and 2 GiB. Reads write no row, and are left out.
func BenchmarkRunTenTimesTheRows(b *testing.B) {
	wabench := built(b)
	for b.Loop() {
		small := wabench("run", defaultScenario, "reads=[]", "phases.steady.commits=20", "table.rows=1M", "phases.steady.rate=40/s", "table.file_size=4MB")
		large := wabench("run", defaultScenario, "reads=[]", "phases.steady.commits=20", "table.rows=10M", "phases.steady.rate=400/s", "table.file_size=40MB")
		large.report(b)
		b.ReportMetric(large.cpuPerRow()/small.cpuPerRow(), "cpu-ratio")
	}
}

// The aim is 60 s and 2 GiB.
func BenchmarkFact1B(b *testing.B) {
	wabench := built(b)
	for b.Loop() {
		wabench("simulate", "fact-1b").report(b)
	}
}

// The aim is 3 minutes.
func BenchmarkFact1BUniform(b *testing.B) {
	wabench := built(b)
	for b.Loop() {
		wabench("simulate", "fact-1b", uniformFact...).report(b)
	}
}
