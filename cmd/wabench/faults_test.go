//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// hangTimeout is far more than anything here takes, and less than a stand-in lives.
const hangTimeout = time.Minute

// standIn is a Python that hangs at $HANG_AT, with a child that ignores SIGTERM as a busy JVM may.
// Both hold $ALIVE open, which is a pipe.
const standIn = `#!/bin/sh
hang() {
	exec 3>"$ALIVE"
	: >"$TMPDIR/spilled"
	(trap '' TERM; echo ready >&3; exec sleep 120) &
	wait
}
case $1 in
-c) echo True True 3.12 stand-in ;;
-m) if [ "$HANG_AT" = install ]; then hang; fi ;;
-S) read -r settings; echo '{}'; read -r statements; hang ;;
esac
`

const tiny = `reads = []
table = { rows = 200, columns = [{ name = "a", type = "int" }] }
phases = [{ commits = 2, batch = 10 }]
`

// started is wabench in a folder of its own, which also has its TMPDIR.
type started struct {
	*exec.Cmd
	stderr bytes.Buffer
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func startIn(t *testing.T, dir string, args ...string) *started {
	must(t, os.Mkdir(filepath.Join(dir, "tmp"), 0o777), os.WriteFile(filepath.Join(dir, "tiny.toml"), []byte(tiny), 0o666))
	s := &started{Cmd: exec.CommandContext(t.Context(), "wabench", args...)}
	s.Dir, s.Env, s.Stderr = dir, append(os.Environ(), "TMPDIR="+filepath.Join(dir, "tmp")), &s.stderr
	must(t, s.Start())
	return s
}

func inTime(t *testing.T, what string, work func() error) {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		must(t, err)
	case <-time.After(hangTimeout):
		t.Fatalf("still waiting for %s", what)
	}
}

func (s *started) stop(t *testing.T, signal os.Signal) {
	t.Helper()
	must(t, s.Process.Signal(signal))
	inTime(t, "wabench to end", func() error { _ = s.Wait(); return nil })
	if code := s.ProcessState.ExitCode(); code != exitInterrupted || !strings.HasSuffix(s.stderr.String(), "interrupted\n") {
		t.Errorf("exit code %d, after:\n%s", code, &s.stderr)
	}
	if left, _ := os.ReadDir(filepath.Join(s.Dir, "tmp")); len(left) > 0 {
		t.Errorf("the temporary folder holds %v", left)
	}
}

func TestASignalEndsTheEnginesAndTheirChildren(t *testing.T) {
	for hangAt, signal := range map[string]os.Signal{"install": syscall.SIGTERM, "statement": os.Interrupt} {
		t.Run(hangAt, func(t *testing.T) {
			dir := t.TempDir()
			python, pipe := filepath.Join(dir, "python"), filepath.Join(dir, "alive")
			must(t, os.WriteFile(python, []byte(standIn), 0o777), syscall.Mkfifo(pipe, 0o666))
			t.Setenv("WABENCH_PYTHON", python)
			t.Setenv("WABENCH_CACHE", filepath.Join(dir, "cache"))
			t.Setenv("HANG_AT", hangAt)
			t.Setenv("ALIVE", pipe)
			s := startIn(t, dir, "validate", "tiny.toml", "--systems", "delta-rs", "--force", "--store", "store")
			var alive *os.File
			inTime(t, "the stand-in", func() (err error) {
				if alive, err = os.Open(pipe); err == nil {
					_, err = bufio.NewReader(alive).ReadString('\n')
				}
				return err
			})
			defer alive.Close()
			s.stop(t, signal)
			inTime(t, "the stand-in's child to end", func() error { _, err := io.Copy(io.Discard, alive); return err })

			for _, pattern := range []string{"store/*", "cache/wabench-*"} {
				if left, _ := filepath.Glob(filepath.Join(dir, pattern)); len(left) > 0 {
					t.Errorf("left %q", left)
				}
			}
			if hangAt == "statement" {
				_, err := os.Stat(filepath.Join(dir, "out/tiny/result.json"))
				must(t, err)
			}
		})
	}
}

func TestASignalEndsAReadThatNeverReturns(t *testing.T) {
	for _, args := range [][]string{{"fit", "pipe"}, {"run", "pipe"}, {"report", "pipe"}} {
		t.Run(args[0], func(t *testing.T) {
			dir := t.TempDir()
			pipe := filepath.Join(dir, "pipe")
			must(t, syscall.Mkfifo(pipe, 0o666))
			s := startIn(t, dir, args...)
			var writer *os.File
			inTime(t, "wabench to open the pipe", func() (err error) {
				writer, err = os.OpenFile(pipe, os.O_WRONLY, 0)
				return err
			})
			defer writer.Close()
			s.stop(t, os.Interrupt)
		})
	}
}
