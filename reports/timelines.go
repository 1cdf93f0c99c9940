package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/reports/internal/chart"
	"github.com/wabench/wabench/simulator"
)

// timeline describes a chart of one series over time.
type timeline struct {
	name, series, title, axis, caption string
	// unlessZero leaves the chart out if every value is zero.
	unlessZero bool
}

var upkeepTimelines = []timeline{
	{
		name: "debt", series: "debt_bytes", title: "Compaction debt", axis: "Waiting for compaction",
		caption: "The input of compaction that is running or due by each system's own rules: debt that " +
			"never returns to zero is work that write amplification has not counted yet.",
		unlessZero: true,
	},
	{
		name: "lag", series: "lag_s", title: "Writer lag", axis: "Wait before a commit starts",
		caption: "How long each batch waited before its commit could start: a line that keeps rising " +
			"is a writer that cannot keep up.",
		unlessZero: true,
	},
	{
		name: "l0-files", series: "l0_files", title: "The worst bucket's L0 file count", axis: "L0 files",
		caption: "Commits add level-0 files and compaction removes them, so a sawtooth is healthy and a " +
			"climb means that compaction is falling behind; only LSM systems have them.",
	},
	{
		name: "merge-width", series: "merge_width", title: "Merge width", axis: "Files combined for one row",
		caption: "The most files that a reader must combine to get one row, which is every format's " +
			"counterpart of the L0 count: 1 means no merging.",
	},
	{
		name: "delete-files", series: "delete_files", title: "The delete file count", axis: "Live delete files and vectors",
		caption: "Delete files and deletion vectors in the current snapshot: commits add them, and they " +
			"go only when compaction rewrites the data files that they apply to.",
		unlessZero: true,
	},
	{
		name: "data-files", series: "data_files", title: "The data file count", axis: "Live data files",
		caption: "Data files in the current snapshot: a count that grows faster than the table does " +
			"means small files, each of which a scan must open.",
		unlessZero: true,
	},
}

// readTimelines are drawn for each read, whose name goes before the series and the title.
var readTimelines = []timeline{
	{
		name: "estimated", series: "_est_ms", title: "The estimated time", axis: "Estimated query time",
		caption: "What the counted requests, bytes and rows of each sample would take in the scenario's " +
			"environment; the worst moment in the summary may fall between samples.",
	},
	{
		name: "timed", series: "_p50_ms", title: "The timed latency", axis: "Median query time",
		caption: "The median time that the lab's own reader took on one thread, so compare the systems " +
			"with each other and not with a production engine.",
	},
	{
		name: "amp", series: "_read_amp", title: "The read amplification", axis: "Bytes read ÷ bytes returned",
		caption: "Bytes read for each byte that the query returned, at the moments when it ran: the " +
			"lines only join those samples.",
	},
}

var spaceTimelines = []timeline{
	{
		name: "space-amp", series: "space_amp", title: "Space amplification", axis: "Snapshot size ÷ clean size",
		caption: "The size of the current snapshot against a clean copy of its live rows: what lies " +
			"above 1 is old versions, deletes and the overhead of small files.",
	},
	{
		name: "stored-bytes", series: "stored_bytes", title: "Storage", axis: "Stored",
		caption: "All that storage bills for, including replaced files, which stay until expiry removes them.",
	},
}

func levelsOf(run simulator.SystemRun) seriesSet { return run.Series }

// timeline draws one seed: the mean of several would smooth away the teeth that it is there to show.
func (g gallery) timeline(t timeline, source func(simulator.SystemRun) seriesSet, steps bool) *picture {
	lines := chart.Lines{Quantity: g.quantity(t.axis, t.series), Steps: steps}
	wanted := false
	for _, s := range g.contenders {
		set := source(s.runs[0])
		values := set[t.series]
		if slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
			lines.Lines = append(lines.Lines, chart.Line{Subject: g.subject(s.label), Seconds: set[timeSeries], Values: values})
			wanted = wanted || !t.unlessZero || slices.ContainsFunc(values, func(v float64) bool { return v > 0 })
		}
	}
	if !wanted {
		return nil
	}
	return g.overTime(t, lines, linesFinding(t.title, lines))
}

func (g gallery) overTime(t timeline, lines chart.Lines, finding string) *picture {
	for _, span := range g.r.Phases {
		lines.Phases = append(lines.Phases, chart.Phase{
			Name: prose.Printable(span.Name), StartSeconds: span.StartSeconds, EndSeconds: span.EndSeconds,
			Recurring: span.Recurring,
		})
	}
	firstSeed := fmt.Sprintf("Shows only seed %d, the first of %%d.", g.r.Runs[0].Seed)
	return g.picture(t.name, finding, t.title, t.caption, subtitle(g.r, t.series, firstSeed), lines)
}
