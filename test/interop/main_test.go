// Package interop checks the wabench binary against programs that others wrote: table readers,
// table writers and an S3 server. The script "run" sets them up. A missing one fails its tests.
package interop

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wabench/wabench/simulator"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "wabench-interop-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "wabench")
		build := exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/wabench")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build wabench:", err)
		_ = os.RemoveAll(dir)
		os.Exit(1)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// execute runs a program, and returns its standard output. An error holds its standard error.
func execute(t *testing.T, stdin []byte, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = bytes.NewReader(stdin)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, exit.Stderr)
	}
	return out, err
}

func python(t *testing.T, stdin []byte, script string, args ...string) []byte {
	t.Helper()
	out, err := execute(t, stdin, "python", append([]string{"-B", filepath.Join("python", script)}, args...)...)
	must(t, err)
	return out
}

// wabench runs a command that writes a result to a folder, and returns the result's runs.
func wabench(t *testing.T, out string, args ...string) []simulator.SystemRun {
	t.Helper()
	printed, err := execute(t, nil, binary, append(args, "--format", "json", "--out", out)...)
	must(t, err)
	var result struct{ Runs []simulator.SystemRun }
	must(t, json.Unmarshal(printed, &result))
	if len(result.Runs) == 0 {
		t.Fatalf("wabench %q gave no runs", args)
	}
	return result.Runs
}

// file is what would show that a file or folder had been written to.
type file struct {
	folder                   bool
	sizeBytes, modifiedNanos int64
	sum                      [sha256.Size]byte
}

// survey describes all that is in a folder, by relative path.
func survey(t *testing.T, dir string) map[string]file {
	t.Helper()
	files, root := map[string]file{}, os.DirFS(dir)
	must(t, fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		must(t, err)
		info, err := fs.Stat(root, path)
		must(t, err)
		f := file{folder: info.IsDir(), modifiedNanos: info.ModTime().UnixNano()}
		if !f.folder {
			data, err := fs.ReadFile(root, path)
			must(t, err)
			f.sizeBytes, f.sum = info.Size(), sha256.Sum256(data)
		}
		files[path] = f
		return nil
	}))
	return files
}

func wantMetric(t *testing.T, run simulator.SystemRun, name string, want int64) {
	t.Helper()
	if got, ok := run.Metrics[name]; !ok || got != float64(want) {
		t.Errorf("%s: %s = %.0f (reported: %t), want %d", run.Label, name, got, ok, want)
	}
}
