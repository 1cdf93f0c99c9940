package agreement

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
)

const docPath, tablesEnd = "../../docs/fidelity.md", "<!-- to here -->\n"

func allTrials(t *testing.T) (all []trial) {
	for _, name := range scenarios.Shipped() {
		s, err := scenarios.Load(name)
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
	publish(t, "<!-- make agreement writes from here -->\n", summary(t, outcomes)+misses(t, outcomes)+everyGap(outcomes)+otherMetrics(outcomes))
}

func TestWholeTableOfUnseenTrials(t *testing.T) {
	var unseen []trial
	for number := range unseenTrials {
		unseen = append(unseen, randomTrial(t, randomTrials+1+number))
	}
	outcomes := compareAll(t, unseen)
	publish(t, "<!-- make agreement writes the unseen from here -->\n", summary(t, outcomes)+misses(t, outcomes)+"\n")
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

// publish writes tables into the manual, whether or not the aims are met.
func publish(t *testing.T, tablesStart, tables string) {
	doc, err := os.ReadFile(docPath)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(doc), tablesStart)
	_, after, found := strings.Cut(rest, tablesEnd)
	if !found {
		t.Fatalf("%s has lost its markers", docPath)
	}
	if err := os.WriteFile(docPath, []byte(before+tablesStart+tables+tablesEnd+after), 0o644); err != nil {
		t.Fatal(err)
	}
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func table(title string, heads ...string) string {
	return "\n### " + title + "\n\n" + row(heads...) + "|" + strings.Repeat("---|", len(heads)) + "\n"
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

func summary(t *testing.T, outcomes []outcome) string {
	text := table("Scenarios within 10%, and the worst", append([]string{"System"}, headline...)...)
	for _, system := range systems.All {
		cells := []string{"`" + system.Name + "`"}
		for _, metric := range headline {
			all := sizes(outcomes, system.Name, metric)
			total, worst := len(all), slices.Max(all)
			within := len(slices.DeleteFunc(all, func(gap float64) bool { return gap > near }))
			cells = append(cells, fmt.Sprintf("%d of %d, %s", within, total, percent(worst)))
			if 10*within < 9*total {
				t.Errorf("%s: %s is within 10%% in %s", system.Name, metric, cells[len(cells)-1])
			}
		}
		text += row(cells...)
	}
	return text
}

func misses(t *testing.T, outcomes []outcome) string {
	text := table("Every gap above 10%", "Scenario", "System", "Metric", "Gap, %", "Seeds alone can give")
	for _, o := range outcomes {
		for _, s := range o.Systems {
			for _, metric := range headline {
				if gap, noise, ok := o.gap(s.Label, metric); ok && math.Abs(gap) > near {
					text += row(o.Name, "`"+s.Label+"`", metric, signed(gap), "±"+percent(noise))
					if math.Abs(gap) > far {
						t.Errorf("%s, %s: %s is off by %s", o.Name, s.Label, metric, percent(gap))
					}
				}
			}
		}
	}
	return text
}

func everyGap(outcomes []outcome) string {
	heads := []string{"Scenario"}
	for _, system := range systems.All {
		heads = append(heads, system.Name)
	}
	text := table("Gaps in percent: "+strings.Join(headline, ", "), append(heads, "Keys and phases")...)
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
			text += row(append(cells, o.traits)...)
		}
	}
	return text
}

func otherMetrics(outcomes []outcome) string {
	text := table("Other metrics, over all scenarios and systems", "Metric", "Median gap", "9 in 10 are within", "Worst")
	for _, metric := range strings.Fields(`cost_month_usd bytes_data bytes_deletes bytes_metadata puts gets stored_bytes merge_width_mean
		commit_p95_s scan_est_ms scan_est_max_ms point_est_ms point_bytes range_bytes filter_bytes incremental_bytes`) {
		all := sizes(outcomes, "", metric)
		text += row("`"+metric+"`", percent(series.Quantile(0.5, all)), percent(series.Quantile(0.9, all)), percent(slices.Max(all)))
	}
	return text + "\n"
}
