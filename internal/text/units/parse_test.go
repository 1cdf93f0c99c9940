package units

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
)

// check runs a parser on good texts, and on bad ones with a part of the error that each gives.
func check[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad map[string]string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "-1": "negative", "NaN": "not start with a number", "inf": "not start with a number",
		"3-5": "range", "1 to 2": "range",
	} {
		bad[text] = want
	}
	for text, want := range bad {
		got, err := parse(text)
		if err == nil {
			t.Errorf("%q = %v, want an error", text, got)
			continue
		}
		for _, part := range []string{want, strconv.Quote(text), "write it like"} {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%q: error %q lacks %q", text, err, part)
			}
		}
	}
}

func TestCount(t *testing.T) {
	check(t, Count, map[string]int64{
		"0": 0, "010": 10, "300M": 300e6, "25m": 25e6, "10mn": 10e6, "60 mln": 60e6, "600K": 600e3,
		"100_000_000": 100e6, "186 million": 186e6, "300w": 3e6, "300万": 3e6, "1.5M": 1.5e6, "1,5M": 1.5e6,
		"1B": 1e9, "20K+ rows": 20e3, "500+": 500, "~40k": 40e3, "1e6": 1e6, "1e+06": 1e6, "5.0": 5,
		"10,000": 10e3, "1,000,000": 1e6, "1.000.000": 1e6, "1 000 000": 1e6, "1\u202f000": 1e3, "1'000": 1e3,
		"9223372036854775807": math.MaxInt64,
	}, map[string]string{
		"1.5": "whole", "1.2345k": "whole", "500.000": "could be 500000 or 500", "1,500k": "could be 1500 or 1.5",
		"9223372036854775808": "too large", "1e999": "too large", "5 MB": `unknown unit "mb"`,
		"5 millian": `did you mean "million"`, "1.2.3": "not a number", "10k-20k": "range", "1 0000": "unknown unit",
	})
}

func TestNumber(t *testing.T) {
	check(t, Number, map[string]float64{
		"0.023": 0.023, ".5": 0.5, "0,125": 0.125, "1.500": 1.5, "20k": 20e3, "3e-5": 3e-5, "1,500 rows": 1500,
	}, map[string]string{"1,500": "could be", "1e999": "too large", "1e-999": "too small", "5%": "unknown unit"})
}

func TestSize(t *testing.T) {
	check(t, Size, map[string]int64{
		"128 mb": 128 << 20, "128M": 128 << 20, "128MiB": 128 << 20, "1.5GB": 3 << 29, "~40G": 40 << 30,
		"500Gb+": 500 << 30, "2,75GB": 11 << 28, "678.0 KB": 678 << 10, "10T": 10 << 40, "536870912": 1 << 29,
		"0.1 KB": 102, "1,500 bytes": 1500, "1,024.5 KB": 1049088,
	}, map[string]string{
		"1,500 MB": "could be 1500 or 1.5", "1.5": "whole", "9000 PB": "too large", "5 rows": "unknown unit",
		"0.0001 KB": "too small",
	})
}

func TestDuration(t *testing.T) {
	check(t, Duration, map[string]time.Duration{
		"0": 0, "7d": 7 * day, "1 min": time.Minute, "10 m": 10 * time.Minute, "10 MIN": 10 * time.Minute,
		"1h30m": 90 * time.Minute, "1 h 30 min": 90 * time.Minute, "1m0s": time.Minute, "2 weeks": 14 * day,
		"500ms": 500 * time.Millisecond, "0.1 ms": 100 * time.Microsecond, "5µs": 5 * time.Microsecond,
		"3650 d": 3650 * day, "1,5 h": 90 * time.Minute,
	}, map[string]string{
		"60000": "needs a unit", "1h30": "needs a unit", "00:30": "needs a unit", "3-5 minutes": "range",
		"1,500 ms": "could be", "200000 d": "too large", "1 month": "unknown unit", "5 minuts": `"minute"`,
	})
}

func TestShare(t *testing.T) {
	check(t, Share, map[string]float64{
		"5%": 0.05, "0.05": 0.05, "99.9 %": 0.999, "0,5%": 0.005, "100%": 1, "1": 1, "0": 0, "5 Percent": 0.05,
	}, map[string]string{"5": "more than the whole", "101%": "more than the whole", "5k": "only %", "5 to 10%": "range"})
}

func TestParseRate(t *testing.T) {
	check(t, ParseRate, map[string]Rate{
		"0": {}, "50": {50, false}, "5k/s": {5e3, false}, "5M/s": {5e6, false}, "100record/s": {100, false},
		"20K+ rows/s": {20e3, false}, "4000 records /min": {4000.0 / 60, false}, "0.5/s": {0.5, false},
		"10,000 events a day": {10000.0 / 86400, false}, "36 per hour": {0.01, false}, "600 every 5 min": {2, false},
		"2 GB/day": {(2 << 30) / 86400.0, true}, "1G/S": {1 << 30, true}, "90 MB/s": {90 << 20, true},
	}, map[string]string{
		"2 GB": "in what time", "1B/day": "billions or bytes", "1T/day": "trillions or terabytes",
		"5/0 s": "zero", "5/": "unknown unit", "5/60": "needs a unit", "1 to 2 GB a day": "range", "8 Mbps": "unknown unit",
	})
}

func TestLongTextIsCutShort(t *testing.T) {
	if _, err := Count(strings.Repeat("9", 1e6)); err == nil || len(err.Error()) > 200 {
		t.Errorf("got %.300v, want a short error", err)
	}
}

// roundTrip checks that what parses has a value that is valid and prints exactly.
func roundTrip[T comparable](t *testing.T, text string, parse func(string) (T, error), show func(T) string, size func(T) float64) {
	t.Helper()
	value, err := parse(text)
	if err != nil {
		return
	}
	if x := size(value); x < 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		t.Fatalf("%q = %v", text, value)
	}
	if back, err := parse(show(value)); err != nil || back != value {
		t.Fatalf("%q = %v prints as %q, which reads as %v, %v", text, value, show(value), back, err)
	}
}

func asFloat[T ~int64 | ~float64](x T) float64 { return float64(x) }

func FuzzQuantities(f *testing.F) {
	for _, text := range []string{"1.5M", "2,75GB", "1h30m", "99.9%", "10,000 events a day", "2 GB/day", "1e-300", "3bn/s"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		roundTrip(t, text, Count, ExactCount, asFloat)
		roundTrip(t, text, Number, ExactNumber, asFloat)
		roundTrip(t, text, Size, ExactSize, asFloat)
		roundTrip(t, text, Duration, ExactDuration, asFloat)
		roundTrip(t, text, Share, ExactShare, asFloat)
		roundTrip(t, text, ParseRate, ExactRate, func(r Rate) float64 { return r.PerSecond })
	})
}
