package units

import (
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	// maxWidth is the most columns that a rounded figure takes.
	maxWidth = 8
	// smallest is the least figure that is shown, rather than "<" and this.
	smallest = 0.001
)

// style is how one kind of figure is rounded for people.
type style struct {
	prefix string
	// zero is the unit of zero, which fits every unit.
	zero  string
	steps scale
}

var (
	countStyle    = style{steps: append(scale{{factor: 1}}, printed(counts)...)}
	dollarStyle   = style{prefix: "$", steps: countStyle.steps}
	ratioStyle    = style{zero: "x", steps: scale{{symbol: "x", factor: 1}}}
	sizeStyle     = style{zero: " B", steps: sizes}
	durationStyle = style{zero: " s", steps: printed(durations)}
)

func printed(s scale) (kept scale) {
	for _, u := range s {
		if u.symbol != "" {
			kept = append(kept, u)
		}
	}
	return kept
}

// FormatCount rounds a count for people: "1.2M".
func FormatCount(n float64) string { return countStyle.format(n) }

// FormatSize rounds a number of bytes for people: "1.5 GB".
func FormatSize(bytes float64) string { return sizeStyle.format(bytes) }

// FormatDuration rounds a duration for people: "1.5 min".
func FormatDuration(d time.Duration) string { return durationStyle.format(float64(d)) }

// FormatSeconds is FormatDuration for any number of seconds.
func FormatSeconds(seconds float64) string {
	return durationStyle.format(seconds * float64(time.Second))
}

// FormatRatio rounds a factor for people: "4.2x".
func FormatRatio(ratio float64) string { return ratioStyle.format(ratio) }

// FormatDollars rounds a price for people: "$12.3".
func FormatDollars(dollars float64) string { return dollarStyle.format(dollars) }

func (s style) format(value float64) string {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return "n/a"
	case value == 0:
		return s.prefix + "0" + s.zero
	}
	sign := ""
	if value < 0 {
		sign, value = "-", -value
	}
	u := s.unitOf(value)
	value /= float64(u.factor)
	if value < smallest {
		if text := "<" + s.prefix + ExactNumber(smallest) + u.symbol; sign == "" && len(text) <= maxWidth {
			return text
		}
		return "~" + s.format(0)
	}
	// Digits give way to the width, and then the plain form does.
	var text string
	for _, form := range []struct {
		verb   byte
		digits int
	}{{'f', 3}, {'f', 2}, {'f', 1}, {'e', 2}, {'e', 1}} {
		text = sign + s.prefix + strconv.FormatFloat(significant(value, form.digits), form.verb, -1, 64) + u.symbol
		if utf8.RuneCountInString(text) <= maxWidth {
			return text
		}
	}
	return sign + "huge"
}

// unitOf picks the unit after rounding, so that 59.99 s is "1 min" and 1020 KB is "0.996 MB".
func (s style) unitOf(value float64) unit {
	for i, u := range s.steps[:len(s.steps)-1] {
		if significant(value/float64(u.factor), 3) < min(1000, float64(s.steps[i+1].factor/u.factor)) {
			return u
		}
	}
	return s.steps[len(s.steps)-1]
}

// significant rounds x to so many significant digits.
func significant(x float64, digits int) float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	if err != nil {
		return x // Rounding up left the range of a float.
	}
	return rounded
}
