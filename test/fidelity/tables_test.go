package fidelity

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/compare/accuracy"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/test/results"
)

var write = flag.Bool("write", false, "rewrite the tables in results")

// The tables are written whether or not the aims are met.
func TestTables(t *testing.T) {
	if !*write {
		t.Skip("`make fidelity` runs this")
	}
	counts := [][]string{{"Scenario", "System", "Real write amp", "Rows", "Data bytes", "Delete bytes", "Metadata bytes", "Data files", "Stored"}}
	orders := [][]string{{"Scenario", "Pairs that are apart in write amp", "In the right order"}}
	for _, name := range counted {
		c := compare(t, name, everySystem)
		c.check(t)
		counts = append(counts, c.countRows()...)
		ranking := accuracy.Rank(c.pairs, "write_amp", "write_amp")
		orders = append(orders, []string{name, fmt.Sprint(ranking.Compared), fmt.Sprint(ranking.Compared - len(ranking.Swapped))})
	}
	timed := compare(t, timedScenario, everySystem)
	timed.check(t)
	results.Write(t, "counts", append(counts, timed.countRows()...))
	results.Write(t, "write-order", orders)
	timed.writeTimes(t)
}

func gapCell(gap float64) string {
	if math.IsNaN(gap) {
		return ""
	}
	return strings.Replace(accuracy.Format(gap), "-", "−", 1)
}

func (c comparison) countRows() (table [][]string) {
	for _, p := range c.pairs {
		cells := []string{c.name, p.Lab.Label, metrics.Format(p.Real.Metrics["write_amp"], metrics.Ratio)}
		for _, metric := range barred {
			cell := gapCell(p.Gap(metric))
			if math.Abs(p.Gap(metric)) > p.Bar(metric) {
				cell += " (miss)"
			}
			cells = append(cells, cell)
		}
		table = append(table, append(cells, gapCell(p.Gap("data_files_written")), gapCell(p.Gap("stored_bytes"))))
	}
	return table
}

func (c comparison) writeTimes(t *testing.T) {
	measured := c.measuredSpeeds()
	results.Write(t, "speeds", [][]string{
		{"Measured", "decode_speed", "merge_rate", "encode_speed"},
		{"Per second", units.FormatSize(measured.decodeBytes), units.FormatCount(measured.mergeRows) + " rows", units.FormatSize(measured.encodeBytes)},
	})

	times := [][]string{{"System", "Real scan", "Estimated scan", "CPU of scans", "CPU of compactions", "CPU of commits"}}
	profile := speedsOf(c.environment)
	for _, p := range c.pairs {
		cells := []string{p.Lab.Label, metrics.Format(p.Real.Metrics["scan_p50_ms"], metrics.Millis), metrics.Format(p.Lab.Metrics["scan_est_ms"], metrics.Millis)}
		for _, kind := range []runtrace.Kind{runtrace.Scan, runtrace.Compact, runtrace.Commit} {
			cell := ""
			if e := c.effort(p.Lab.Label, kind, anyWork); e.DecodeBytes+e.EncodeBytes > 0 && e.cpuSeconds > 0 {
				cell = gapCell(profile.seconds(e)/e.cpuSeconds - 1)
			}
			cells = append(cells, cell)
		}
		times = append(times, cells)
	}
	results.Write(t, "times", times)

	ranking := accuracy.Rank(c.pairs, "scan_est_ms", "scan_p50_ms")
	swapped := [][]string{{"Really faster", fmt.Sprintf("Estimated faster, of %d pairs that are apart", ranking.Compared)}}
	for _, pair := range ranking.Swapped {
		swapped = append(swapped, pair[:])
	}
	results.Write(t, "scan-order", swapped)
}
