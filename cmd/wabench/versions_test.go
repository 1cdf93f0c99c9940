package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wabench/wabench/scenarios"
)

// losses lists what JSON no longer holds of an earlier text. It may have gained keys.
func losses(t *testing.T, earlier, now []byte) (lost []string) {
	t.Helper()
	var walk func(path string, earlier, now any)
	walk = func(path string, earlier, now any) {
		was, wasObject := earlier.(map[string]any)
		is, isObject := now.(map[string]any)
		wasList, _ := earlier.([]any)
		isList, _ := now.([]any)
		switch {
		case wasObject && isObject:
			for key, value := range was {
				if _, kept := is[key]; kept {
					walk(path+"."+key, value, is[key])
				} else {
					lost = append(lost, path+"."+key+" is gone")
				}
			}
		case len(wasList) > 0 && len(wasList) == len(isList):
			for i := range wasList {
				walk(fmt.Sprint(path, ".", i), wasList[i], isList[i])
			}
		case fmt.Sprintf("%#v", earlier) != fmt.Sprintf("%#v", now):
			lost = append(lost, fmt.Sprintf("%s was %.80v, and is %.80v", path, fmt.Sprint(earlier), fmt.Sprint(now)))
		}
	}
	var before, after any
	if err := json.Unmarshal(earlier, &before); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(now, &after); err != nil {
		t.Fatal(err)
	}
	walk("", before, after)
	return lost
}

func keptFiles(t *testing.T, pattern string) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[path], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func outputOf(t *testing.T, wantCode int, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if code := run(args, &stdout, &stderr); code != wantCode {
		t.Fatalf("%s: exit code %d, want %d: %s", args, code, wantCode, &stderr)
	}
	return stdout.Bytes()
}

func TestScenariosOfEarlierVersionsMeanTheSame(t *testing.T) {
	for path, text := range keptFiles(t, "../../scenarios/testdata/v*/*.toml") {
		meant, err := os.ReadFile(strings.TrimSuffix(path, "toml") + "json")
		if err != nil {
			t.Fatal(err)
		}
		check := []string{"check", "--strict", path}
		// These were the defaults of version 1: see CHANGELOG.md.
		for key, value := range map[string]string{
			"retain": "maintenance.retain=1h", "concurrent": "maintenance.concurrent=false", "writers": "environment.writers=4", "compactors": "environment.compactors=2",
		} {
			if !bytes.Contains(text, []byte(key)) {
				check = append(check, "--set", value)
			}
		}
		s, err := scenarios.Parse(path, outputOf(t, exitDone, check...))
		if err != nil {
			t.Fatal(err)
		}
		if s.Table.Load != "" {
			s.Table.Load = filepath.Base(s.Table.Load)
		}
		for _, phase := range s.Phases {
			if phase.Trace != nil {
				phase.Trace.File = filepath.Base(phase.Trace.File)
			}
		}
		understood, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		for _, loss := range losses(t, meant, understood) {
			t.Errorf("%s: %s", path, loss)
		}
	}
}

func TestResultsOfEarlierVersionsOpenWhole(t *testing.T) {
	for path, saved := range keptFiles(t, "testdata/v*/*.json") {
		out := t.TempDir()
		outputOf(t, exitDone, "report", path, "--out", out)
		written, err := os.ReadFile(filepath.Join(out, "result.json"))
		if err != nil {
			t.Fatal(err)
		}
		for _, loss := range losses(t, saved, written) {
			t.Errorf("%s: %s", path, loss)
		}
		if page, err := os.ReadFile(filepath.Join(out, "report.html")); err != nil || !bytes.Contains(page, []byte(`<img alt="Chart: `)) {
			t.Errorf("%s: the report has no chart: %v", path, err)
		}
		if bytes.Contains(saved, []byte(`"writers"`)) && !bytes.Contains(written, []byte(`"billing": "shared"`)) {
			t.Errorf("%s: its costs no longer say that they are of busy time", path)
		}
		outputOf(t, exitDone, "compare", path, out)

		worse := filepath.Join(out, "worse.json")
		if err := os.WriteFile(worse, regexp.MustCompile(`"data_files": \d+`).ReplaceAll(written, []byte("${0}0")), 0o666); err != nil {
			t.Fatal(err)
		}
		outputOf(t, exitCheckFailed, "compare", path, worse)
	}
}
