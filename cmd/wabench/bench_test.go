package main

import (
	"bytes"
	"encoding/json"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/wabench/wabench/simulator"
)

func benchArgs(b *testing.B, command, scenario string, sets []string) []string {
	args := []string{command, scenario, "--quiet", "--format", "json", "--out", b.TempDir()}
	for _, set := range sets {
		args = append(args, "--set", set)
	}
	return args
}

// simulated is how long `wabench simulate` takes, and how many files its systems store.
func simulated(b *testing.B, scenario string, sets ...string) (seconds, files float64) {
	b.Helper()
	args := append(benchArgs(b, "simulate", scenario, sets), "--exact", "--force", "--quick",
		"--set", "horizon=none", "--set", "environment.writers=4", "--set", "environment.compactors=2")
	var stdout, stderr bytes.Buffer
	runtime.GC()
	start := time.Now()
	if code := run(args, &stdout, &stderr); code != exitDone {
		b.Fatalf("exit code %d: %s", code, &stderr)
	}
	seconds = time.Since(start).Seconds()
	var result simulator.Result
	if err := json.Unmarshal(stdout.Bytes(), &result); err != nil {
		b.Fatal(err)
	}
	for _, r := range result.Runs {
		files += r.Metrics["puts"]
	}
	return seconds, files
}

// uniformFact makes a table of fact-1b in which every commit touches every file.
var uniformFact = []string{
	"table.partitions=0", `phases.week.locality={ kind = "uniform" }`, "systems.paimon.options.bucket=64", "systems.lsm-leveled.options.bucket=64",
}

// The aim is a ratio of at most 1.5. As they are shipped, both tables write more files when they
// grow: one gets ten times the buckets, and the other's tail reaches ten times as many old partitions.
func BenchmarkTenTimesTheRows(b *testing.B) {
	dim := []string{"table.rows=1B", "phases.week.rate=1000/s", "table.file_size=1280MB"}
	fact := []string{"table.rows=10B", "phases.week.rate=20000/s", "table.file_size=1280MB"}
	for _, c := range []struct {
		name, scenario string
		both, sets     []string
	}{
		{"dim-100m", "dim-100m", nil, dim},
		{"dim-100m-same-buckets", "dim-100m", nil, append(dim, "systems.paimon.options.bucket=95", "systems.lsm-leveled.options.bucket=95")},
		{"fact-1b", "fact-1b", nil, fact},
		{"fact-1b-same-tail", "fact-1b", nil, append(fact, "phases.week.locality.share=99.99%")},
		{"fact-1b-uniform", "fact-1b", uniformFact, fact},
	} {
		b.Run(c.name, func(b *testing.B) {
			both := slices.Concat(c.both, []string{"phases.week.duration=2d"})
			simulated(b, c.scenario, append(both, "phases.week.duration=5min")...) // the size models are fitted once in a process
			for b.Loop() {
				seconds, files := simulated(b, c.scenario, both...)
				moreSeconds, moreFiles := simulated(b, c.scenario, slices.Concat(both, c.sets)...)
				b.ReportMetric(moreSeconds/seconds, "time-ratio")
				b.ReportMetric(moreFiles/files, "file-ratio")
			}
		})
	}
}

// The ratio is that of the time per file, and its aim at most 1.5. A run of one commit gives the
// time that does not depend on commits, which would flatter the longer run.
func BenchmarkTenTimesTheCommits(b *testing.B) {
	for scenario, sets := range map[string][]string{
		"fact-1b":  nil,
		"dim-100m": {"table.rows=10M", "phases.week.rate=10/s", "phases.week.commit_every=1min", "maintenance.expire_every=never"},
	} {
		b.Run(scenario, func(b *testing.B) {
			lasting := func(duration string) (seconds, files float64) {
				return simulated(b, scenario, append([]string{"phases.week.duration=" + duration}, sets...)...)
			}
			lasting("1min") // the size models are fitted once in a process
			for b.Loop() {
				fixed, _ := lasting("1min")
				seconds, files := lasting("1000min")
				few := (seconds - fixed) / files
				seconds, files = lasting("10000min")
				b.ReportMetric((seconds-fixed)/files/few, "time-ratio")
			}
		})
	}
}
