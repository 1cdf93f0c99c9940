package simulator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// eventful has compactions, conflicts, stalls and expiry.
const eventful = `
table = { rows = 3000, file_size = "16 KB", partitions = 2 }
phases = [{ commits = 14, commit_every = "10 s", batch = 60, mix = { insert = 2, update = 6, delete = 2 } }]
reads = [{ kind = "scan", every = "1 min" }, { kind = "point", every = "1 min" }]
maintenance = { compact_every = "25 s", expire_every = "20 s", retain = "15 s", concurrent = true }
environment = { writers = 2, compactors = 1, encode_speed = "16 KB/s" }
`

func mustRun(t *testing.T, options Options) *Result {
	t.Helper()
	result, err := mustLab(t, eventful+useAll(), options).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestStoredBytesAreTheBytesOnDisk(t *testing.T) {
	dir := t.TempDir()
	text := eventful + useAll() + use("hudi-cow", listed) + "label = 'listed-cow'" + use("hudi-mor", listed) + "label = 'listed-mor'"
	result, err := mustLab(t, text, Options{Store: dir, Keep: true}).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var conflicts float64
	for _, run := range result.Runs {
		// A catalog's rows, a server's replicas and Hudi's metadata table are counted without a file. Conformance covers those.
		if run.System == "ducklake" || run.System == "fluss" || strings.HasPrefix(run.Label, "hudi") {
			continue
		}
		var onDisk float64
		err := filepath.WalkDir(filepath.Join(dir, run.Label), func(_ string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err == nil {
				onDisk += float64(info.Size())
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		wantMetrics(t, run, figures{"stored_bytes": onDisk})
		if kept := metric(t, run, "bytes_load") + metric(t, run, "bytes_written") - metric(t, run, "bytes_aborted"); onDisk == kept && metric(t, run, "conflicts") == 0 {
			t.Errorf("%s removed no file, so the test proves little", run.Label)
		}
		conflicts += metric(t, run, "conflicts")
	}
	if conflicts == 0 {
		t.Error("nothing conflicted, so the test proves little")
	}
	_, err = mustLab(t, eventful+useAll(), Options{Store: dir, Keep: true}).Run(t.Context())
	wantError(t, err, "already holds files")
}

// untimed gives each run as JSON, without what the wall clock measured.
func untimed(t *testing.T, result *Result) (runs []string) {
	for _, run := range result.Runs {
		maps.DeleteFunc(run.Metrics, func(name string, _ float64) bool { return result.Definitions[name].Basis == "timed" })
		for i, read := range run.Reads {
			maps.DeleteFunc(read.Series, func(name string, _ Series) bool { return result.Definitions[name].Basis == "timed" })
			run.Reads[i].LatencyMillis = nil
		}
		text, err := json.Marshal(run)
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, string(text))
	}
	return runs
}

func TestCountsDoNotDependOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := untimed(t, mustRun(t, Options{}))
	runtime.GOMAXPROCS(2)
	for i, two := range untimed(t, mustRun(t, Options{})) {
		if one[i] != two {
			t.Errorf("with one thread:\n%s\nwith two:\n%s", one[i], two)
		}
	}
}

// Hudi's metadata is made of maps, and its archive compresses it.
func TestHudisFilesRepeatByteForByte(t *testing.T) {
	const text = "reads = []\ntable = { rows = 100, partitions = 3 }\nphases = [{ commits = 6, batch = 20 }]\n"
	system := use("hudi-mor", "hoodie.index.bloom.num_entries = 10", "hoodie.clean.commits.retained = 1")
	first, second := simulate(t, text+system).backends[0], simulate(t, text+system).backends[0]
	for path, file := range first {
		if second[path] == nil || !bytes.Equal(file.Bytes(), second[path].Bytes()) {
			t.Errorf("%s differs", path)
		}
	}
}

// Reads and other systems look on, and must not change what a table writes.
func TestFlowsDoNotDependOnOnlookers(t *testing.T) {
	for _, run := range simulate(t, eventful+useAll()).Runs {
		alone := simulate(t, eventful+use(run.System), "reads=[]").Runs[0]
		if !maps.Equal(run.Phases[0].Metrics, alone.Phases[0].Metrics) {
			t.Errorf("%s: with reads %v, and alone %v", run.Label, run.Phases[0].Metrics, alone.Phases[0].Metrics)
		}
		for _, name := range []string{"time_s", "stored_bytes", "lag_s"} {
			if !slices.Equal(run.Series[name], alone.Series[name]) {
				t.Errorf("%s: %s with reads %v, and alone %v", run.Label, name, run.Series[name], alone.Series[name])
			}
		}
	}
}

func TestProgressRisesToItsEnd(t *testing.T) {
	var last, steps int
	mustRun(t, Options{Progress: func(done, total int) {
		if done < last || done > last+total/20 {
			t.Errorf("step %d follows step %d", done, last)
		}
		last, steps = done, total
	}})
	if last == 0 || last != steps {
		t.Errorf("progress ended at %d of %d", last, steps)
	}
}

func TestCancelledRunLeavesNoScratchFolder(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var during []os.DirEntry
	lab := mustLab(t, eventful+useAll(), Options{Progress: func(done, total int) {
		if done == total/2 {
			during, _ = os.ReadDir(scratch)
			cancel()
		}
	}})
	if _, err := lab.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want a cancellation", err)
	}
	if left, err := os.ReadDir(scratch); err != nil || len(during) != 1 || len(left) != 0 {
		t.Errorf("the temporary folder held %v during the run and %v after it (error: %v)", during, left, err)
	}
}
