package shortcuts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
	"github.com/wabench/wabench/test/results"
)

// The short cuts were made on the shipped scenarios, and on the random ones from 101 on.
const unseenTrials = 20

func allTrials(t *testing.T) (all []trial) {
	for _, name := range scenarios.Shipped() {
		s, err := scenarios.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		if s.Horizon > 0 && name != "cdc-orders" { // whose systems are among those of cdc-orders-all
			all = append(all, trialOf(s, s.Horizon, "shipped"))
		}
	}
	for number := 1; number <= unseenTrials; number++ {
		all = append(all, randomTrial(t, number))
	}
	return all
}

// published holds the misses that docs/fidelity.md names, each with the gap that it may not pass.
var published = map[string]float64{"random-8 iceberg-dv point_est_ms": 0.3, "random-19 iceberg-dv bytes_written": 0.3}

// table collects every gap. A system that took no short cut is left out, or it would flatter them.
type table struct {
	rows     [][]string
	byMetric map[string][]float64
}

func TestWholeTable(t *testing.T) {
	if !*whole {
		t.Skip("takes long: make shortcuts")
	}
	all := table{[][]string{slices.Concat([]string{"Scenario", "System", "Short cuts"}, headline, []string{"Table and workload"})}, map[string][]float64{}}
	for _, tr := range allTrials(t) {
		var pairs []pair
		for _, system := range tr.Systems {
			if tr.Name == "fact-1b" && system.Label == "iceberg-eq" {
				continue // it piles up over a million files, and takes neither short cut
			}
			p := pair{exact: tr.exact(t, system.Label)}
			if p.short = p.exact; slices.ContainsFunc(tr.alone(t, system.Label, false).Preview().Notes, isOfShortCuts) {
				p.short = tr.simulate(t, system.Label, false)
			}
			if p.short.ShortCuts != (simulator.ShortCuts{}) {
				all.add(t, tr, p)
			}
			pairs = append(pairs, p)
		}
		wantSameVerdict(t, tr, pairs)
	}
	results.Write(t, "gaps", all.rows)
	results.Write(t, "within", all.summary(t))
}

func isOfShortCuts(note string) bool { return strings.Contains(note, "--exact") }

func (all *table) add(t *testing.T, tr trial, p pair) {
	cuts := p.short.ShortCuts
	var taken []string
	for name, took := range map[string]bool{"buckets": cuts.Buckets > 0, "leaps": cuts.LeaptSeconds > 0, "tenants": cuts.Tenants > 0} {
		if took {
			taken = append(taken, name)
		}
	}
	slices.Sort(taken)
	row := []string{tr.Name, p.short.Label, strings.Join(taken, " ")}
	for _, metric := range headline {
		gap := p.gap(metric)
		if math.IsNaN(gap) {
			row = append(row, "")
			continue
		}
		row, all.byMetric[metric] = append(row, fmt.Sprint(int(math.Round(100*gap)))), append(all.byMetric[metric], math.Abs(gap))
		if math.Abs(gap) > max(far, published[tr.Name+" "+p.short.Label+" "+metric]) {
			t.Errorf("%s, %s: %s is off by %.0f%%", tr.Name, p.short.Label, metric, 100*gap)
		}
	}
	all.rows = append(all.rows, append(row, tr.traits))
}

func (all *table) summary(t *testing.T) [][]string {
	rows := [][]string{{"Metric", "Within 10%", "Worst"}}
	for _, metric := range headline {
		gaps := slices.Sorted(slices.Values(all.byMetric[metric]))
		within, _ := slices.BinarySearch(gaps, near)
		rows = append(rows, []string{metric, fmt.Sprintf("%d of %d", within, len(gaps)), fmt.Sprintf("%.0f%%", 100*gaps[len(gaps)-1])})
		if 10*within < 9*len(gaps) {
			t.Errorf("%s is within 10%% in %d of %d", metric, within, len(gaps))
		}
	}
	return rows
}

// wantSameVerdict takes exact costs within 5% for a tie.
func wantSameVerdict(t *testing.T, tr trial, pairs []pair) {
	for _, p := range pairs {
		if fallsBehind(p.short) != fallsBehind(p.exact) {
			t.Errorf("%s, %s falls behind: %t, and %t when exact", tr.Name, p.short.Label, fallsBehind(p.short), fallsBehind(p.exact))
		}
	}
	const cost, tie = "cost_month_usd", 1.05
	chosen := slices.MinFunc(pairs, func(a, b pair) int { return cmp.Compare(figure(a.short, cost), figure(b.short, cost)) })
	best := slices.MinFunc(pairs, func(a, b pair) int { return cmp.Compare(figure(a.exact, cost), figure(b.exact, cost)) })
	if figure(chosen.exact, cost) > tie*figure(best.exact, cost) {
		t.Errorf("%s: %s is cheapest, and %s when exact", tr.Name, chosen.short.Label, best.short.Label)
	}
}
