package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The help shows which flags take a number, so a new one is tried too.
func TestExtremeFlags(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	const result = "testdata/v1/result.json"
	scenario := write("tiny.toml", "table = { rows = 9, columns = [{ name = 'v', type = 'int' }] }\nphases = [{ commits = 1, batch = 1 }]\nsystems = [{ use = 'dv' }]\nreads = []")
	out := "--out=" + filepath.Join(dir, "out")
	arguments := map[string][]string{
		"check": {scenario}, "compare": {result, result}, "fit": {write("t.sql", "CREATE TABLE t (id int, v int)")},
		"run": {scenario, out}, "simulate": {scenario, out}, "validate": {scenario, out},
		"tune": {scenario, out + "-tuned", "--budget=1", "--seeds=2", "--max-factor=0"},
	}
	_, commands, _ := strings.Cut(string(outputOf(t, exitDone, "--help")), "Available Commands:")
	tried := map[string]bool{}
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z]+) `).FindAllStringSubmatch(commands, -1) {
		help := string(outputOf(t, exitDone, command[1], "--help"))
		for _, flag := range regexp.MustCompile(`(?m)^ +(--[\w-]+) (?:N|PERCENT|u?int\d*|float\d*|duration) +(.*)`).FindAllStringSubmatch(help, -1) {
			args := slices.Concat(command[1:], arguments[command[1]])
			if strings.Contains(flag[1], "tolerance") && command[1] != "compare" {
				args = append(args, "--baseline="+result)
			}
			try := func(value string) (code int, output string) {
				var all bytes.Buffer
				return run(append(args, flag[1]+"="+value), &all, &all), all.String()
			}
			for _, value := range []string{"nan", "NaN%", "inf", "1e999", "1e999%", "-1.5", "-1%", "9223372036854775808"} {
				if code, output := try(value); code != exitBadInput || !strings.Contains(output, flag[1]) {
					t.Errorf("%s %s=%s: exit code %d: %.200s", command[1], flag[1], value, code, output)
				}
			}
			// A flag that several commands share is run once.
			if tried[flag[1]+flag[2]] {
				continue
			}
			tried[flag[1]+flag[2]] = true
			for _, value := range []string{"0", "-1", "9223372036854775807"} {
				if code, output := try(value); code != exitDone && code != exitBadInput || strings.Contains(output, "NaN") {
					t.Errorf("%s %s=%s: exit code %d: %.200s", command[1], flag[1], value, code, output)
				}
			}
		}
	}
	if len(tried) < 8 {
		t.Errorf("the help shows only these flags with a number: %v", tried)
	}
}
