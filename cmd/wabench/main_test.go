package main

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/simulator"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"wabench": main}) }

func TestScripts(t *testing.T) {
	var all []string
	for _, s := range systems.All {
		all = append(all, s.Name)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ALL_SYSTEMS", strings.Join(all, ","))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":      positive(exits),
			"interrupt":  positive(interrupt),
			"signal":     positive(signalAt),
			"await":      positive(await),
			"emptydir":   positive(emptyDir),
			"samecounts": sameCounts,
		},
	})
}

func positive(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

// exits is `exits CODE PROGRAM ARGS...`, because exec only tells zero from the rest.
func exits(ts *testscript.TestScript, args []string) {
	wantExit(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func wantExit(ts *testscript.TestScript, err error, want string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

// interrupt is `interrupt CODE PROGRAM ARGS...`. It sends Ctrl-C once $TMPDIR holds something.
func interrupt(ts *testscript.TestScript, args []string) {
	stopWhen(ts, os.Interrupt, args, func() bool {
		entries, _ := os.ReadDir(ts.Getenv("TMPDIR"))
		return len(entries) > 0
	})
}

// signalAt is `signal interrupt|kill FILE CODE PROGRAM ARGS...`. It signals once a file matches.
func signalAt(ts *testscript.TestScript, args []string) {
	stopWhen(ts, map[string]os.Signal{"interrupt": os.Interrupt, "kill": os.Kill}[args[0]], args[2:], func() bool { return matches(ts, args[1]) })
}

func matches(ts *testscript.TestScript, pattern string) bool {
	found, _ := filepath.Glob(ts.MkAbs(pattern))
	return len(found) > 0
}

// await is `await FILE`, for a command in the background.
func await(ts *testscript.TestScript, args []string) {
	for end := time.Now().Add(2 * time.Minute); !matches(ts, args[0]); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			ts.Fatalf("%s never appeared", args[0])
		}
	}
}

func stopWhen(ts *testscript.TestScript, signal os.Signal, args []string, ready func() bool) {
	scratch := ts.Getenv("TMPDIR")
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), append(os.Environ(), "TMPDIR="+scratch)
	cmd.Stdout, cmd.Stderr = ts.Stdout(), ts.Stderr()
	ts.Check(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			ts.Fatalf("it ended before it could be interrupted (error: %v)", err)
		case <-time.After(5 * time.Millisecond):
		}
		if ready() {
			ts.Check(cmd.Process.Signal(signal))
			wantExit(ts, <-ended, args[0])
			return
		}
	}
}

// emptyDir is `emptydir DIR`.
func emptyDir(ts *testscript.TestScript, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	if len(entries) > 0 {
		ts.Fatalf("%s holds %v", args[0], entries)
	}
}

// sameCounts is `[!] samecounts RESULT RESULT`. It compares all that the wall clock did not measure.
func sameCounts(ts *testscript.TestScript, negated bool, args []string) {
	untimed := func(file string) []simulator.SystemRun {
		var result simulator.Result
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &result))
		if len(result.Runs) == 0 {
			ts.Fatalf("%s has no runs", file)
		}
		timed := func(name string) bool { return result.Definitions[name].Basis == "timed" }
		for i, run := range result.Runs {
			result.Runs[i].Seed = 0 // a label, which must not be what tells two results apart
			maps.DeleteFunc(run.Metrics, func(name string, _ float64) bool { return timed(name) })
			for j, read := range run.Reads {
				maps.DeleteFunc(read.Series, func(name string, _ simulator.Series) bool { return timed(name) })
				run.Reads[j].LatencyMillis = nil
			}
		}
		return result.Runs
	}
	if same := reflect.DeepEqual(untimed(args[0]), untimed(args[1])); same == negated {
		ts.Fatalf("%s and %s have the same counts: %v", args[0], args[1], same)
	}
}
