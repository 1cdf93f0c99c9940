package units

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/text/suggest"
)

// unit is one step of a scale: how it is printed, its size, and its spellings in lower case.
type unit struct {
	symbol    string
	factor    int64
	spellings string
}

// scale lists units from the smallest up. One without a symbol is read but never printed.
type scale []unit

const day = 24 * time.Hour

var (
	counts = scale{
		{"k", 1e3, "k thousand"},
		{"", 1e4, "w 万"},
		{"M", 1e6, "m mn mln mio mil million millions"},
		{"", 1e8, "亿"},
		{"B", 1e9, "b bn bln billion billions"},
		{"T", 1e12, "t tn trillion trillions"},
	}
	sizes = scale{
		{" B", 1, "b byte bytes"},
		{" KB", 1 << 10, "kb k kib ki kilobyte kilobytes kibibyte kibibytes"},
		{" MB", 1 << 20, "mb m mib mi megabyte megabytes mebibyte mebibytes"},
		{" GB", 1 << 30, "gb g gib gi gigabyte gigabytes gibibyte gibibytes"},
		{" TB", 1 << 40, "tb t tib ti terabyte terabytes tebibyte tebibytes"},
		{" PB", 1 << 50, "pb p pib pi petabyte petabytes pebibyte pebibytes"},
	}
	durations = scale{
		{" ns", int64(time.Nanosecond), "ns nano nanos nanosecond nanoseconds"},
		{" us", int64(time.Microsecond), "us µs μs micro micros microsecond microseconds"},
		{" ms", int64(time.Millisecond), "ms msec milli millis millisecond milliseconds"},
		{" s", int64(time.Second), "s sec secs second seconds"},
		{" min", int64(time.Minute), "min m mins minute minutes"},
		{" h", int64(time.Hour), "h hr hrs hour hours"},
		{" d", int64(day), "d day days"},
		{"", int64(7 * day), "w wk week weeks"},
	}

	// nouns may follow a count, and change nothing.
	nouns = strings.Fields(`rows row records record events event changes change messages message msgs msg
		keys key files file ops queries query requests request reads read updates upserts inserts deletes`)
)

// factor looks up a spelling.
func (s scale) factor(spelling string) (int64, error) {
	var known []string
	for _, u := range s {
		spellings := strings.Fields(u.spellings)
		if slices.Contains(spellings, spelling) {
			return u.factor, nil
		}
		known = append(known, spellings...)
	}
	if near, ok := suggest.Nearest(spelling, known); ok && len(spelling) > len("min") {
		return 0, fmt.Errorf("unknown unit %q (did you mean %q?)", spelling, near)
	}
	return 0, fmt.Errorf("unknown unit %q", spelling)
}

// multiplier reads what follows the number of a count, such as "", "k", "rows" or "k+ rows".
func multiplier(suffix string) (int64, error) {
	words := strings.Fields(strings.ReplaceAll(suffix, "+", " "))
	if n := len(words); n > 0 && slices.Contains(nouns, words[n-1]) {
		words = words[:n-1]
	}
	if len(words) == 0 {
		return 1, nil
	}
	return counts.factor(strings.Join(words, " "))
}
