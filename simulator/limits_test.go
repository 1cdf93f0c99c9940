package simulator

import (
	"math"
	"testing"

	"github.com/wabench/wabench/scenarios"
)

func TestLimitsHoldBeforeAnyRowIsMeasured(t *testing.T) {
	for want, sets := range map[string][]string{
		"more than the 500M that a run on real rows can take": {"table.row_size=1MB", "phases.0.commits=10M", "phases.0.batch=51"},
		"32768 is not from 1 to 32767":                        {"systems.paimon.options.bucket=32768"},
		"32767 (where systems.paimon.options.bucket = 32768)": {"sweep.systems.paimon.options.bucket=[1, 32768]"},
	} {
		s, err := scenarios.Parse("test.toml", []byte(oneCommit), append(sets, "table.codec=gzip", "table.keys=uuid", "table.partitions=7")...)
		if err != nil {
			t.Fatal(err)
		}
		_, err = newStudy(s, Options{}, testReferenceRows)
		wantError(t, err, want)
		if len(new(references).of(s.Table, s.Phases).files) > 0 {
			t.Errorf("%q: rows were measured first", sets)
		}
	}
}

func TestTooManyFiles(t *testing.T) {
	for _, sets := range [][]string{
		{"table.rows=10B", "table.file_size=1KB"},
		{"table.rows=10B", "systems.iceberg-dv.options.target-file-size-bytes=2"},
		{"table.rows=10M", "table.partitions=1000", "systems.paimon.options.bucket=10000"},
	} {
		_, err := tryLab(oneCommit, Options{Simulate: true}, sets...)
		wantError(t, err, "files, more than the limit of 5M")
	}
	mustLab(t, oneCommit, Options{Simulate: true}, "table.rows=1000B")
}

func TestVolumeIsThatOfTheTimeline(t *testing.T) {
	for _, phases := range []string{
		`[{ commits = 7, batch = 9 }, { duration = "150 s", rate = "1/s" }, { duration = "1 h", rate = 0 }]`,
		`[{ duration = "10 min", rate = "1 KB/s" }]`,
		`[{ duration = "61 min", rate = 0 }, { every = "25 min", at = "10 min", commits = 4, batch = 100 }]`,
		`[{ duration = "5 min", rate = "1/s" }, { every = "25 min", at = "10 min", commits = 4, batch = 100 }]`,
	} {
		lab := mustLab(t, oneCommit, Options{}, "phases="+phases)
		got, want := volumeOf(lab.scenario.Phases, lab.sizes.RowBytes), lab.plannedVolume()
		if got.changes != want.changes || math.Abs(got.largest-want.largest) > 1 || got.phase != want.phase {
			t.Errorf("%s: got %+v, want %+v", phases, got, want)
		}
	}
}
