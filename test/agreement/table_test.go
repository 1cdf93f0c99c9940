package agreement

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/test/results"
)

func allTrials(t *testing.T) (all []trial) {
	for _, name := range scenarios.Shipped() {
		s, err := scenarios.Load(name, "horizon=none")
		if err != nil {
			t.Fatal(err)
		}
		if s.Mode == "run" {
			all = append(all, trial{s, "shipped"})
		}
	}
	for number := 1; number <= randomTrials; number++ {
		all = append(all, randomTrial(t, number))
	}
	return all
}

func TestWholeTable(t *testing.T) {
	outcomes := compareAll(t, allTrials(t))
	results.Write(t, "within", summary(t, outcomes))
	results.Write(t, "misses", misses(t, outcomes))
	results.Write(t, "gaps", everyGap(outcomes))
	results.Write(t, "other-metrics", otherMetrics(outcomes))
}

func TestWholeTableOfUnseenTrials(t *testing.T) {
	var unseen []trial
	for number := range unseenTrials {
		unseen = append(unseen, randomTrial(t, randomTrials+1+number))
	}
	outcomes := compareAll(t, unseen)
	results.Write(t, "unseen-within", summary(t, outcomes))
	results.Write(t, "unseen-misses", misses(t, outcomes))
}

func compareAll(t *testing.T, trials []trial) (outcomes []outcome) {
	if !*whole {
		t.Skip("takes long: make agreement")
	}
	for _, tr := range trials {
		outcomes = append(outcomes, tr.compare(t))
	}
	return outcomes
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func signed(share float64) string {
	if n := math.Round(100 * share); n != 0 {
		return strings.Replace(fmt.Sprintf("%+.0f", n), "-", "−", 1)
	}
	return "0"
}

// sizes lists the gaps of one metric, without their signs. An empty label is every system.
func sizes(outcomes []outcome, label, metric string) (all []float64) {
	for _, o := range outcomes {
		for _, s := range o.Systems {
			if gap, _, ok := o.gap(s.Label, metric); ok && (label == "" || label == s.Label) {
				all = append(all, math.Abs(gap))
			}
		}
	}
	return all
}

func summary(t *testing.T, outcomes []outcome) [][]string {
	table := [][]string{append([]string{"System"}, headline...)}
	for _, system := range systems.All {
		cells := []string{system.Name}
		for _, metric := range headline {
			all := sizes(outcomes, system.Name, metric)
			total, worst := len(all), slices.Max(all)
			within := len(slices.DeleteFunc(all, func(gap float64) bool { return gap > near }))
			cells = append(cells, fmt.Sprintf("%d of %d, %s", within, total, percent(worst)))
			if 10*within < 9*total {
				t.Errorf("%s: %s is within 10%% in %s", system.Name, metric, cells[len(cells)-1])
			}
		}
		table = append(table, cells)
	}
	return table
}

func misses(t *testing.T, outcomes []outcome) [][]string {
	table := [][]string{{"Scenario", "System", "Metric", "Gap, %", "Seeds alone can give"}}
	for _, o := range outcomes {
		for _, s := range o.Systems {
			for _, metric := range headline {
				if gap, noise, ok := o.gap(s.Label, metric); ok && math.Abs(gap) > near {
					table = append(table, []string{o.Name, s.Label, metric, signed(gap), "±" + percent(noise)})
					if math.Abs(gap) > max(far, published[o.Name+" "+s.Label+" "+metric]) {
						t.Errorf("%s, %s: %s is off by %s", o.Name, s.Label, metric, percent(gap))
					}
				}
			}
		}
	}
	return table
}

func everyGap(outcomes []outcome) [][]string {
	heads := []string{"Scenario"}
	for _, system := range systems.All {
		heads = append(heads, system.Name)
	}
	table := [][]string{append(heads, "Keys and phases")}
	for _, o := range outcomes {
		cells := []string{o.Name}
		for _, label := range heads[1:] {
			var gaps []string
			for _, metric := range headline {
				if gap, _, ok := o.gap(label, metric); ok {
					gaps = append(gaps, signed(gap))
				}
			}
			cells = append(cells, strings.Join(gaps, " "))
		}
		if strings.Join(cells[1:], "") != "" {
			table = append(table, append(cells, o.traits))
		}
	}
	return table
}

func otherMetrics(outcomes []outcome) [][]string {
	table := [][]string{{"Metric", "Median gap", "9 in 10 are within", "Worst"}}
	for _, metric := range strings.Fields(`cost_month_usd bytes_data bytes_deletes bytes_metadata puts gets stored_bytes merge_width_mean
		commit_p95_s scan_est_ms scan_est_max_ms point_est_ms point_bytes range_bytes filter_bytes incremental_bytes`) {
		all := sizes(outcomes, "", metric)
		table = append(table, []string{metric, percent(series.Quantile(0.5, all)), percent(series.Quantile(0.9, all)), percent(slices.Max(all))})
	}
	return table
}
