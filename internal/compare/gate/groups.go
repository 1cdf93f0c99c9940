package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wabench/wabench/simulator"
)

// Group is one system at one point of a sweep, with a run for each seed.
type Group struct {
	Label string
	Point map[string]any
	Runs  []simulator.SystemRun
}

// Groups lists a result's groups in the order of their first runs.
func Groups(r *simulator.Result) []Group {
	var groups []Group
	index := map[string]int{}
	for _, run := range r.Runs {
		name := name(run.Label, run.Point)
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, Group{Label: run.Label, Point: run.Point})
		}
		groups[index[name]].Runs = append(groups[index[name]].Runs, run)
	}
	return groups
}

// Name is the label, followed by the point if there is one. No other group of a result has it.
func (g Group) Name() string { return name(g.Label, g.Point) }

func name(label string, point map[string]any) string {
	if len(point) == 0 {
		return label
	}
	var values []string
	for _, path := range slices.Sorted(maps.Keys(point)) {
		values = append(values, fmt.Sprintf("%s=%v", path, point[path]))
	}
	return label + " at " + strings.Join(values, ", ")
}

// Values holds a metric's figure for each seed that has one.
func (g Group) Values(metric string) (values []float64) {
	for _, run := range g.Runs {
		if v, ok := run.Metric(metric); ok {
			values = append(values, v)
		}
	}
	return values
}

// Samples holds the measurements whose median a timed metric is: every query for a read's
// median, and otherwise a figure for each seed.
func (g Group) Samples(metric string) (samples []float64) {
	for _, run := range g.Runs {
		for _, read := range run.Reads {
			if metric == read.Name+"_p50_ms" {
				samples = append(samples, read.LatencyMillis...)
			}
		}
	}
	if samples == nil {
		return g.Values(metric)
	}
	return samples
}
