package reports

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/compare/gate"
	"github.com/wabench/wabench/internal/stats/metrics"
	seeds "github.com/wabench/wabench/internal/stats/spread"
	"github.com/wabench/wabench/simulator"
)

// CSV writes a row for each run, with a column for each key of a sweep and each metric.
func CSV(w io.Writer, r *simulator.Result) error {
	names := exportedMetrics(r)
	header := []string{"scenario", "mode", "system", "label", "seed"}
	for _, axis := range r.Sweep {
		header = append(header, csvText(axis.Path))
	}
	for _, name := range names {
		header = append(header, csvText(name))
	}
	records := [][]string{header}
	for _, run := range r.Runs {
		record := []string{csvText(resultName(r)), csvText(r.Mode), csvText(run.System), csvText(run.Label), strconv.FormatInt(run.Seed, 10)}
		for _, axis := range r.Sweep {
			record = append(record, csvText(fmt.Sprint(run.Point[axis.Path])))
		}
		for _, name := range names {
			cell := ""
			if value, ok := run.Metric(name); ok {
				cell = csvNumber(value)
			}
			record = append(record, cell)
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// Bench writes Go's benchmark format, which benchstat reads. Each metric is a unit. A counted or
// estimated one is its mean over seeds and is marked exact; a timed one has a line for each sample.
func Bench(w io.Writer, r *simulator.Result) error {
	var b strings.Builder
	// Versions are left out: benchstat compares only results with the same configuration.
	fmt.Fprintf(&b, "scenario: %s\nmode: %s\n\n", slug(resultName(r)), slug(r.Mode))
	names := exportedMetrics(r)
	for _, name := range names {
		d, assume := define(r, name), "exact"
		if d.Basis == metrics.Timed {
			assume = "nothing"
		}
		fmt.Fprintf(&b, "Unit %s assume=%s", slug(name), assume)
		if d.Better == metrics.Lower {
			b.WriteString(" better=lower")
		}
		b.WriteString("\n")
	}
	for _, g := range gate.Groups(r) {
		b.WriteString("\n")
		benchmark := "BenchmarkTable/system=" + processorCount.ReplaceAllString(groupSlug(g), "_$1")
		for _, name := range names {
			values := g.Samples(name)
			if len(values) > 0 && define(r, name).Basis != metrics.Timed {
				values = []float64{seeds.Of(values).Mean}
			}
			for _, value := range values {
				fmt.Fprintln(&b, benchmark, 1, csvNumber(value), slug(name))
			}
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// processorCount is the end of a benchmark's name that benchstat would take for GOMAXPROCS.
var processorCount = regexp.MustCompile(`-(\d+)$`)

// GitHub writes the input of github-action-benchmark's tool customSmallerIsBetter: the means of
// the headline metrics. The action draws a chart for each entry and alerts on any, so it gets
// neither every metric nor a timed one.
func GitHub(w io.Writer, r *simulator.Result) error {
	type entry struct {
		Name  string  `json:"name"`
		Unit  string  `json:"unit"`
		Value float64 `json:"value"`
		Range string  `json:"range,omitempty"`
		Extra string  `json:"extra"`
	}
	entries, headlines := []entry{}, gate.Headlines(r)
	for _, g := range gate.Groups(r) {
		for _, name := range headlines {
			values := g.Values(name)
			if values == nil {
				continue
			}
			d, mean := define(r, name), seeds.Of(values)
			e := entry{
				Name: slug(resultName(r)) + "/" + groupSlug(g) + "/" + slug(name),
				Unit: slug(d.Unit), Value: portable(mean.Mean), Extra: d.Basis + ": " + d.Description,
			}
			if mean.Seeds > 1 {
				e.Range = "± " + strconv.FormatFloat(mean.Margin, 'g', 3, 64)
			}
			entries = append(entries, e)
		}
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(entries)
}

// exportedMetrics lists the metrics that some run has.
func exportedMetrics(r *simulator.Result) []string {
	present := map[string]bool{}
	for _, run := range r.Runs {
		for _, name := range run.MetricNames() {
			present[name] = true
		}
	}
	return inOrder(allMetrics(r), present)
}

var notInSlug = regexp.MustCompile(`[^\pL\pN_.*%@+-]+`)

// slug makes one word of text, without the signs that part a benchmark's name or that would end
// the code span in which github-action-benchmark shows it.
func slug(text string) string { return notInSlug.ReplaceAllString(text, "_") }

func groupSlug(g gate.Group) string {
	name := slug(g.Label)
	for _, path := range slices.Sorted(maps.Keys(g.Point)) {
		name += "/" + slug(path) + "=" + slug(fmt.Sprint(g.Point[path]))
	}
	return name
}
