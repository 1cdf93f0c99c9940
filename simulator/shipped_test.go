package simulator

import (
	"testing"

	"github.com/wabench/wabench/scenarios"
)

// shipped runs some systems of a shipped scenario, without its reads.
func shipped(t *testing.T, name string, labels []string, sets ...string) []SystemRun {
	t.Helper()
	s, err := scenarios.Load(name, append(sets, "reads=[]", "horizon=none")...)
	if err == nil {
		s, err = s.Select(labels)
	}
	if err != nil {
		t.Fatal(err)
	}
	lab, err := newLab(s, Options{}, testReferenceRows)
	if err != nil {
		t.Fatal(err)
	}
	o, err := runInMemory(lab)
	if err != nil {
		t.Fatal(err)
	}
	return o.Runs
}

// The scenario is tuned to the profile's latencies: if the writer became the bottleneck, it would
// still run, and show nothing.
func TestCompactionDebtOutrunsTheCompactor(t *testing.T) {
	runs := shipped(t, "compaction-debt", []string{"paimon", "paimon-no-stop"})
	stopped, free := runs[0], runs[1]
	wantBetween(t, stopped, "stall_s", 10, 600)
	wantBetween(t, stopped, "sorted_runs_max", 9, 9)
	wantMetrics(t, stopped, figures{"lag_s": 0})
	wantBetween(t, free, "sorted_runs_max", 12, 100)
	// A commit is due every 3 s.
	wantBetween(t, stopped, "lag_s_max", 6, 600)
	wantBetween(t, free, "lag_s_max", 0, 3)
}

func TestSmallCommitsWriteMoreMetadataThanData(t *testing.T) {
	for _, run := range shipped(t, "small-commits", []string{"iceberg-eq", "iceberg-dv", "delta-dv"}, "phases.trickle.duration=10min") {
		wantBetween(t, run, "bytes_data", 1, metric(t, run, "bytes_metadata"))
	}
}
