package reports

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wabench/wabench/internal/compare/gate"
	"github.com/wabench/wabench/simulator"
)

func printed(t *testing.T, write func(io.Writer, *simulator.Result) error, r *simulator.Result) string {
	t.Helper()
	var b strings.Builder
	must(t, write(&b, r))
	return b.String()
}

func loadText(t *testing.T, text string) (*simulator.Result, error) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "result.json"), []byte(text), 0o600))
	return Load(dir)
}

func TestLoadRefuses(t *testing.T) {
	good := printed(t, JSON, sample(t))
	run := func(runs string) string { return `{"version": 1, "mode": "run", "runs": [` + runs + `]}` }
	for _, test := range [][2]string{
		{" \n", "is empty"},
		{good[:len(good)/2], "is cut short"},
		{good + good, "is damaged"},
		{"name = 'orders'", "is not a wabench result"},
		{`[{"name": "a"}]`, "is not a wabench result"},
		{`{"version": 3, "sources": []}`, "is not a wabench result"},
		{`{"version": "1.0.0", "mode": "run", "runs": []}`, "is not a wabench result"},
		{`{"version": 2, "mode": "run", "runs": {}}`, "has format version 2"},
		{run(`{"label": "a", "metrics": {"puts": "7"}}`), "is damaged: runs.metrics cannot hold this string"},
		{run(`{"label": "a", "metrics": {"puts": null}}`), "is damaged: a: puts is null"},
		{run(`{}`), "is damaged: a run has no label"},
		{run(`{"label": "a"}, {"label": "a"}`), "is damaged: a has two runs with seed 0"},
		{run(`{"label": "a", "series": {"time_s": [0, 1], "lag_s": [0]}}`), "is damaged: a: the series lag_s has 1 values for 2 times"},
		{run(`{"label": "a", "reads": [{"series": {"time_s": [null, 1]}}]}`), "is damaged: a: the times"},
	} {
		if _, err := loadText(t, test[0]); err == nil || !strings.Contains(err.Error(), "result.json "+test[1]) {
			t.Errorf("%.60q: got %v, want %q", test[0], err, test[1])
		}
	}
}

func TestLoadPassesOverWhatItDoesNotKnow(t *testing.T) {
	want := sample(t)
	text := strings.NewReplacer(
		`"complete":`, `"novel": [1], "complete":`, `"follows":`, `"novel": {}, "follows":`, `"commit_every":`, `"novel": 1, "commit_every":`,
	).Replace(printed(t, JSON, want))
	got, err := loadText(t, "\ufeff"+text)
	must(t, err)
	wantText(t, strings.Join(got.Warnings, "\n"), "does not know: phases.1.novel")
	if got.Warnings = want.Warnings; printed(t, JSON, got) != printed(t, JSON, want) {
		t.Error("unknown fields changed the known ones")
	}

	got, err = loadText(t, strings.Replace(text, `"keys": "ordered"`, `"keys": "novel"`, 1))
	must(t, err)
	wantText(t, strings.Join(got.Warnings, "\n"), "scenario is left out")
	wantText(t, printed(t, Table, got), "iceberg-dv")
}

func TestLoadReadsWhatPowerShellSaves(t *testing.T) {
	want := printed(t, Baseline, sample(t))
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(want, "\n", "\r\n"))
	must(t, err)
	got, err := loadText(t, saved)
	must(t, err)
	if printed(t, Baseline, got) != want {
		t.Error("the baseline in UTF-16 differs from the one in UTF-8")
	}
}

func TestBaseline(t *testing.T) {
	r := sample(t)
	r.Runs[0].Metrics["read_amp"], r.Runs[0].Metrics["stored_bytes_mean"] = 1.0/3, 1e12/3
	r.Definitions["conflicts"] = simulator.Definition{Unit: "count", Basis: "estimated", Better: "lower"}
	text := printed(t, Baseline, r)

	// The same figures, from another machine.
	r.Versions = map[string]string{"parquet-go": r.Versions["parquet-go"], "wabench": "v9", "go": "go9", "platform": "plan9/arm"}
	r.Warnings = []string{"/home/me/orders.toml:3: not modelled"}
	r.Runs[0].Metrics["read_amp"] += 1e-15
	r.Runs[0].Metrics["scan_p50_ms"]++
	r.Runs[0].Reads[0].LatencyMillis = []float64{1}
	if printed(t, Baseline, r) != text {
		t.Error("the baseline depends on the machine")
	}
	if strings.Contains(text, timeSeries) || strings.Count(text, `"basis"`) != 1 {
		t.Error("the baseline holds series or the usual definitions")
	}

	back, err := loadText(t, text)
	must(t, err)
	if c := gate.Compare(back, r, gate.Options{}); !c.Passed || len(c.Changes)+len(c.Differences) > 0 {
		t.Errorf("a result differs from its baseline: %+v", c)
	}
	if v := verdict(back); len(v) > 0 {
		t.Errorf("without series or checks, a baseline has the verdict %q", v)
	}
	for name := range back.Runs[0].Metrics {
		if back.Definitions[name] != r.Definitions[name] {
			t.Errorf("%s came back as %+v", name, back.Definitions[name])
		}
	}
}
