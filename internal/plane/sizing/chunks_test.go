package sizing

import (
	"math"
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/scenarios"
)

func TestMeasuredCounts(t *testing.T) {
	for available, want := range map[int][]int{
		2:  {1, 2},
		4:  {1, 2, 4},
		5:  {1, 2, 4, 5},
		8:  {1, 2, 4, 5, 8},
		10: {1, 2, 4, 5, 7, 10},
		16: {1, 2, 4, 5, 7, 10, 15},
		32: {1, 2, 4, 5, 7, 10, 20, 30},
	} {
		if got := measuredCounts(available, 5); !slices.Equal(got, want) {
			t.Errorf("%d rows in pages of 5: %v, want %v", available, got, want)
		}
	}
}

// A file that is rolled at its target gains or loses a thousand rows on an error of a percent.
func TestCurvesFollowTheEndOfAPage(t *testing.T) {
	scenario, err := scenarios.Parse("orders.toml", []byte(`table = { rows = "500k" }
		phases = [{ commits = 60, rate = "20/s", mix = { insert = 20, update = 75, delete = 5 } }]`))
	if err != nil {
		t.Fatal(err)
	}
	s, o := NewSample(scenario.Table, scenario.Phases, 1<<16), parquetfile.Options{Codec: "zstd"}
	curves := s.measure(o).columns()
	for count := 18_000; count <= 64_000; count += 2000 {
		var got, want float64
		for i, chunk := range write(s.Schema.Fields, s.values, count, o).Groups[0].Chunks {
			got, want = got+curves[i].stored.at(float64(count)), want+float64(chunk.SizeBytes)
		}
		if math.Abs(got/want-1) > 0.005 {
			t.Errorf("%d rows take %.0f bytes, and %.0f by the curves", count, want, got)
		}
	}
}
