package units

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPrinters(t *testing.T) {
	for _, c := range [][2]string{
		{ExactCount(0), "0"},
		{ExactCount(1234), "1234"},
		{ExactCount(500_000), "500k"},
		{ExactCount(1_500_000), "1.5M"},
		{ExactSize(1000), "1000 B"},
		{ExactSize(3 << 29), "1.5 GB"},
		{ExactDuration(0), "0 s"},
		{ExactDuration(90 * time.Minute), "1.5 h"},
		{ExactDuration(72 * time.Minute), "72 min"},
		{ExactDuration(14 * day), "14 d"},
		{ExactShare(0.07), "7%"},
		{ExactShare(0.999), "99.9%"},
		{ExactRate(Rate{}), "0/s"},
		{ExactRate(Rate{4000.0 / 60, false}), "4k/min"},
		{ExactRate(Rate{(2 << 30) / 86400.0, true}), "2 GB/day"},

		{FormatCount(999), "999"},
		{FormatCount(999_900), "1M"},
		{FormatCount(1_204_000), "1.2M"},
		{FormatSize(0), "0 B"},
		{FormatSize(1.5 * (1 << 30)), "1.5 GB"},
		{FormatSize(1020 << 10), "0.996 MB"},
		{FormatDuration(90 * time.Second), "1.5 min"},
		{FormatDuration(59990 * time.Millisecond), "1 min"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func readsBack[T comparable](t *rapid.T, value T, show func(T) string, parse func(string) (T, error)) {
	if back, err := parse(show(value)); err != nil || back != value {
		t.Fatalf("%v prints as %q, which reads as %v, %v", value, show(value), back, err)
	}
}

func TestExactReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		round := rapid.Int64Range(0, 9999).Draw(t, "round") * rapid.SampledFrom([]int64{1, 100, 512, 1e5, 1 << 29, 6e9, 1e11}).Draw(t, "step")
		for _, n := range []int64{round, rapid.Int64Min(0).Draw(t, "any")} {
			readsBack(t, n, ExactCount, Count)
			readsBack(t, n, ExactSize, Size)
			readsBack(t, time.Duration(n), ExactDuration, Duration)
		}
		for _, x := range []float64{float64(round), float64(round) / 3600, rapid.Float64Min(0).Draw(t, "x")} {
			readsBack(t, x, ExactNumber, Number)
			readsBack(t, Rate{x, false}, ExactRate, ParseRate)
			readsBack(t, Rate{x, true}, ExactRate, ParseRate)
		}
		readsBack(t, rapid.Float64Range(0, 1).Draw(t, "share"), ExactShare, Share)
	})
}
