package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/compare/accuracy"
	"github.com/wabench/wabench/internal/compare/gate"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/text/decode"
	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

// newestVersion is the last format of result.json that [Load] understands.
const newestVersion = 1

// Load reads what [JSON] or [Baseline] wrote. path is the file, or a folder with a result.json.
// Fields that this build does not know are passed over.
func Load(path string) (*simulator.Result, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "result.json")
	}
	data, err := os.ReadFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the result %s: %w", path, pathErr.Err)
	} else if err != nil {
		return nil, err
	}
	r, err := decodeResult(decode.Bytes(data))
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return r, nil
}

// decodeResult's errors read on from the name of the file.
func decodeResult(data []byte) (*simulator.Result, error) {
	if err := checkVersion(data); err != nil {
		return nil, err
	}
	// The scenario has its own, stricter, reader.
	var saved struct {
		simulator.Result
		Scenario json.RawMessage `json:"scenario"`
	}
	err := json.Unmarshal(data, &saved)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("is damaged: %s cannot hold this %s", strings.TrimPrefix(wrong.Field, "Result."), wrong.Value)
	} else if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	r := &saved.Result
	readScenario(r, saved.Scenario)
	if r.Kind == "" {
		deriveKind(r)
		deriveRetention(r)
	}
	restoreDefinitions(r)
	if err := cmp.Or(checkRuns(r), checkNulls(data)); err != nil {
		return nil, fmt.Errorf("is damaged: %s", prose.Printable(err.Error()))
	}
	return r, nil
}

// deriveKind fills in Kind, Baseline and RealOf, which a file of format version 1 need not have.
func deriveKind(r *simulator.Result) {
	r.Kind, r.Baseline = simulator.KindRun, slices.Contains(r.Notes, baselineNote)
	switch {
	case r.Table != nil:
		r.Kind = simulator.KindInspection
	case r.Mode == "validate":
		r.Kind = simulator.KindValidation
		for i, run := range r.Runs {
			if label, isReal := strings.CutSuffix(run.Label, accuracy.RealSuffix); isReal {
				r.Runs[i].RealOf = label
			}
		}
	}
}

// deriveRetention fills in RetainSeconds, which a file of format version 1 need not have, where the scenario tells it.
func deriveRetention(r *simulator.Result) {
	if r.Scenario == nil || len(r.Sweep) > 0 || *r.Scenario.Maintenance.Retain < 0 {
		return
	}
	for i := range r.Runs {
		r.Runs[i].RetainSeconds = new(r.Scenario.Maintenance.Retain.Seconds())
	}
}

// checkVersion looks no further than it must, since a later version may have any shape.
func checkVersion(data []byte) error {
	var head struct {
		Version int
		Mode    string
		Runs    json.RawMessage
	}
	switch err := json.NewDecoder(bytes.NewReader(data)).Decode(&head); {
	case errors.Is(err, io.EOF):
		return errors.New("is empty, and not a result")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("is cut short: it ends in the middle of its JSON")
	case errors.As(err, new(*json.SyntaxError)):
		return fmt.Errorf("is not a wabench result, which is JSON: %w", err)
	case head.Version > newestVersion && head.Mode != "":
		return fmt.Errorf("has format version %d, and this wabench reads up to version %d; use a newer one", head.Version, newestVersion)
	case err != nil || head.Version < 1 || head.Mode == "" || head.Runs == nil:
		return errors.New(`is not a wabench result, which has a "version", a "mode" and "runs"`)
	}
	return nil
}

// readScenario drops the keys of a later build. The figures stand without their scenario, so one
// that still cannot be read is only a warning.
func readScenario(r *simulator.Result, data []byte) {
	var doc map[string]any
	in := json.NewDecoder(bytes.NewReader(data))
	in.UseNumber()
	if err := in.Decode(&doc); errors.Is(err, io.EOF) || err == nil && len(doc) == 0 {
		return
	}
	for {
		s := new(scenarios.Scenario)
		err := s.UnmarshalJSON(data)
		if err == nil {
			r.Scenario = s
			return
		}
		first, ok := errors.AsType[*scenarios.Error](err)
		if !ok || !strings.HasPrefix(first.Message, "unknown key") || !dropKey(doc, strings.Split(first.Key, ".")) {
			r.Warnings = append(r.Warnings, "the result's scenario is left out, because this build cannot read it: "+prose.Printable(err.Error()))
			return
		}
		r.Warnings = append(r.Warnings, "the result's scenario has a key that this build does not know: "+prose.Printable(first.Key))
		data, _ = json.Marshal(doc) // It came from JSON.
	}
}

func dropKey(value any, path []string) bool {
	switch v := value.(type) {
	case map[string]any:
		child, ok := v[path[0]]
		if len(path) > 1 {
			return dropKey(child, path[1:])
		}
		delete(v, path[0])
		return ok
	case []any:
		i, err := strconv.Atoi(path[0])
		return err == nil && 0 <= i && i < len(v) && len(path) > 1 && dropKey(v[i], path[1:])
	}
	return false
}

// checkRuns finds what an edit may have broken, and that charts and comparisons rely on.
func checkRuns(r *simulator.Result) error {
	for _, g := range gate.Groups(r) {
		seeds := map[int64]bool{}
		for _, run := range g.Runs {
			if run.Label == "" {
				return errors.New("a run has no label")
			}
			if seeds[run.Seed] {
				return fmt.Errorf("%s has two runs with seed %d", g.Name(), run.Seed)
			}
			seeds[run.Seed] = true
			var sets []map[string]simulator.Series
			for _, part := range []simulator.SystemRun{run, run.AtHorizon()} {
				sets = append(sets, part.Series)
				for _, read := range part.Reads {
					sets = append(sets, read.Series)
				}
			}
			for _, files := range run.FilesByLevel {
				if len(files) > 0 {
					sets = append(sets, map[string]simulator.Series{timeSeries: run.Series[timeSeries], "files_by_level": files})
				}
			}
			for _, set := range sets {
				if err := checkSeries(set); err != nil {
					return fmt.Errorf("%s: %w", g.Name(), err)
				}
			}
		}
	}
	return nil
}

func checkSeries(set map[string]simulator.Series) error {
	times := set[timeSeries]
	// Null, which is NaN, sorts first.
	if !slices.IsSorted(times) || len(times) > 0 && math.IsNaN(times[0]) {
		return errors.New("the times of its series are not in order")
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if len(set[name]) != len(times) {
			return fmt.Errorf("the series %s has %d values for %d times", name, len(set[name]), len(times))
		}
	}
	return nil
}

// checkNulls finds a metric that would be read as zero, which is the best figure there is.
func checkNulls(data []byte) error {
	var saved struct {
		Runs []struct {
			Label   string
			Metrics map[string]*float64
			Horizon struct{ Metrics map[string]*float64 }
		}
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	for _, run := range saved.Runs {
		for prefix, all := range map[string]map[string]*float64{"": run.Metrics, metrics.HorizonPrefix: run.Horizon.Metrics} {
			for name, value := range all {
				if value == nil {
					return fmt.Errorf("%s: %s is null", run.Label, prefix+name)
				}
			}
		}
	}
	return nil
}
