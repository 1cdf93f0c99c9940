package simulator

import (
	"math"
	"testing"
)

const scannedTwenty = `
table = { rows = 2000 }
phases = [{ commits = 20, batch = 1, mix = { update = 1 } }]
reads = [{ kind = "scan", every = "1 h" }]
maintenance = { compact_every = "never" }
environment = { writers = 1 }
`

// onBoth gives a figure of one system on real rows, after holding the simulation to it.
func onBoth(t *testing.T, name string, within float64, text string, sets ...string) float64 {
	t.Helper()
	want := metric(t, simulate(t, text, sets...).Runs[0], name)
	estimate, _ := onCounts(t, text, sets...)
	wantBetween(t, estimate.Runs[0], name, want*(1-within), want*(1+within))
	return want
}

// The last scan finds 20 delete files, of which a query one commit earlier has seen 19.
func TestASessionKeepsIcebergsDeleteFiles(t *testing.T) {
	opened := func(sets ...string) float64 {
		return onBoth(t, "scan_files", 0.02, scannedTwenty+use("iceberg-eq"), sets...)
	}
	cold := opened("environment.cache=cold")
	for rate, saved := range map[string]float64{"1/min": 19, "6/h": 10, "1/h": 0} {
		if got := cold - opened("reads.0.rate="+rate); got != saved {
			t.Errorf("at %s a scan opens %v files fewer than a cold one, want %v", rate, got, saved)
		}
	}
}

func TestOnlyTheFirstQueryOfAVersionReplaysDeltasLog(t *testing.T) {
	fixed := func(sets ...string) float64 {
		r, _ := onCounts(t, scannedTwenty+use("delta-cow"), sets...)
		return metric(t, r.Runs[0], "scan_fixed_ms")
	}
	cold, once, often, always := fixed("environment.cache=cold"), fixed("reads.0.rate=1/min"), fixed("reads.0.rate=4/min"), fixed("reads.0.rate=100/s")
	if replay := cold - always; replay < 2*always || once > cold || math.Abs((often-always)/(once-always)-0.25) > 0.01 {
		t.Errorf("a query's fixed cost is %v ms cold, and %v, %v and %v ms at 1, 4 and 6,000 queries a commit", cold, once, often, always)
	}
}

func TestACacheChangesNothingThatIsWritten(t *testing.T) {
	text := scannedTwenty + useAll()
	warm, _ := onCounts(t, text)
	cold, _ := onCounts(t, text, "environment.cache=cold")
	for i, run := range warm.Runs {
		wantMetrics(t, run, figures{"bytes_data": metric(t, cold.Runs[i], "bytes_data"), "rows_written": metric(t, cold.Runs[i], "rows_written")})
		wantBetween(t, run, "scan_requests", 1, metric(t, cold.Runs[i], "scan_requests"))
	}
}
