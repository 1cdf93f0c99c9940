package units

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/exp/constraints"
)

// exact prints n in the largest unit that takes it with at most one decimal. It reports whether
// there is one.
func exact[T constraints.Integer](n T, s scale) (string, bool) {
	for _, u := range slices.Backward(s) {
		whole, tenths := int64(n)/u.factor, int64(n)%u.factor*10
		if u.symbol == "" || whole == 0 || tenths%u.factor != 0 {
			continue
		}
		text := strconv.FormatInt(whole, 10)
		switch {
		case tenths == 0:
			return text + u.symbol, true
		case whole < 10 && (u.factor%1000 == 0 && u.factor <= 1e9 || tenths/u.factor == 5):
			// "1.5 h" and "1.2M" read well, but "72 min" is better than "1.2 h".
			return text + "." + strconv.FormatInt(tenths/u.factor, 10) + u.symbol, true
		}
	}
	return "", false
}

// ExactCount prints n so that [Count] reads it back: "500k", "1.5M", "1234".
func ExactCount[T constraints.Integer](n T) string {
	if text, ok := exact(n, counts); ok {
		return text
	}
	return strconv.FormatInt(int64(n), 10)
}

// ExactSize prints n so that [Size] reads it back: "128 MB", "1.5 GB", "1000 B".
func ExactSize(bytes int64) string {
	if text, ok := exact(bytes, sizes); ok {
		return text
	}
	return "0 B"
}

// ExactDuration prints d so that [Duration] reads it back: "15 min", "1.5 h", "100 us".
func ExactDuration(d time.Duration) string {
	if text, ok := exact(d, durations); ok {
		return text
	}
	return "0 s"
}

// ExactNumber prints x so that [Number] reads it back. It is also a number in TOML and JSON.
func ExactNumber(x float64) string {
	if size := math.Abs(x); size != 0 && (size < 1e-9 || size >= 1e15) {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// trimNoise drops the last digits of a product, where rounding errors gather.
func trimNoise(x float64) float64 {
	return significant(x, 14)
}

// ExactShare prints x so that [Share] reads it back: "5%", or a fraction if it has no short
// percentage.
func ExactShare(x float64) string {
	text := ExactNumber(trimNoise(x*100)) + "%"
	if back, err := Share(text); err == nil && back == x {
		return text
	}
	return ExactNumber(x)
}

// A rate takes neither "B" nor "T" alone, as each has two meanings.
var spellOut = strings.NewReplacer("B", "bn", "T", "tn")

// ExactRate prints r so that [ParseRate] reads it back, over the shortest time that gives a
// tidy figure: "50/s", "4k/min", "2 GB/day".
func ExactRate(r Rate) string {
	periods := []struct {
		name    string
		seconds float64
	}{{"/s", 1}, {"/min", 60}, {"/h", 3600}, {"/day", 86400}}
	for _, p := range periods {
		amount := trimNoise(r.PerSecond * p.seconds)
		if amount != math.Trunc(amount) || amount >= 1e15 {
			continue
		}
		text := spellOut.Replace(ExactCount(int64(amount)))
		if r.Bytes {
			text = strings.Replace(ExactSize(int64(amount)), " B", " bytes", 1)
		}
		if back, err := ParseRate(text + p.name); err == nil && back == r {
			return text + p.name
		}
	}
	if r.Bytes {
		return ExactNumber(r.PerSecond) + " bytes/s"
	}
	return ExactNumber(r.PerSecond) + "/s"
}
