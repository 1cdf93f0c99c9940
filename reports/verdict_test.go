package reports

import (
	"math"
	"strings"
	"testing"

	"github.com/wabench/wabench/simulator"
)

func verdictText(r *simulator.Result) string { return strings.Join(verdict(r), "\n") }

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("the output holds %q:\n%s", part, text)
		}
	}
}

// priced has a system for each list of costs, named from "a" on, and a seed for each cost.
func priced(costs ...[]float64) *simulator.Result {
	r := &simulator.Result{Complete: true}
	for seed := range costs[0] {
		for i := range costs {
			r.Runs = append(r.Runs, simulator.SystemRun{
				Label: string(rune('a' + i)), Seed: int64(seed), Metrics: figures{"cost_month_usd": costs[i][seed]},
			})
		}
	}
	return r
}

func TestTies(t *testing.T) {
	for want, costs := range map[string][][]float64{
		"a costs least: $100 a month. b costs most, $102 (+2%).":                {{100}, {102}},
		"No system costs least: all tie at $100 to $101 a month.":               {{100}, {100.9}},
		"b and a cost least, in a tie: $100 to $110 a month. c costs most":      {{100, 110, 120}, {90, 100, 110}, {300, 300, 300}},
		"b costs least: $100 a month. c costs most, $300 (3x).":                 {{109, 110, 111}, {99, 100, 101}, {300, 300, 300}},
		"a costs least: $1 a month. c costs most, $201 (201x); b ties with it.": {{1}, {200}, {201}},
		"With one seed": {{1}, {2}},
	} {
		if got := verdictText(priced(costs...)); !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", costs, got, want)
		}
	}
}

func TestAWinnerThatFailsIsNotRecommended(t *testing.T) {
	r := priced([]float64{1}, []float64{2}, []float64{3})
	r.Checks = []simulator.CheckResult{{Expect: "x < 1", Label: "a"}, {Expect: "x < 1", Label: "b", Passed: true}}
	wantText(t, verdictText(r), "a costs least: $1 a month, but of those that pass the checks it is b, at $2.", `a fails the check "x < 1".`)
}

func TestLostConflictsAreNamed(t *testing.T) {
	r := priced([]float64{1, 1}, []float64{2, 2})
	wantNoText(t, verdictText(r), "conflict")
	r.Runs[3].Metrics["conflicts"] = 1
	wantText(t, strings.Join(rulingOf(r).Trouble, "\n"), "Commits or compactions of b lose conflicts")
}

func TestACheapSystemAdmitsOldData(t *testing.T) {
	r := priced([]float64{1}, []float64{2})
	r.Runs[0].Metrics["freshness_s_mean"], r.Runs[1].Metrics["freshness_s_mean"] = 900, 60
	wantText(t, verdictText(r), "Changes take 15 min to show in a, against 1 min in b.")
	r.Runs[0].Metrics["freshness_s_mean"] = 70
	wantNoText(t, verdictText(r), "Changes take")
}

func TestCauses(t *testing.T) {
	r := sample(t)
	read := func(r *simulator.Result, s, winner contender) string { return readCause(r, "scan", s, winner) }
	large := func(r *simulator.Result, s, _ contender) string {
		return read(r, s, contender{"w", []simulator.SystemRun{{Metrics: figures{"scan_est_ms": 3.2e6, "scan_bytes": 1e12, "merge_width_max": 1}}}})
	}
	winner := contender{"w", []simulator.SystemRun{{Metrics: figures{
		"cost_compute_usd": 50, "scan_est_ms": 100, "scan_files": 4, "scan_requests": 8, "scan_bytes": 1 << 20, "merge_width_max": 1,
	}}}}
	for _, c := range []struct {
		cause func(*simulator.Result, contender, contender) string
		f     figures
		want  string
	}{
		{writeCause, figures{"bytes_written": 100, "bytes_data": 90, "rows_written": 90, "changes": 3, "row_bytes": 1, "merge_width_max": 1}, ", mostly copy-on-write copies"},
		{writeCause, figures{"bytes_written": 100, "bytes_data": 90, "rows_written": 3, "changes": 3, "row_bytes": 1, "merge_width_max": 1}, ", mostly the commits' own data files"},
		{writeCause, figures{"bytes_written": 100, "bytes_data": 90, "bytes_compaction": 70}, ", mostly compaction"},
		{writeCause, figures{"bytes_written": 100, "bytes_data": 30, "bytes_deletes": 30, "bytes_metadata": 40}, ", with metadata as the largest part"},
		// Compute is the largest part of the bill, but not of the difference.
		{costCause, figures{"cost_compute_usd": 55, "cost_requests_usd": 20}, ", mainly because of requests"},
		{costCause, figures{"cost_storage_usd": 20, "stored_live_bytes": 1, "stored_retained_bytes": 9}, ", mainly because of the storage of retained files"},
		{read, figures{"scan_est_ms": 900, "scan_files": 50, "scan_requests": 100, "scan_bytes": 2 << 20, "delete_files_mean": 40}, ": it opens 50 files against 4, as delete files pile up"},
		{read, figures{"scan_est_ms": 9000, "scan_files": 50, "scan_requests": 100, "scan_bytes": 2 << 30}, ": it reads 2 GB against 1 MB"},
		{read, figures{"scan_est_ms": 9000, "scan_files": 5, "scan_requests": 10, "scan_bytes": 1 << 20, "merge_width_max": 5}, ": it merges up to 5 files for a row against 1"},
		// These requests would fill the gap on one reader, but the bytes show that several were busy.
		{large, figures{"scan_est_ms": 4e6, "scan_files": 9e3, "scan_requests": 3e4, "scan_bytes": 1e12, "merge_width_max": 5}, ": it merges up to 5 files for a row against 1"},
	} {
		if got := c.cause(r, contender{"s", []simulator.SystemRun{{Metrics: c.f}}}, winner); got != c.want {
			t.Errorf("%v: got %q, want %q", c.f, got, c.want)
		}
	}
}

// everyMinute is a run of a hundred commits with one series.
func everyMinute(level string, at func(minute float64) float64) simulator.SystemRun {
	run := simulator.SystemRun{Label: "a", Metrics: figures{"commits": 100}, Series: seriesSet{}}
	for minute := 0.0; minute <= 100; minute++ {
		run.Series[timeSeries], run.Series[level] = append(run.Series[timeSeries], 60*minute), append(run.Series[level], at(minute))
	}
	return run
}

func TestEarlyEndings(t *testing.T) {
	const never, once, unsteady, storage = "before any compaction", "only one compaction", "No steady state", "Storage still grows"
	for name, c := range map[string]struct {
		level string
		at    func(minute float64) float64
		f     figures
		want  string
	}{
		"copy-on-write":    {"bytes_compaction", func(float64) float64 { return 0 }, figures{"merge_width_max": 1, "bytes_compaction": 0}, ""},
		"never compacted":  {"bytes_compaction", func(float64) float64 { return 0 }, figures{"merge_width_max": 2, "bytes_compaction": 0}, never},
		"compacted once":   {"bytes_compaction", func(m float64) float64 { return math.Floor(m / 60) }, figures{"merge_width_max": 2}, once},
		"compacted often":  {"bytes_compaction", func(m float64) float64 { return math.Floor(m / 20) }, figures{"merge_width_max": 2}, ""},
		"a level sawtooth": {"merge_width", func(m float64) float64 { return 1 + math.Mod(m, 40) }, nil, ""},
		"a rising one":     {"merge_width", func(m float64) float64 { return m/2 + math.Mod(m, 10) }, nil, unsteady},
		"a warm-up":        {"space_amp", func(m float64) float64 { return 1 + min(m, 40)/100 }, nil, ""},
		"dead rows":        {"space_amp", func(m float64) float64 { return 1 + m/100 }, nil, unsteady},
		"retained files":   {"stored_amp", func(m float64) float64 { return 1 + m }, figures{"stored_amp": 101}, storage},
		"expired files":    {"stored_amp", func(m float64) float64 { return 20 + math.Mod(m, 10) }, figures{"stored_amp": 20}, ""},
	} {
		run := everyMinute(c.level, c.at)
		run.Metrics = c.f
		got := verdictText(&simulator.Result{Runs: []simulator.SystemRun{run}})
		for _, warning := range []string{never, once, unsteady, storage} {
			if strings.Contains(got, warning) != (warning == c.want) {
				t.Errorf("%s: got %q, want only %q", name, got, c.want)
			}
		}
	}
	for dataFiles, want := range map[float64]bool{0: true, 1: false} {
		run := everyMinute("delete_files", func(m float64) float64 { return m })
		run.Series["data_files"] = everyMinute("n", func(m float64) float64 { return 10 + m*dataFiles }).Series["n"]
		if upkeepClimbs(run) != want {
			t.Errorf("delete files beside %v new data files a minute: got a climb of %v", dataFiles, !want)
		}
	}
	r := sample(t)
	wantText(t, verdictText(r), "too short for a retention of 1 h")
	*r.Runs[0].RetainSeconds *= 24 * 5
	wantText(t, verdictText(r), "too short for a retention of 1 h to 5 d")
	for _, run := range r.Runs {
		*run.RetainSeconds = 1800
	}
	wantNoText(t, verdictText(r), "retention")
}
