package reports

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

// save returns the files in dir after saving, and checks that every chart is a valid image.
func save(t *testing.T, dir string, r *simulator.Result) map[string]string {
	t.Helper()
	must(t, Save(dir, r))
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		files[name] = string(data)
		if !strings.HasPrefix(name, ".") && !Writes(name) {
			t.Errorf("Writes does not know of %s", name)
		}
		switch filepath.Ext(name) {
		case ".png":
			_, err = png.DecodeConfig(bytes.NewReader(data))
		case ".svg":
			err = xml.Unmarshal(data, new(struct{}))
		}
		if ext := filepath.Ext(name); ext != ".png" && ext != ".html" && bytes.Contains(data, []byte("NaN")) {
			t.Errorf("%s holds a NaN", name)
		}
		return err
	}))
	return files
}

func wantCharts(t *testing.T, files map[string]string, names string) {
	t.Helper()
	var got, want []string
	for name := range files {
		if file, ok := strings.CutPrefix(name, "charts/"); ok {
			got = append(got, file)
		}
	}
	for name := range strings.FieldsSeq(names) {
		want = append(want, name+".csv", name+".png", name+".svg")
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got charts %v, want %v", got, want)
	}
}

func TestSave(t *testing.T) {
	t.Parallel()
	dir, r := t.TempDir(), sample(t)
	files := save(t, dir, r)
	wantCharts(t, files, `frontier cost write-amp written-by-cause written-by-kind written-by-level l0-files merge-width
		space-amp stored-bytes stored-by-kind debt lag read-scan-latency read-point-latency
		read-scan-amp read-scan-timed read-scan-estimated read-point-amp read-point-timed read-point-estimated`)
	wantText(t, files["report.html"], r.Scenario.Description, r.Warnings[0], r.Notes[0], "got 300.25 s, limit 300 s",
		"<h3>backfill</h3>", "iceberg-dv writes least", "<td>61.5x</td>", "target-file-size", r.Runs[0].Follows, "v0.32.1",
		r.Definitions["merge_width"].Description, "[environment]", "data:image/svg")
	for _, outside := range []string{"<script", "http:", "https:", "ZgotmplZ"} {
		if strings.Contains(files["report.html"], outside) {
			t.Errorf("report.html holds %q", outside)
		}
	}
	wantText(t, files["charts/read-scan-timed.svg"], "Lower is better. Timed", "Time (min)", ">backfill phase<", "sans-serif")
	wantText(t, files["charts/read-scan-estimated.svg"], "Estimated under the s3 profile")
	if strings.Contains(files["charts/l0-files.svg"], "iceberg") {
		t.Error("the L0 chart shows a system that has no levels")
	}
	_, err := scenarios.Parse("scenario.toml", []byte(files["scenario.toml"]))
	must(t, err)

	if !maps.Equal(save(t, dir, sample(t)), files) {
		t.Error("the same result gave different files")
	}

	r.Runs = r.Runs[5:]
	r.Runs[0].Reads = nil
	wantCharts(t, save(t, dir, r), "cost write-amp written-by-cause written-by-kind merge-width space-amp stored-bytes stored-by-kind")
}

func TestSaveSparesAUsersScenario(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "scenario.toml"), []byte("mine"), 0o666))
	if err := Save(dir, sample(t)); err == nil || !strings.Contains(err.Error(), "scenario.toml") {
		t.Fatalf("got error %v, want one that names scenario.toml", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestScenarioTextStaysText(t *testing.T) {
	t.Parallel()
	const text = `../../<i>"a" & b</i>` + "\x1b[31m\n"
	r := sample(t)
	r.Scenario.Name, r.Scenario.Description, r.Phases[0].Name = text, text, text
	r.Notes, r.Warnings = []string{text}, []string{text}
	r.Checks = []simulator.CheckResult{{Expect: text, Label: text, Problem: text}}
	r.Runs = r.Runs[:1]
	run := &r.Runs[0]
	run.Label, run.Follows, run.Phases[0].Name, run.Options = text, text, text, map[string]string{text: text}
	run.Series, run.Reads = nil, nil
	for _, name := range []string{text, "Scan", "scan", "表"} {
		run.Reads = append(run.Reads, simulator.ReadRun{Name: name, Series: seriesSet{timeSeries: {1}, name + "_read_amp": {1}}})
	}

	parent := t.TempDir()
	files := save(t, filepath.Join(parent, "out"), r)
	wantCharts(t, files, `cost write-amp written-by-cause written-by-kind written-by-level stored-by-kind
		read-i-a-b-i-31m-amp read-scan-amp read-scan-2-amp read-query-amp`)
	if entries, _ := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("files were written outside the folder: %v", entries)
	}
	for name, content := range files {
		if ext := filepath.Ext(name); ext == ".html" || ext == ".svg" {
			wantText(t, content, "&lt;i&gt;")
			if strings.Contains(content, "<i>") {
				t.Errorf("%s holds the scenario's text as markup", name)
			}
		}
	}
	if strings.Contains(tableText(t, r), "\x1b") {
		t.Error("the table holds an escape sequence")
	}
}

func TestDegenerateResults(t *testing.T) {
	t.Parallel()
	one := func(m figures, times, values simulator.Series) *simulator.Result {
		return &simulator.Result{Runs: []simulator.SystemRun{{
			Label: "only", Metrics: m, Series: seriesSet{timeSeries: times, "space_amp": values, "lag_s": values},
		}}}
	}
	for name, c := range map[string]struct {
		result *simulator.Result
		charts string
	}{
		"no runs":      {&simulator.Result{}, ""},
		"no points":    {one(nil, nil, nil), ""},
		"only gaps":    {one(nil, simulator.Series{0, 1}, simulator.Series{math.NaN(), math.NaN()}), ""},
		"one point":    {one(nil, simulator.Series{0}, simulator.Series{2}), "space-amp lag"},
		"all zero":     {one(figures{"write_amp": 0}, simulator.Series{0, 60}, simulator.Series{0, 0}), "space-amp"},
		"uneven sizes": {one(nil, simulator.Series{0, 60}, simulator.Series{1, 1, 1}), "space-amp lag"},
	} {
		t.Run(name, func(t *testing.T) {
			wantCharts(t, save(t, t.TempDir(), c.result), c.charts)
			if text := tableText(t, c.result); strings.Contains(text, "n/a") {
				t.Errorf("the table holds a figure that is not a number:\n%s", text)
			}
		})
	}
}
