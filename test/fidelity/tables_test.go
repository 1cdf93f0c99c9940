package fidelity

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/compare/accuracy"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/text/units"
)

var write = flag.Bool("write", false, "rewrite the tables of docs/fidelity.md")

// The tables are written whether or not the aims are met.
func TestTables(t *testing.T) {
	if !*write {
		t.Skip("`make fidelity` runs this")
	}
	counts := head("Scenario", "System", "Real write amp", "Rows", "Data bytes", "Delete bytes", "Metadata bytes", "Data files", "Stored")
	orders := head("Scenario", "Pairs that are apart in write amp", "In the right order")
	for _, name := range counted {
		c := compare(t, name, everySystem)
		c.check(t)
		counts += c.countRows()
		ranking := accuracy.Rank(c.pairs, "write_amp", "write_amp")
		orders += row(name, fmt.Sprint(ranking.Compared), fmt.Sprint(ranking.Compared-len(ranking.Swapped)))
	}
	timed := compare(t, timedScenario, everySystem)
	timed.check(t)
	replace(t, "counts", counts+timed.countRows()+"\n"+orders)
	replace(t, "times", timed.timeTables())
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func head(titles ...string) string {
	return row(titles...) + "|" + strings.Repeat("---|", len(titles)) + "\n"
}

func gapCell(gap float64) string {
	if math.IsNaN(gap) {
		return ""
	}
	return strings.Replace(accuracy.Format(gap), "-", "−", 1)
}

func (c comparison) countRows() (text string) {
	for _, p := range c.pairs {
		cells := []string{c.name, "`" + p.Lab.Label + "`", metrics.Format(p.Real.Metrics["write_amp"], metrics.Ratio)}
		for _, metric := range barred {
			if cell := gapCell(p.Gap(metric)); math.Abs(p.Gap(metric)) > p.Bar(metric) {
				cells = append(cells, "**"+cell+"**")
			} else {
				cells = append(cells, cell)
			}
		}
		text += row(append(cells, gapCell(p.Gap("data_files_written")), gapCell(p.Gap("stored_bytes")))...)
	}
	return text
}

func (c comparison) timeTables() string {
	measured := c.measuredSpeeds()
	text := head("Measured", "`decode_speed`", "`merge_rate`", "`encode_speed`") +
		row("Per second", units.FormatSize(measured.decodeBytes), units.FormatCount(measured.mergeRows)+" rows", units.FormatSize(measured.encodeBytes)) + "\n" +
		head("System", "Real scan", "Estimated scan", "CPU of scans", "CPU of compactions", "CPU of commits")
	profile := speedsOf(c.environment)
	for _, p := range c.pairs {
		cells := []string{"`" + p.Lab.Label + "`", metrics.Format(p.Real.Metrics["scan_p50_ms"], metrics.Millis), metrics.Format(p.Lab.Metrics["scan_est_ms"], metrics.Millis)}
		for _, kind := range []runtrace.Kind{runtrace.Scan, runtrace.Compact, runtrace.Commit} {
			if e := c.effort(p.Lab.Label, kind, anyWork); e.DecodeBytes+e.EncodeBytes > 0 && e.cpuSeconds > 0 {
				cells = append(cells, gapCell(profile.seconds(e)/e.cpuSeconds-1))
			} else {
				cells = append(cells, "")
			}
		}
		text += row(cells...)
	}
	ranking := accuracy.Rank(c.pairs, "scan_est_ms", "scan_p50_ms")
	text += fmt.Sprintf("\nOf the %d pairs of systems whose real scans are apart, the estimate has %d in the right order.", ranking.Compared, ranking.Compared-len(ranking.Swapped))
	for i, pair := range ranking.Swapped {
		if i == 0 {
			text += " It misses:\n"
		}
		text += fmt.Sprintf("\n- `%s` is faster than `%s`.", pair[0], pair[1])
	}
	return text + "\n"
}

func replace(t *testing.T, section, text string) {
	const path, end = "../../docs/fidelity.md", "<!-- to here -->\n"
	start := "<!-- make fidelity writes the " + section + " from here -->\n"
	doc, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(doc), start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has lost its markers", path)
	}
	if err := os.WriteFile(path, []byte(before+start+"\n"+text+"\n"+end+after), 0o644); err != nil {
		t.Fatal(err)
	}
}
