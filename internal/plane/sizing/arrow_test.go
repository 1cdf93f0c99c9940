package sizing

import (
	"io"
	"math"
	"testing"

	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/scenarios"
)

// delta-rs ends a file a whole batch sooner or later on an error of a few percent.
func TestArrowRowsFollowTheWriter(t *testing.T) {
	scenario, err := scenarios.Load("cdc-orders")
	if err != nil {
		t.Fatal(err)
	}
	const all, step = 1 << 17, 16
	s, o := NewSample(scenario.Table, scenario.Phases, all), parquetfile.Options{Codec: "zstd", Arrow: true}
	format := s.Format(plane.FileFormat{Fields: s.Schema.Fields, Options: o}, s.Schema.All(), "")
	shape := Shape{Rows: all, Time: Series{GapBits: 20}}
	w, err := parquetfile.NewWriter(io.Discard, s.Schema.Fields, o)
	if err != nil {
		t.Fatal(err)
	}
	written := 0
	for _, limitBytes := range []int64{100 << 10, 256 << 10, 512 << 10, 1 << 20, 2 << 20, 3 << 20, 4 << 20, 6 << 20, 8 << 20} {
		for ; w.ArrowBytes() < limitBytes; written += step {
			if err := w.Write(s.values, written, written+step); err != nil {
				t.Fatal(err)
			}
		}
		if got := format.ArrowRows(shape, float64(limitBytes)); math.Abs(got/float64(written)-1) > 0.015 {
			t.Errorf("%d bytes are reached at %d rows, and at %.0f by the model", limitBytes, written, got)
		}
	}
	if got := format.ArrowRows(shape, 64<<20); !math.IsInf(got, 1) {
		t.Errorf("%d rows reach 64 MB at %.0f", all, got)
	}
}
