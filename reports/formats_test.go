package reports

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"github.com/wabench/wabench/internal/text/markdown"
	"github.com/wabench/wabench/simulator"
)

// twoSeeds has one system at one point, and text that each format must keep from acting.
func twoSeeds(t *testing.T) *simulator.Result {
	r := sample(t)
	r.Scenario.Name = "=a `b`\n@all"
	r.Sweep = []simulator.Axis{{Path: "phases.*.rate", Values: []string{"+5k/s"}}}
	r.Checks, r.Runs = nil, nil
	for seed, f := range []figures{
		{"changes": 9, "write_amp": 2, "scan_p50_ms": 1},
		{"changes": 9, "write_amp": 4, "scan_p50_ms": 3, "l0_files": 7},
	} {
		r.Runs = append(r.Runs, simulator.SystemRun{
			System: "paimon", Label: "-lsm|<b>", Seed: int64(seed), Point: map[string]any{"phases.*.rate": "+5k/s"}, Metrics: f,
			Reads: []simulator.ReadRun{{Name: "scan", LatencyMillis: []float64{f["scan_p50_ms"], 8}}},
		})
	}
	return r
}

func TestCSV(t *testing.T) {
	const name = "\"'=a `b`\n@all\""
	const want = "scenario,mode,system,label,seed,phases.*.rate,changes,write_amp,l0_files,scan_p50_ms\n" +
		name + ",run,paimon,'-lsm|<b>,0,'+5k/s,9,2,,1\n" +
		name + ",run,paimon,'-lsm|<b>,1,'+5k/s,9,4,7,3\n"
	if got := printed(t, CSV, twoSeeds(t)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestBenchstatReadsBench(t *testing.T) {
	var got []string
	in := benchfmt.NewReader(strings.NewReader(printed(t, Bench, twoSeeds(t))), "result")
	for in.Scan() {
		switch record := in.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			if name := record.Name.String(); name != "Table/system=-lsm_b_/phases.*.rate=+5k_s" || record.GetConfig("mode") != "run" {
				t.Errorf("a benchmark is named %s, in mode %q", name, record.GetConfig("mode"))
			}
			v := record.Values[0]
			got = append(got, fmt.Sprint(v.Unit, " ", v.Value, " ", in.Units().Get(v.Unit, "assume").Value, " ", in.Units().GetBetter(v.Unit)))
		}
	}
	must(t, in.Err())
	want := []string{
		"changes 9 exact 0", "write_amp 3 exact -1", "l0_files 7 exact -1",
		"scan_p50_ms 1 nothing -1", "scan_p50_ms 8 nothing -1", "scan_p50_ms 3 nothing -1", "scan_p50_ms 8 nothing -1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	r := sample(t)
	r.Runs[0].Label = "buckets-8"
	wantText(t, printed(t, Bench, r), "system=buckets_8 ")
}

func TestGitHubEntries(t *testing.T) {
	type entry struct {
		Name, Unit, Range string
		Value             float64
	}
	var got []entry
	must(t, json.Unmarshal([]byte(printed(t, GitHub, twoSeeds(t))), &got))
	want := []entry{{"_a_b_@all/-lsm_b_/phases.*.rate=+5k_s/write_amp", "x", "± 12.7", 3}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMarkdown(t *testing.T) {
	wantText(t, printed(t, Markdown, sample(t)), "### orders: 500k rows", "| iceberg-cow | 61.5x |", "write amp (counted)",
		"lag_s_max &lt; 5 min", "file.block-size is not modelled")
	if blocks := strings.Split(printed(t, Markdown, sample(t)), "\n\n"); !strings.HasPrefix(blocks[1], "- "+markdown.Text(verdict(sample(t))[0])) {
		t.Errorf("the heading is followed by %q, and not by the verdict", blocks[1])
	}
	wantText(t, printed(t, Markdown, inspected()), "**What to change first**", "| Files now |")

	r := twoSeeds(t)
	r.Warnings, r.Notes = []string{"@all"}, []string{"<b>"}
	wantText(t, printed(t, Markdown, r), markdown.Text(sweepInWords(r)[0]))
	for _, live := range []string{"@all", "<b>", "lsm|", "`b`"} {
		if text := printed(t, Markdown, r); strings.Contains(text, live) {
			t.Errorf("%q is live in\n%s", live, text)
		}
	}
}
