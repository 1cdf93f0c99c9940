package reports

import (
	"fmt"
	"slices"

	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/reports/internal/chart"
)

// files shows each system's mechanism: an LSM's files by level, and any other's data and delete files.
func (g gallery) files() (pictures []*picture) {
	taken := map[string]bool{}
	for _, s := range g.contenders {
		run, lines := s.runs[0], chart.Lines{Quantity: g.quantity("Live files", "data_files"), Steps: true}
		var ranges []string
		add := func(name, counts string, values []float64) {
			if len(values) == 0 || !(slices.Max(values) > 0) {
				return
			}
			// Levels have the system's colour, and delete files another.
			pen := chart.Pen{Colour: g.pens[s.label].Colour, Marker: len(lines.Lines)}
			if name == "delete files" {
				pen.Colour = pen.Contrast()
			}
			lines.Lines = append(lines.Lines, chart.Line{Subject: chart.Subject{Name: name, Pen: pen}, Seconds: run.Series[timeSeries], Values: values})
			if counts != "" {
				ranges = append(ranges, rangeOf(slices.Min(values), slices.Max(values), "files")+" "+counts)
			}
		}
		t := timeline{
			name: "files-" + fileStem(s.label, taken), series: "data_files", title: "Data and delete files over time",
			caption: "Commits add files, and compaction joins them and applies their deletes. A deletion vector counts as a delete file.",
		}
		for level, files := range run.FilesByLevel {
			t.title, t.caption = "Files by level over time, in all buckets", "Commits add files to level 0, and compaction merges them into deeper levels."
			switch name := fmt.Sprint("level ", level); {
			case level == 0, level == len(run.FilesByLevel)-1 && len(ranges) == 0:
				add(name, "files in "+name, files)
			case level == len(run.FilesByLevel)-1:
				add(name, "in "+name, files)
			default:
				add(name, "", files)
			}
		}
		if len(run.FilesByLevel) == 0 {
			add("data files", "data files", run.Series["data_files"])
		}
		if add("delete files", "delete files", run.Series["delete_files"]); len(ranges) > 0 {
			pictures = append(pictures, g.overTime(t, lines, s.label+" holds "+prose.Listed(ranges, "and")))
		}
	}
	return pictures
}
