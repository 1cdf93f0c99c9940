package reports

import (
	"fmt"
	"slices"

	"github.com/wabench/wabench/reports/internal/chart"
	"github.com/wabench/wabench/simulator"
)

// stack describes a chart that splits a total for each system.
type stack struct {
	name, title, axis, caption string
	finding                    func(chart.Bars) string
	// metric is the total, and the parts add up to it.
	metric string
	// The first usual parts are drawn even if they are zero, so that each keeps its colour from
	// one report to the next.
	parts []part
	usual int
	// flow shows a scenario's figures by the day, unless it is a story.
	flow bool
}

type part struct {
	name  string
	gauge gauge
}

// partsOf names parts after their metrics.
func partsOf(pattern string, names ...string) (parts []part) {
	for _, name := range names {
		parts = append(parts, part{name, gaugeOf(fmt.Sprintf(pattern, name))})
	}
	return parts
}

func (g gallery) stack(s stack) *picture {
	return g.stackOf(s, gaugeOf(s.metric), false)
}

func (g gallery) stackOf(s stack, total gauge, ranked bool) *picture {
	scaled := func(value gauge) gauge { return value }
	if s.flow && g.r.Table == nil {
		_, unit := flowUnit(g.r)
		scaled, s.axis = func(value gauge) gauge { return value.asFlow(g.r) }, s.axis+unit
	}
	used := func(p part) bool {
		return slices.ContainsFunc(g.standings(p.gauge), func(s standing) bool { return s.Mean > 0 })
	}
	for len(s.parts) > s.usual && !used(s.parts[len(s.parts)-1]) {
		s.parts = s.parts[:len(s.parts)-1]
	}
	bars := chart.Bars{Quantity: g.quantity(s.axis, s.metric), Ranked: ranked}
	for _, p := range s.parts {
		bars.Parts = append(bars.Parts, p.name)
	}
	for _, system := range g.standings(scaled(total)) {
		bar := chart.Bar{Subject: g.starred(system.contender), Total: system.Mean, Margin: system.Margin}
		for _, p := range s.parts {
			figure, _ := system.over(scaled(p.gauge))
			bar.Parts = append(bar.Parts, figure.Mean)
		}
		bars.Bars = append(bars.Bars, bar)
	}
	if len(bars.Bars) == 0 || !slices.ContainsFunc(s.parts, used) {
		return nil
	}
	return g.picture(s.name, s.finding(bars), s.title, s.caption, subtitle(g.r, s.metric, withErrorBars)+starNote(bars.Bars, ""), bars)
}

func (g gallery) cost() *picture {
	if g.r.Recommendation != nil {
		g.sweepPoint = g.byCost()
	}
	compute := []string{"writer", "maintenance", "queries"}
	if len(g.standings(gaugeOf("cost_writer_usd"))) == 0 {
		compute = []string{"compute"}
	}
	return g.stack(stack{
		name: "cost", title: "The whole bill", axis: "Cost a month", metric: "cost_month_usd", finding: g.costFinding,
		caption: "Thirty days at the environment's prices. Reads count only if the scenario gives them a rate.",
		parts:   partsOf("cost_%s_usd", append(compute, "requests", "storage")...), usual: len(compute) + 2,
	})
}

func (g gallery) byCause() *picture {
	return g.stack(stack{
		name: "written-by-cause", title: "Bytes written, by cause", axis: "Written", metric: "bytes_written", flow: true, finding: g.writesFinding,
		caption: "Bytes put on storage after the first load, split by what wrote them; the rows that " +
			"copy-on-write copies count as ingest.",
		parts: partsOf("bytes_%s", "ingest", "compaction", "expiry", "aborted"), usual: 2,
	})
}

func (g gallery) byKind() *picture {
	return g.stack(stack{
		name: "written-by-kind", title: "Bytes written, by kind of file", axis: "Written", metric: "bytes_written", flow: true, finding: g.writesFinding,
		caption: "Bytes put on storage after the first load, split by what they hold; metadata is " +
			"written at every commit, so its share grows as commits get smaller.",
		parts: partsOf("bytes_%s", "data", "deletes", "changelog", "metadata", "index"), usual: 4,
	})
}

func (g gallery) byLevel() *picture {
	s := stack{
		name: "written-by-level", title: "Data written, by LSM level", axis: "Written", metric: "bytes_data", flow: true, finding: g.writesFinding,
		caption: "Commits write level 0, and compaction the levels below it. A file that moves down " +
			"without a rewrite counts once.",
	}
	g.contenders = slices.DeleteFunc(slices.Clone(g.contenders), func(s contender) bool { return len(s.runs[0].BytesByLevel) == 0 })
	between := func(first, end int) gauge {
		return func(run simulator.SystemRun) (sum float64) {
			for _, bytes := range run.BytesByLevel[min(first, len(run.BytesByLevel)):min(end, len(run.BytesByLevel))] {
				sum += float64(bytes)
			}
			return sum
		}
	}
	depth := 0
	for _, run := range g.r.Runs {
		depth = max(depth, len(run.BytesByLevel))
	}
	for level := range depth {
		s.parts = append(s.parts, part{fmt.Sprint("L", level), between(level, level+1)})
	}
	return g.stackOf(s, between(0, depth), true)
}

func (g gallery) writeAmp() *picture {
	s := stack{
		name: "write-amp", title: "Write amplification", axis: "Bytes written ÷ bytes changed", metric: "write_amp", finding: totalsFinding("Write amplification is"),
		caption: "Bytes put on storage for each byte of changed rows, split by what wrote them.",
		parts:   partsOf("write_amp_%s", "ingest", "compaction"), usual: 2,
	}
	s.parts = append(s.parts, part{"aborted and expiry", otherWriteAmp})
	return g.stack(s)
}

// deadBytes is what the current snapshot holds beyond a clean copy of its rows.
func deadBytes(run simulator.SystemRun) float64 {
	clean := lookUp(run.Metrics, "live_rows") * lookUp(run.Metrics, "row_bytes")
	if dead := run.Metrics["stored_live_bytes"] - clean; dead > 0 {
		return dead
	}
	return 0
}

func (g gallery) storage() *picture {
	live := func(run simulator.SystemRun) float64 {
		return lookUp(run.Metrics, "stored_live_bytes") - deadBytes(run)
	}
	s := stack{
		name: "stored-by-kind", title: "Bytes on storage at the end", axis: "Stored", metric: "stored_bytes", finding: partsFinding("stores", ""),
		caption: "Live is a clean copy of the rows. Dead is the rest of the current snapshot: old versions, " +
			"deletes and the overhead of small files. Retained files wait for expiry.",
		parts: append([]part{{"live", live}, {"dead", deadBytes}}, partsOf("stored_%s_bytes", "retained", "metadata", "unreferenced")...),
		usual: 4,
	}
	// A table with equality deletes does not say how many of its rows are live.
	if len(g.standings(gaugeOf("live_rows"))) == 0 || len(g.standings(gaugeOf("row_bytes"))) == 0 {
		s.parts, s.usual = slices.Replace(s.parts, 0, 2, part{"live and dead", live}), 3
	}
	return g.stack(s)
}
