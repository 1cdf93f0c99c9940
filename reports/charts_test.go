package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/reports/internal/chart"
	"github.com/wabench/wabench/simulator"
)

func chartNamed(t *testing.T, r *simulator.Result, name string) *picture {
	t.Helper()
	charts := chartsOf(r)
	i := slices.IndexFunc(charts, func(p *picture) bool { return p.name == name })
	if i < 0 {
		t.Fatalf("there is no chart %s", name)
	}
	return charts[i]
}

func chartData(t *testing.T, r *simulator.Result, name string) string {
	t.Helper()
	var b strings.Builder
	must(t, writeRecords(&b, chartNamed(t, r, name).figure.Body.Records()))
	return b.String()
}

func TestStacksAddUp(t *testing.T) {
	stored := inspected()
	m := stored.Runs[0].Metrics
	m["bytes_index"], m["bytes_aborted"], m["bytes_written"], m["stored_unreferenced_bytes"] = 5, 5, m["bytes_written"]+5, 1<<30
	for _, c := range []struct {
		result *simulator.Result
		charts string
	}{
		{seeded(t), "cost write-amp written-by-cause written-by-kind written-by-level stored-by-kind"},
		{crowded(t), "write-amp written-by-cause"},
		{stored, "written-by-cause written-by-kind stored-by-kind"},
	} {
		for name := range strings.FieldsSeq(c.charts) {
			for _, bar := range chartNamed(t, c.result, name).figure.Body.(chart.Bars).Bars {
				sum := 0.0
				for _, part := range bar.Parts {
					sum += part
				}
				if math.Abs(sum/bar.Total-1) > 1e-9 {
					t.Errorf("%s, %s: %v do not add up to %v", name, bar.Name, bar.Parts, bar.Total)
				}
			}
		}
	}
}

func TestDeadBytesLieAboveACleanCopy(t *testing.T) {
	r := &simulator.Result{}
	for label, live := range map[string]float64{"a": 130, "b": 90} {
		r.Runs = append(r.Runs, simulator.SystemRun{Label: label, Metrics: figures{
			"live_rows": 10, "row_bytes": 10, "stored_live_bytes": live, "stored_retained_bytes": 7, "stored_metadata_bytes": 3, "stored_bytes": live + 10,
		}})
	}
	wantText(t, chartData(t, r, "stored-by-kind"), "a,100,30,7,3,140,0\n", "b,90,0,7,3,100,0\n")
	wantText(t, chartData(t, inspected(), "stored-by-kind"), "label,live and dead (bytes),retained")
}

func TestFrontier(t *testing.T) {
	r := &simulator.Result{Phases: []simulator.Span{{EndSeconds: daySeconds / 2}}}
	for i, cost := range [][2]float64{{100, 900}, {900, 100}, {300, 300}, {400, 400}, {301, 301}, {899, 200}} {
		r.Runs = append(r.Runs, simulator.SystemRun{
			Label: fmt.Sprint("s", i), Reads: []simulator.ReadRun{{Name: "scan"}}, Metrics: figures{"bytes_written": cost[0], "scan_est_ms": cost[1]},
		})
	}
	wantText(t, chartData(t, r, "frontier"), "s0,200,0,900,0,true\ns1,1800,0,100,0,true\ns2,600,0,300,0,true\n"+
		"s3,800,0,400,0,false\ns4,602,0,301,0,true\ns5,1798,0,200,0,false\n")
}

func TestPensAreStableAndDistinct(t *testing.T) {
	r := crowded(t)
	for i := range r.Runs {
		r.Runs[i].System = shapes[i%len(shapes)].label
	}
	r.Runs[12].Label, r.Runs[13].System = "lsm", "a-plug-in"
	pens, markers := pensOf(r), map[int]bool{}
	for i, run := range r.Runs {
		pen, alone := pens[run.Label], pensOf(&simulator.Result{Runs: r.Runs[i : i+1]})[run.Label]
		if pen.Colour != alone.Colour || i < len(shapes) && pen != alone {
			t.Errorf("%s has the pen %v alone, and %v among others", run.Label, alone, pen)
		}
		markers[pen.Marker%chart.Markers] = true
	}
	if len(markers) != len(r.Runs) {
		t.Errorf("%d systems have only %d markers", len(r.Runs), len(markers))
	}
}

func TestSeedsInCharts(t *testing.T) {
	r := seeded(t)
	wantText(t, chartNamed(t, r, "debt").figure.Subtitle, "only seed 1, the first of 3")
	wantText(t, chartNamed(t, r, "cost").figure.Subtitle, "Means of 3 seeds, with 95% intervals.")
	// iceberg-cow costs $246, 1.1 and 1.2 times that: Student's t for two degrees of freedom is 4.303.
	bar := chartNamed(t, r, "cost").figure.Body.(chart.Bars).Bars[2]
	if math.Abs(bar.Total-270.6) > 0.01 || math.Abs(bar.Margin-4.303*24.6/math.Sqrt(3)) > 0.01 {
		t.Errorf("got %v ± %v", bar.Total, bar.Margin)
	}
}

func TestSimulatedResult(t *testing.T) {
	r := sample(t)
	r.Mode = "simulate"
	const stretch = 24 * 14
	for i := range r.Phases {
		r.Phases[i].StartSeconds, r.Phases[i].EndSeconds = stretch*r.Phases[i].StartSeconds, stretch*r.Phases[i].EndSeconds
	}
	for name, d := range r.Definitions {
		if d.Basis == metrics.Timed {
			delete(r.Definitions, name)
		} else {
			d.Basis = metrics.Estimated
			r.Definitions[name] = d
		}
	}
	for _, run := range r.Runs {
		for i, read := range run.Reads {
			run.Reads[i].LatencyMillis = nil
			delete(read.Series, read.Name+"_p50_ms")
			delete(run.Metrics, read.Name+"_p50_ms")
		}
	}
	wantNoText(t, tableText(t, r), "p50", "timed", "counted", "Counted")
	if slices.ContainsFunc(chartsOf(r), func(p *picture) bool { return strings.HasSuffix(p.name, "-timed") }) {
		t.Error("there is a chart of timings")
	}
	wantText(t, chartData(t, r, "read-scan-latency"), "iceberg-cow,10,1012.5,")
	svg, _, err := chartNamed(t, r, "debt").figure.Render()
	must(t, err)
	wantText(t, string(svg), "Time (days)", "Simulated")
}
