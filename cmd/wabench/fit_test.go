package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/workload/changefile/changetest"
	"github.com/wabench/wabench/scenarios"
)

// writeDump writes a scenario's changes as Debezium does, and returns the size of the file.
func writeDump(t testing.TB, path, scenario string) int64 {
	s, err := scenarios.Parse("source.toml", []byte(scenario))
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	if err := changetest.Of(s).Debezium(out, false); err != nil || out.Flush() != nil {
		t.Fatal("cannot write the dump: ", err)
	}
	sizeBytes, _ := file.Seek(0, io.SeekCurrent)
	return sizeBytes
}

func TestFromADumpToAMonthAsTheManualSays(t *testing.T) {
	manual, err := os.ReadFile("../../docs/traces.md")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	writeDump(t, "orders.jsonl", `table.rows = 2000
		phases = [{ commits = 10, batch = 100, mix = { insert = 1, update = 3 }, locality = { kind = "recent", window = 200 } }]`)
	commands := regexp.MustCompile(`(?m)^wabench ([^#\n]*)`).FindAllStringSubmatch(string(manual), 3)
	var output bytes.Buffer
	for i, command := range commands {
		args := strings.Fields(strings.Replace(command[1], "200M", "20k", 1))
		if i == 2 {
			args = append(args, "--set", "phases.stream.commit_every=12h") // fewer commits keep the test short
		}
		if code := run(args, &output, &output); code != exitDone {
			t.Fatalf("%s: exit code %d: %s", command[0], code, &output)
		}
	}
	if !strings.Contains(output.String(), "60 commits, 30 d") {
		t.Errorf("got %s", &output)
	}
}

// The aim for a gigabyte is a minute and 1 GiB. The peak includes the making of the file.
func BenchmarkFitAGigabyte(b *testing.B) {
	path := filepath.Join(b.TempDir(), "orders.jsonl")
	sizeBytes := writeDump(b, path, `table.rows = "200k"
		phases = [{ commits = 1400, batch = 1000, mix = { insert = 20, update = 75, delete = 5 }, locality = { kind = "recent", window = "5%", share = "99%" } }]`)
	for b.Loop() {
		var stderr bytes.Buffer
		if code := run([]string{"fit", path}, io.Discard, &stderr); code != exitDone {
			b.Fatalf("exit code %d: %s", code, &stderr)
		}
	}
	b.ReportMetric(float64(sizeBytes)/(1<<30), "GiB")
	// The runtime never unmaps memory, so this is the most that the process has had.
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(mapped)
	b.ReportMetric(float64(mapped[0].Value.Uint64())/(1<<20), "peak-MiB")
}
