package reports

import (
	"fmt"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/simulator"
)

const (
	inspectionKey = "Counted figures come from the table's metadata and a listing of its files; estimated ones also " +
		"rest on the row size of its largest files. What the table cannot tell is left out."
	noFindings = "Nothing stands out."
)

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// tableKind says in a few words what was inspected.
func tableKind(r *simulator.Result) string {
	t := r.Table
	partitions := "not partitioned"
	if len(t.PartitionBy) > 0 {
		partitions = "partitioned by " + strings.Join(t.PartitionBy, ", ")
	}
	return t.Format + " (" + t.FormatVersion + "), " + prose.Counted(len(t.Columns), "column") + ", " + partitions
}

// about says where a table is, and what its history covers.
func about(r *simulator.Result) []string {
	t, snapshots := r.Table, 0
	for _, run := range r.Runs {
		snapshots = int(run.Metrics["snapshots"])
	}
	history := prose.Counted(snapshots, "snapshot")
	switch {
	case snapshots == 1:
		history += ", of " + moment(t.Newest)
	case snapshots > 1:
		history += " in " + units.FormatDuration(t.Newest.Sub(t.Oldest)) + ", from " + moment(t.Oldest) + " to " + moment(t.Newest)
	}
	if snapshots > 0 && !t.FullHistory {
		history += "; earlier ones expired"
	}
	return []string{"Location: " + t.Location, "History: " + history}
}

func (t *terminal) inspection(r *simulator.Result) {
	t.list("", about(r))
	t.line("\nWhat to change first")
	if len(r.Table.Findings) == 0 {
		t.paragraph("  ", noFindings)
	}
	for i, finding := range r.Table.Findings {
		t.paragraph(fmt.Sprintf("  %d. ", i+1), finding)
	}
}

// inspectionGroups are the tables of an inspection, each column as its title and its metric.
var inspectionGroups = []struct {
	title   string
	columns [][2]string
}{
	{"Files now", [][2]string{
		{"live rows", "live_rows"}, {"data files", "data_files"}, {"their size", "data_file_bytes"},
		{"small files", "small_files"}, {"their size", "small_file_bytes"}, {"target size", "target_file_bytes"},
	}},
	{"Upkeep now", [][2]string{
		{"delete files", "delete_files"}, {"L0 files", "l0_files"}, {"sorted runs", "sorted_runs"},
		{"merge width", "merge_width"}, {"debt", "debt_bytes"}, {"space amp", "space_amp"},
	}},
	{"Stored now", [][2]string{
		{"all", "stored_bytes"}, {"live", "stored_live_bytes"}, {"retained", "stored_retained_bytes"},
		{"metadata", "stored_metadata_bytes"}, {"unreferenced", "stored_unreferenced_bytes"},
	}},
	{"Written, by cause", [][2]string{
		{"commits", "commits"}, {"all", "bytes_written"}, {"ingest", "bytes_ingest"},
		{"compaction", "bytes_compaction"}, {"expiry", "bytes_expiry"}, {"first load", "bytes_load"},
	}},
	{"Written, by kind", [][2]string{
		{"data", "bytes_data"}, {"deletes", "bytes_deletes"}, {"changelog", "bytes_changelog"},
		{"metadata", "bytes_metadata"}, {"data files", "data_files_written"}, {"rows", "rows_written"},
	}},
	{"Amplification", [][2]string{
		{"changes", "changes"}, {"in rows", "write_amp_rows"}, {"write amp", "write_amp"},
		{"ingest", "write_amp_ingest"}, {"compaction", "write_amp_compaction"},
	}},
}

var partitionColumns = [][2]string{
	{"debt", "debt_bytes"}, {"data files", "data_files"}, {"small files", "small_files"},
	{"delete files", "delete_files"}, {"sorted runs", "sorted_runs"}, {"merge width", "merge_width"},
}

func inspectionTables(r *simulator.Result) []table {
	var tables []table
	for _, group := range inspectionGroups {
		tables = append(tables, pooled(r).table(group.title, plainColumns(group.columns)))
	}
	partitions := sweepPoint{r: r}
	for _, p := range r.Table.WorstPartitions {
		partitions.add(simulator.SystemRun{Label: p.Name, Metrics: p.Metrics})
	}
	worst := partitions.table("Worst partitions", plainColumns(partitionColumns))
	worst.RowsAre = "partition"
	return withColumns(append(tables, worst))
}

func plainColumns(pairs [][2]string) (columns []column) {
	for _, c := range pairs {
		columns = append(columns, column{title: c[0], metric: c[1]})
	}
	return columns
}
