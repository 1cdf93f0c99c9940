package gate

import (
	"maps"
	"testing"

	"github.com/wabench/wabench/simulator"
)

func TestOnlySelectedMetricsFail(t *testing.T) {
	before := result(t, figures{"write_amp": 2, "puts": 10, "gets": 5, "changes": 100, "conflicts": 0, "wall_s": 1})
	after := result(t, figures{"write_amp": 3, "puts": 20, "gets": 5, "changes": 200, "stall_s": 0, "wall_s": 1})
	const amp, puts = "regression: paimon: write_amp went from 2x to 3x, limit 2.04x", "regression: paimon: puts went from 10 to 20, limit 10.2"
	for want, names := range map[string][]string{
		"":                {"gets"},
		amp:               {Headline},
		puts:              {"gets", "puts"},
		amp + "\n" + puts: {"puts", Headline},
		"workload differs: paimon: changes went from 100 to 200, limit 102":                      {"changes"},
		"metric vanished: paimon: conflicts was 0":                                               {"gets", "conflicts"},
		`comparison failed: there is no metric "putts"; did you mean "puts"?`:                    {"gets", "putts"},
		"comparison failed: the old result has no figure for l0_files, so it cannot be compared": {"gets", "l0_files"},
		"comparison failed: the old result has no figure for stall_s, so it cannot be compared":  {"gets", "stall_s"},
		"comparison failed: wall_s is timed, so it can fail only with --timed-tolerance":         {"gets", "wall_s"},
	} {
		c := Compare(before, after, Options{Tolerance: 0.02, Metrics: names})
		wantFailure(t, c, want)
		if c.Changes[0].Metric != "changes" {
			t.Errorf("%s: the other workload is not told of in %+v", names, c.Changes)
		}
	}
}

func TestInspectionsAreJudgedByTheTablesState(t *testing.T) {
	start := figures{
		"live_rows": 1000, "data_files": 165, "small_files": 150, "delete_files": 0, "debt_bytes": 9e6, "space_amp": 1.1,
		"data_file_bytes": 1e7, "stored_live_bytes": 1e7, "stored_bytes": 1.1e7, "stored_retained_bytes": 0, "stored_unreferenced_bytes": 0,
		"bytes_written": 5e6, "bytes_compaction": 0, "write_amp": 1, "data_files_mean": 80, "data_files_max": 164,
	}
	look := func(changed figures, without ...string) *simulator.Result {
		all := maps.Clone(start)
		maps.Copy(all, changed)
		for _, name := range without {
			delete(all, name)
		}
		r := result(t, all)
		r.Kind, r.Scenario, r.Table = simulator.KindInspection, nil, &simulator.StoredTable{Name: "orders"}
		return r
	}
	optimized := look(figures{
		"data_files": 15, "small_files": 15, "debt_bytes": 0, "stored_bytes": 2.1e7, "stored_retained_bytes": 1e7,
		"stored_unreferenced_bytes": 8e4, "bytes_written": 1.5e7, "bytes_compaction": 1e7, "write_amp": 3,
		"data_files_mean": 120, "data_files_max": 170,
	})
	relabelled := look(nil)
	relabelled.Runs[0].Label = "paimon-dv"
	for _, c := range []struct {
		name    string
		after   *simulator.Result
		metrics []string
		want    string
	}{
		{"optimized", optimized, nil, ""},
		{"optimized, by the headlines", optimized, []string{Headline}, ""},
		{"a flow that is named", optimized, []string{"write_amp"}, "write_amp went from 1x to 3x, limit 1.02x"},
		{"history expired", look(nil, "write_amp", "bytes_written", "space_amp"), nil, ""},
		{"another system fits", relabelled, nil, ""},
		{"grown by full files", look(figures{"live_rows": 2000, "data_files": 180, "stored_live_bytes": 2e7}), nil, ""},
		{"grown by small files", look(figures{"live_rows": 2000, "data_files": 315, "small_files": 300}), nil,
			"small_files went from 150 to 300, limit 153"},
		{"more files than growth explains", look(figures{"live_rows": 2000, "data_files": 400}), nil, "data_files went from 165 to 400, limit 337"},
		{"shrunk by copy-on-write", look(figures{"live_rows": 500, "stored_live_bytes": 5e6}, "space_amp"), nil, ""},
		{"deletes", look(figures{"delete_files": 3}), []string{Headline}, "delete_files went from 0 to 3, limit 0"},
		{"dead rows", look(figures{"live_rows": 500, "space_amp": 2.2}), nil, "space_amp went from 1.1x to 2.2x, limit 1.12x"},
		{"dead rows in small files", look(figures{"live_rows": 500}, "space_amp"), nil,
			"stored_live_bytes went from 9.54 MB to 9.54 MB, limit 4.86 MB"},
		{"orphans", look(figures{"stored_unreferenced_bytes": 1 << 22}), nil, "stored_unreferenced_bytes went from 0 B to 4 MB, limit 219 KB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want != "" {
				c.want = "regression: paimon: " + c.want
			}
			wantFailure(t, Compare(look(nil), c.after, Options{Tolerance: 0.02, Metrics: c.metrics}), c.want)
		})
	}
}
