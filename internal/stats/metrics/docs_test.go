package metrics

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "write the metric tables into the manual")

func TestManualListsEveryMetric(t *testing.T) {
	const manual = "../../../docs/metrics.md"
	have, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	want := string(have)
	for name, list := range map[string][]Metric{"totals": Totals, "gauges": Gauges, "reads": PerRead} {
		table := "<!-- " + name + " -->\n| Metric | Unit | Basis | Definition |\n|---|---|---|---|\n"
		for _, m := range list {
			table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", m.Name, m.Unit, m.Basis, m.Description)
		}
		place := regexp.MustCompile(`(?s)<!-- ` + name + ` -->.*?<!-- end -->`)
		if !place.MatchString(want) {
			t.Fatalf("the manual has no place for the %s", name)
		}
		want = place.ReplaceAllLiteralString(want, table+"<!-- end -->")
	}
	if *rewrite {
		if err := os.WriteFile(manual, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if want != string(have) {
		t.Error("the manual is out of date: go test ./internal/stats/metrics -rewrite")
	}
}
