package metrics

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestTellApart(t *testing.T) {
	for _, c := range []struct {
		a, b       float64
		unit, want string
	}{
		{12.345, 5, Ratio, "12.3x 5x"},
		{5, 5, Ratio, "5x 5x"},
		{5.0000123, 5, Ratio, "5.000012x 5x"},
		{1<<30 + 1, 1 << 30, Bytes, "1073741825 B 1073741824 B"},
		{59.999, 60, Seconds, "59.999 s 60 s"},
		{100.04, 100, Dollars, "$100.04 $100"},
		{100001, 100000, Files, "100001 100000"},
	} {
		if a, b := TellApart(c.a, c.b, c.unit); a+" "+b != c.want {
			t.Errorf("%v and %v: got %s %s, want %s", c.a, c.b, a, b, c.want)
		}
	}
}

func TestFormat(t *testing.T) {
	for _, c := range [][2]string{
		{Format(4.236, "x"), "4.24x"},
		{Format(12345, "x"), "12300x"},
		{Format(1e-5, "x"), "<0.001x"},
		{Format(2.5, "files"), "2.5"},
		{Format(0.035, "s"), "35 ms"},
		{Format(2500, "ms"), "2.5 s"},
		{Format(1234, "usd"), "$1.23k"},
		{Format(-12.34, "usd"), "-$12.3"},
		{Format(math.NaN(), "bytes"), "n/a"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestFormatFitsEightColumns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]string{"x", "bytes", "rows", "files", "count", "s", "ms", "usd"}).Draw(t, "unit")
		value := rapid.Float64Range(-10, 10).Draw(t, "digits") * math.Pow10(rapid.IntRange(-20, 30).Draw(t, "power"))
		if text := Format(value, unit); text == "" || len(text) > 8 {
			t.Fatalf("Format(%v, %q) = %q", value, unit, text)
		}
	})
}
