package reports

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/wabench/wabench/simulator"
)

// inspected is a made-up table whose history does not say how many rows changed.
func inspected() *simulator.Result {
	start := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	return &simulator.Result{
		Kind:    simulator.KindInspection,
		Version: 1, Mode: "inspect", Complete: true,
		Table: &simulator.StoredTable{
			Name: "orders", Location: "s3://lake/orders", Format: "iceberg", FormatVersion: "v2",
			Columns: []string{"id", "total", "day"}, PartitionBy: []string{"day"}, Oldest: start, Newest: start.Add(2 * time.Hour),
			Findings: []string{"Deletes pile up: a reader applies up to 40 delete files to one data file, and the table has 52. " +
				"To fix it, run rewrite_data_files with a low delete-file-threshold."},
			WorstPartitions: []simulator.PartitionState{
				{Name: "day=2026-03-01", Metrics: figures{"debt_bytes": 3 << 30, "data_files": 46, "delete_files": 40}},
				{Name: "day=<i>", Metrics: figures{"debt_bytes": 0, "data_files": 14, "delete_files": 12}},
			},
		},
		Notes: []string{"There is no write amplification"},
		Runs: []simulator.SystemRun{{
			System: "iceberg-eq", Label: "iceberg-eq",
			Metrics: figures{
				"snapshots": 3, "commits": 2, "bytes_written": 10 << 20, "bytes_ingest": 7 << 20, "bytes_compaction": 3 << 20,
				"bytes_data": 6 << 20, "bytes_deletes": 1 << 20, "bytes_metadata": 3 << 20, "data_files": 60, "small_files": 54,
				"delete_files": 52, "merge_width": 41, "debt_bytes": 3 << 30, "stored_bytes": 5 << 30, "stored_live_bytes": 4 << 30,
			},
			Series: seriesSet{timeSeries: {0, 3600, 7200}, "data_files": {8, 30, 60}, "delete_files": {0, 22, 52}},
		}},
	}
}

func TestSaveInspection(t *testing.T) {
	t.Parallel()
	r := inspected()
	files := save(t, t.TempDir(), r)
	wantCharts(t, files, "written-by-cause written-by-kind stored-by-kind data-files delete-files")
	if _, ok := files["scenario.toml"]; ok {
		t.Error("there is a scenario.toml")
	}
	wantText(t, files["result.json"], `"scenario": null`)
	wantText(t, files["report.html"], "<h1>orders</h1>", r.Table.Location, r.Table.Findings[0], "day=&lt;i&gt;", ">partition<", "small_files")
	wantText(t, files["charts/delete-files.svg"], "Table: orders", "2026-03-01")
	if page := files["report.html"]; strings.Contains(strings.ToLower(page[:strings.Index(page, `id="charts"`)]), "scenario") {
		t.Error("the page speaks of a scenario")
	}

	var back simulator.Result
	var again bytes.Buffer
	must(t, json.Unmarshal([]byte(files["result.json"]), &back))
	must(t, JSON(&again, &back))
	if again.String() != files["result.json"] || tableText(t, &back) != tableText(t, r) {
		t.Error("a result that was read back renders differently")
	}
}
