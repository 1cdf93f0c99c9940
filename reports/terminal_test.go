package reports

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/simulator"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the expected output in testdata")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("the output lacks %q", part)
		}
	}
}

func tableText(t *testing.T, r *simulator.Result) string {
	t.Helper()
	var b strings.Builder
	must(t, Table(&b, r))
	return b.String()
}

func TestTable(t *testing.T) {
	for name, r := range map[string]*simulator.Result{"six": sample(t), "fourteen": crowded(t), "inspected": inspected(), "seeds": seeded(t), "one-key": swept(t, rates), "two-keys": swept(t, rates, sizes)} {
		path, got := "testdata/"+name+".txt", tableText(t, r)
		if *rewrite {
			must(t, os.WriteFile(path, []byte(got), 0o666))
		}
		want, err := os.ReadFile(path)
		must(t, err)
		if got != string(want) {
			t.Errorf("the table differs from %s; -rewrite accepts it:\n%s", path, got)
		}
	}
}

func TestTableWrapsWithoutLoss(t *testing.T) {
	r := crowded(t)
	// Each text is made of a letter that appears nowhere else, so it can be counted.
	r.Scenario.Name = strings.Repeat("表", 120)
	r.Runs[0].Label = strings.Repeat("Q", 150)
	r.Notes = []string{strings.Repeat("Z", 250) + strings.Repeat(" Z", 90)}
	r.Checks = []simulator.CheckResult{{Expect: strings.Repeat("J", 130), Value: 1e300, Limit: 1.0001e300}}
	const reads = 12
	for i := range reads {
		name := fmt.Sprint(strings.Repeat("Y", 70), i)
		r.Runs[1].Reads = append(r.Runs[1].Reads, simulator.ReadRun{Name: name})
		r.Runs[1].Metrics[name+"_read_amp"], r.Runs[1].Metrics[name+"_files"] = 1, 1
	}
	text := tableText(t, r)
	for line := range strings.Lines(text) {
		if width := prose.Cells.StringWidth(line); width > prose.Width {
			t.Errorf("%d columns: %s", width, line)
		}
	}
	// The label takes five lines in each table, and two where it is said not to be validated.
	blocks := strings.Count(text, "\nQ")/5 + 1
	for letter, want := range map[string]int{"表": 120, "Z": 340, "J": 2 * 130, "Y": 2 * 70 * reads, "Q": 150 * blocks} {
		if got := strings.Count(text, letter); got != want || got == 0 {
			t.Errorf("%s appears %d times, want %d", letter, got, want)
		}
	}
	wantText(t, text, "aborted+expiry", "vs best", "debt at end", "$/month")
}

func TestHeadingAdmitsAnUnevenRun(t *testing.T) {
	r := sample(t)
	r.Complete = false
	r.Runs[2].Metrics["commits"] = 12
	wantText(t, tableText(t, r), "12 to 60 commits", incomplete)
	for _, c := range chartsOf(r) {
		wantText(t, c.figure.Subtitle, incomplete)
	}
}
