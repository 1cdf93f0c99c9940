package simulator

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// k uniform updates touch F(1-(1-1/F)^k) of F equal files.
func TestCopyOnWriteRewritesTheFilesTouched(t *testing.T) {
	const files, fileRows, tolerance = 20.0, 1000, 0.05
	const text = `
reads = []
table = { rows = 20_000, file_size = "1 KB", codec = "none", columns = [{ name = "a", type = "int", distinct = 2 }] }
phases = [{ commits = 1, batch = 1 }]
`
	for _, k := range []float64{files / 4, files, 4 * files} {
		// The mean and variance of the number of occupied urns.
		missOne, missTwo := math.Pow(1-1/files, k), math.Pow(1-2/files, k)
		want := files * (1 - missOne)
		variance := files*missOne + files*(files-1)*missTwo - files*files*missOne*missOne
		// Enough seeds to put the tolerance four standard errors away.
		standardError := tolerance * want / 4
		seeds := max(int(math.Ceil(variance/(standardError*standardError))), 20)

		var touched []float64
		for seed := range seeds {
			run := simulate(t, text+use("iceberg-cow"), fmt.Sprint("seed=", seed+1), fmt.Sprint("phases.0.batch=", k)).Runs[0]
			if loaded := run.Series["data_files"][0]; loaded != files {
				t.Fatalf("the load made %v files, want %v", loaded, files)
			}
			touched = append(touched, metric(t, run, "rows_written")/fileRows)
			// Each of the four tasks has a quarter of the rows, and rolls as the load did.
			wantBetween(t, run, "data_files_written", touched[seed], touched[seed]+4)
		}
		got := stat.Mean(touched, nil)
		t.Logf("k = %v: %.3f files over %d seeds, against %.3f (%+.1f%%; standard error %.1f%%)",
			k, got, seeds, want, 100*(got/want-1), 100*math.Sqrt(variance/float64(seeds))/want)
		if math.Abs(got/want-1) > tolerance {
			t.Errorf("k = %v: %.3f files were rewritten, want %.3f", k, got, want)
		}
	}
}

const sixInserts = `
reads = []
table = { rows = 1000 }
phases = [{ commits = 6, batch = 50, mix = { insert = 1 } }]
environment = { writers = 1 }
`

func TestOnlyEqualityDeletesPileUpOnInserts(t *testing.T) {
	o := simulate(t, sixInserts+use("iceberg-eq")+use("iceberg-mor")+use("iceberg-dv"))
	wantMetrics(t, o.Runs[0], figures{"delete_files": 6, "rows_written": 300})
	wantBetween(t, o.Runs[0], "bytes_deletes", 300, math.Inf(1))
	for _, run := range o.Runs[1:] {
		wantMetrics(t, run, figures{"delete_files": 0, "bytes_deletes": 0, "rows_written": 300})
	}
}

func TestWhichEqualityDeletesApply(t *testing.T) {
	for name, c := range map[string]struct {
		sets []string
		want figures
	}{
		"ordered keys lie beyond the bounds of older files": {nil, figures{"merge_width": 1, "delete_memory_bytes": 0, "settle_bytes": 0}},
		"random keys meet the load":                         {[]string{"table.keys=random"}, figures{"merge_width": 7, "delete_memory_bytes": 300 * 8}},
		"but not the file of their own commit":              {[]string{"table.keys=random", "table.rows=0"}, figures{"merge_width": 6, "delete_memory_bytes": 250 * 8}},
	} {
		t.Run(name, func(t *testing.T) {
			wantMetrics(t, simulate(t, sixInserts+use("iceberg-eq"), c.sets...).Runs[0], c.want)
		})
	}
}

func TestRepeatedKeysInOneBatch(t *testing.T) {
	const text = "reads = []\ntable = { rows = 1 }\nphases = [{ commits = 1, batch = 30 }]"
	for _, run := range simulate(t, text+useAll()).Runs {
		want := figures{"changes": 30, "rows_written": 1}
		switch run.System {
		case "iceberg-eq":
			// It writes every version, one equality delete, and positions for the first 29.
			want = figures{"changes": 30, "rows_written": 30, "delete_files": 2}
		case "paimon-dv":
			want["rows_written"] = 2 // once more as it leaves level 0
		case "ducklake", "fluss":
			want["rows_written"] = 0 // it is still in the catalog, or the log
		}
		wantMetrics(t, run, want)
	}
}

// n commits of k deletes write k·n(n+1)/2 positions per file, and k·n per partition.
func TestPositionDeletesPerFileGrowQuadratically(t *testing.T) {
	const text = `
reads = []
table = { rows = 10_000, codec = "none", columns = [{ name = "a", type = "boolean" }] }
phases = [{ commits = 8, batch = 500, mix = { delete = 1 } }]
`
	const positionBytes = 8 // plain; the path is in a dictionary
	oneFile := simulate(t, text+use("iceberg-mor"), "phases.0.commits=1").Runs[0]
	overhead := metric(t, oneFile, "bytes_deletes") - 500*positionBytes
	want := 8*overhead + 500*8*9/2*positionBytes
	perFile := simulate(t, text+use("iceberg-mor")).Runs[0]
	wantBetween(t, perFile, "bytes_deletes", 0.99*want, 1.01*want)
	wantMetrics(t, perFile, figures{"delete_files": 1, "merge_width": 2})

	want = 8 * (overhead + 500*positionBytes)
	perPartition := simulate(t, text+use("iceberg-mor", "write.delete.granularity = 'partition'")).Runs[0]
	wantBetween(t, perPartition, "bytes_deletes", 0.99*want, 1.01*want)
	wantMetrics(t, perPartition, figures{"delete_files": 8, "merge_width": 9})
}

// Eight files of 1,000 rows in key order, or in an LSM two in each of four buckets.
func TestReadsPrune(t *testing.T) {
	o := simulate(t, `
table = { rows = 8000, file_size = "1 KB" }
phases = [{ duration = "1 min", rate = 0 }]
reads = [
  { kind = "scan", every = "1 h" },
  { kind = "scan", every = "1 h", name = "narrow", columns = ["ship_lat"] },
  { kind = "point", every = "1 h", count = 20 },
  { kind = "range", every = "1 h", count = 5, selectivity = "1%" },
]`+useAll()+use("hudi-cow", listed)+"label = 'listed'")
	for i, run := range o.Runs {
		table := o.Tables[i]
		planned := func(read int) (most int) {
			for _, q := range o.queries(read) {
				n := 0
				for _, split := range planOf(table, q) {
					for _, files := range split.Runs {
						n += len(files)
					}
				}
				most = max(most, n)
			}
			return most
		}
		all := int(metric(t, run, "data_files"))
		if table.Parts.Encoding.NoStatistics {
			if point := planned(2); point != all {
				t.Errorf("%s: without statistics, a lookup opens %d of %d files", run.Label, point, all)
			}
			continue
		}
		if scan, point, ranged := planned(0), planned(2), planned(3); all < 8 || scan != all || point != 1 || ranged >= all {
			t.Errorf("%s: of %d files a scan reads %d, a lookup %d and a range %d", run.Label, all, scan, point, ranged)
		}
		if table.Parts.Encoding.Log != nil {
			continue // the filters in Hudi's footers are most of these files
		}
		scan := metric(t, run, "scan_bytes")
		wantBetween(t, run, "narrow_bytes", 8000*6, scan/2)
		wantBetween(t, run, "point_bytes", 1, scan/3)
		wantMetrics(t, run, figures{"read_amp": scan / (8000 * metric(t, run, "row_bytes"))})
	}
}
