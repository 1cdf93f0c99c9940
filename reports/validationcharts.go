package reports

import (
	"slices"

	"github.com/wabench/wabench/internal/compare/accuracy"
	"github.com/wabench/wabench/reports/internal/chart"
	"github.com/wabench/wabench/simulator"
)

// validation adds the charts that show the lab beside the real engines.
func (g gallery) validation(add func(topic string, pictures ...*picture)) {
	pairs := accuracy.Pairs(g.r)
	g.contenders = nil
	for _, p := range pairs {
		g.add(p.Lab)
		g.add(p.Real)
		// Both have the system's colour and shape. The engine's line is dashed, and its marker filled.
		pen, shapes := g.pens[p.Lab.Label], chart.Markers/2
		g.pens[p.Lab.Label] = chart.Pen{Colour: pen.Colour, Marker: pen.Marker % shapes}
		g.pens[p.Real.Label] = chart.Pen{Colour: pen.Colour, Dashes: 1, Marker: pen.Marker%shapes + shapes}
	}
	add("Writing", g.writeAmp(), g.byCause(), g.byKind())
	taken := map[string]bool{}
	for i, p := range pairs {
		both := g
		both.contenders = g.contenders[2*i : 2*i+2]
		stem := "real-" + fileStem(p.Lab.Label, taken)
		files := timeline{name: stem + "-files", series: "data_files", title: "The data file count", axis: "Live data files"}
		if _, isLSM := p.Real.Series["l0_files"]; isLSM {
			files.series, files.title, files.axis = "l0_files", "The worst bucket's L0 file count", "L0 files"
		} else if p.Real.Metrics["delete_files_max"]+p.Lab.Metrics["delete_files_max"] > 0 {
			files.series, files.title, files.axis = "delete_files", "The delete file count", "Live delete files and vectors"
		}
		for _, t := range []timeline{files, {name: stem + "-stored", series: "stored_bytes", title: "Storage", axis: "Stored"}} {
			t.caption = "The real table is counted after each commit, compaction and expiry."
			add("Over time", both.timeline(t, levelsOf, true))
		}
	}
	clear(taken)
	for _, read := range readNames(g.r) {
		stem := "read-" + fileStem(read, taken) + "-"
		if !slices.ContainsFunc(pairs, func(p accuracy.Pair) bool { return timedRead(p.Real, read) }) {
			continue
		}
		latency := g.latency(stem+"latency", read)
		latency.caption = "Compare the order of the systems on each side, not the sides: a real time includes the engine's planning and scheduling."
		add("Reading: "+read, latency)
	}
}

func timedRead(run simulator.SystemRun, read string) bool {
	return len(readRun(run, read).LatencyMillis) > 0
}
