package simulator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/scenarios"
)

const studied = `seed = 5
reads = []
table = { rows = 300, columns = [{ name = "a", type = "int" }, { name = "at", type = "timestamp" }] }
phases = [{ commits = 6, batch = 20, mix = { insert = 1, update = 3, delete = 1 } }]
maintenance.compact_every = "2 min"
`

func tryStudy(text string, options Options, sets ...string) (*Lab, error) {
	s, err := scenarios.Parse("test.toml", []byte(text), append([]string{"horizon=none", "environment.writers=4", "environment.compactors=2"}, sets...)...)
	if err != nil {
		return nil, err
	}
	return newStudy(s, options, testReferenceRows)
}

func mustStudy(t *testing.T, text string, options Options, sets ...string) *Lab {
	t.Helper()
	lab, err := tryStudy(text, options, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return lab
}

func TestStudyEqualsItsRunsAlone(t *testing.T) {
	var progress []int
	options := Options{Seeds: 2, Progress: func(done, total int) { progress = append(progress, total-done) }}
	got, err := mustStudy(t, studied+useAll(), options, "sweep.table.rows=200,300").Run(t.Context())
	if err != nil || !got.Complete {
		t.Fatalf("error %v, or an incomplete result", err)
	}
	var want []SystemRun
	for _, rows := range []string{"200", "300"} {
		for _, seed := range []string{"5", "6"} {
			for _, run := range simulate(t, studied+useAll(), "table.rows="+rows, "seed="+seed).Runs {
				run.Point = map[string]any{"table.rows": rows}
				want = append(want, run)
			}
		}
	}
	for _, run := range slices.Concat(got.Runs, want) {
		delete(run.Metrics, "wall_s")
	}
	// As JSON, because NaN is not equal to itself.
	gotText, gotErr := json.Marshal(got.Runs)
	wantText, wantErr := json.Marshal(want)
	if gotErr != nil || wantErr != nil || !bytes.Equal(gotText, wantText) {
		t.Errorf("got\n%v\nwant\n%v", got.Runs, want)
	}
	if want := []Axis{{"table.rows", []string{"200", "300"}, []float64{200, 300}, "count"}}; !reflect.DeepEqual(got.Sweep, want) {
		t.Errorf("sweep = %v, want %v", got.Sweep, want)
	}
	if slices.Reverse(progress); !slices.IsSorted(progress) || progress[0] != 0 {
		t.Errorf("the steps left do not fall to zero: %v", progress)
	}
}

func TestPointsShareOnlyEqualReferences(t *testing.T) {
	lab := mustStudy(t, studied, Options{}, "sweep.table.rows=1,9", "sweep.table.codec=zstd,none",
		"sweep.table.file_size=1MB,2MB", "sweep.phases.0.batch=1,100k", "sweep.phases.0.mix.insert=0,1")
	for _, point := range lab.points() {
		alone, err := newLab(point.scenario, Options{}, testReferenceRows)
		if err != nil || !reflect.DeepEqual(point.sizes, alone.sizes) {
			t.Fatalf("sizes %v differ from those alone (error %v) in\n%s", point.sizes, err, point.scenario.TOML())
		}
	}
	if n := len(*lab.options.references); n != 6 {
		t.Errorf("%d references were written, want 2 codecs × (2 insert rates + none)", n)
	}
}

func TestChecksTakeTheMeanAtEachPoint(t *testing.T) {
	text := studied + "checks = [{ expect = 'changes < 200' }, { system = 'cow', expect = 'write_amp > 2 * mor' }]" + use("cow") + use("mor")
	result, err := mustStudy(t, text, Options{Seeds: 3}, "sweep.phases.0.batch=20,40").Run(t.Context())
	if err != nil || len(result.Checks) != 6 {
		t.Fatalf("error %v, or not 3 checks at 2 points", err)
	}
	for point, batch := range []string{"20", "40"} {
		checks, runs := result.Checks[3*point:], result.Runs[6*point:]
		if c := checks[0]; c.Passed != (batch == "20") || !maps.Equal(c.Point, map[string]any{"phases.0.batch": batch}) {
			t.Errorf("batch %s: %+v", batch, c)
		}
		mean := func(first int) float64 {
			return (metric(t, runs[first], "write_amp") + metric(t, runs[first+2], "write_amp") + metric(t, runs[first+4], "write_amp")) / 3
		}
		if c := checks[2]; math.Abs(c.Value-mean(0)) > 1e-9 || math.Abs(c.Limit-2*mean(1)) > 1e-9 || c.Value == metric(t, runs[0], "write_amp") {
			t.Errorf("batch %s: %+v, want %v against %v", batch, c, mean(0), 2*mean(1))
		}
	}
}

func TestInterruptedStudyKeepsFinishedRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var saved []int
	lab := mustStudy(t, studied+"checks = [{ expect = 'commits > 0' }]"+use("cow"), Options{Seeds: 2, Checkpoint: func(r *Result) {
		if saved = append(saved, len(r.Runs)); len(r.Runs) == 3 {
			cancel()
		}
	}}, "sweep.table.rows=10,20")
	result, err := lab.Run(ctx)
	wantError(t, err, "at seed 6 where table.rows = 20")
	if !errors.Is(err, context.Canceled) || result.Complete || len(result.Runs) != 3 || len(result.Checks) != 1 || !slices.Equal(saved, []int{1, 2, 3}) {
		t.Errorf("error %v, checkpoints %v, result %+v", err, saved, result)
	}
	if result, err := lab.Run(ctx); result != nil || err == nil {
		t.Errorf("without a finished run: result %v, error %v", result, err)
	}
}

func TestStudyMergesWhatItsPointsSay(t *testing.T) {
	r := mustStudy(t, studied+use("paimon", "sink.parallelism = 'secret'"), Options{Seeds: 2},
		"sweep.systems.paimon.options.bucket=auto,2", `sweep.reads=[[], [{kind="range"}]]`, "sweep.phases.0.commits=1,2").Preview()
	if len(r.Runs) != 16 || len(r.Warnings) != 1 || strings.Contains(r.Warnings[0], "where") || len(r.Phases) != 0 {
		t.Errorf("%d runs, warnings %q, phases %v", len(r.Runs), r.Warnings, r.Phases)
	}
	if notes := strings.Join(r.Notes, "\n"); strings.Count(notes, "(where systems.paimon.options.bucket = auto)") != 1 {
		t.Errorf("notes:\n%s", notes)
	}
	if _, ok := r.Definitions["range_read_amp"]; !ok {
		t.Error("a later point's read has no definitions")
	}
	if text := string(r.Scenario.TOML()); strings.Contains(text, "secret") || !strings.Contains(text, "[sweep]") {
		t.Errorf("scenario:\n%s", text)
	}
}

func TestStudyIsRefusedBeforeAnyWork(t *testing.T) {
	for _, c := range []struct {
		options     Options
		sweep, want string
	}{
		{Options{}, `"systems.paimon.options.bucket" = [1, "many"]`, `test.toml:7: `},
		{Options{}, `"systems.paimon.options.bucket" = [1, "many"]`, `(where systems.paimon.options.bucket = many)`},
		{Options{}, `"table.rows" = [1, "1B"]`, `(where table.rows = 1B)`},
		{Options{}, `"systems.paimon.options.sink.parallelism" = [1, 2]`, `test.toml:7: option "sink.parallelism" is not modelled, so it cannot be swept`},
		{Options{}, `"systems.paimon.options" = [{}, { sink.parallelism = 2 }]`, `is not modelled`},
		{Options{Keep: true, Store: "tables"}, `"table.rows" = [1, 2]`, "one point and one seed only"},
		{Options{Keep: true, Store: "tables", Seeds: 2}, "", "one point and one seed only"},
		{Options{Seeds: -1}, "", "at least 1"},
		{Options{Seeds: 1000}, `"table.rows" = [1, 2]`, "2 × 1000 × 6, more than the limit of 10k runs"},
	} {
		_, err := tryStudy(studied+"[sweep]\n"+c.sweep, c.options)
		wantError(t, err, c.want)
	}
	_, err := tryStudy(studied, Options{Seeds: 2}, fmt.Sprint("seed=", math.MaxInt64))
	wantError(t, err, "do not fit in 64 bits")
}
