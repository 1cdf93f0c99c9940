package reports

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/compare/gate"
	"github.com/wabench/wabench/simulator"
)

// overtaken has two systems over 30 days. "slow" writes 5 GB every day, and "rising" d GB on day d, so
// their totals meet after 9 days, and are within the lab's error a day before.
func overtaken(t *testing.T) *simulator.Result {
	r := sample(t)
	r.Runs, r.Checks, r.Scenario.Horizon = r.Runs[:2], nil, 30*daySeconds*1e9
	r.Definitions["horizon.bytes_written"] = r.Definitions["bytes_written"]
	for i, label := range []string{"slow", "rising"} {
		h := &simulator.Horizon{Seconds: 30 * daySeconds, Series: seriesSet{}}
		var total float64
		for day := 0.0; day <= 30; day++ {
			total = []float64{5 * day, day * (day + 1) / 2}[i] * (1 << 30)
			for name, value := range map[string]float64{timeSeries: day * daySeconds, "bytes_ingest": total, "bytes_compaction": 0, "stored_bytes": total} {
				h.Series[name] = append(h.Series[name], value)
			}
		}
		h.Metrics = figures{"bytes_written": total, "commits": 720}
		r.Runs[i].Label, r.Runs[i].Horizon = label, h
	}
	return r
}

func TestTheVerdictIsOfTheHorizon(t *testing.T) {
	r := overtaken(t)
	want := "slow writes least: 5 GB a day. rising writes most, 15.5 GB (3.1x). Over the first 7 d, rising writes least."
	if got := verdict(r)[0]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if tables := summary(r); tables[0].Rows[0].Cells[0] != "5 GB" || tables[1].Title != "The first 1 h" || tables[1].Columns[0].Basis != "counted" {
		t.Errorf("got %+v", tables[:2])
	}
	if rates := writeRates(r.Runs[1].AtHorizon())["bytes_written"]; len(rates) != 30 || rates[0] != 1<<30 || rates[29] != 30<<30 {
		t.Errorf("the rates are %v", rates)
	}
	for _, name := range []string{"horizon-written", "horizon-stored"} {
		if !slices.ContainsFunc(chartsOf(r), func(p *picture) bool { return p.name == name }) || !isChartName(name) {
			t.Errorf("there is no chart %s", name)
		}
	}
}

func TestTheGateJudgesAHorizonFromItsBaseline(t *testing.T) {
	for _, write := range []func(io.Writer, *simulator.Result) error{Baseline, JSON} {
		var saved strings.Builder
		path, now := filepath.Join(t.TempDir(), "old.json"), overtaken(t)
		if err := write(&saved, now); err != nil || os.WriteFile(path, []byte(saved.String()), 0o600) != nil {
			t.Fatal(err)
		}
		old, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if got := summary(old)[0].Rows[0].Cells[0]; got != "5 GB" {
			t.Errorf("the saved result shows %s written a day", got)
		}
		now.Runs[0].Horizon.Metrics["bytes_written"] *= 2
		c := gate.Compare(old, now, gate.Options{Tolerance: 0.05, Metrics: []string{gate.Headline}})
		if c.Passed || len(c.Changes) != 1 || c.Changes[0].Metric != "horizon.bytes_written" || c.Changes[0].Status != gate.Worse {
			t.Errorf("got %+v", c)
		}
	}
}

func TestAStoryLeadsWithTotals(t *testing.T) {
	r := sample(t)
	if got := verdict(r)[0]; !strings.Contains(got, " in all.") || !strings.Contains(key(r), "repeated for 30 days") {
		t.Errorf("got %q and %q", got, key(r))
	}
}
