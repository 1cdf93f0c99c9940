package layout

import (
	"unicode/utf8"

	"github.com/wabench/wabench/formats"
)

// boundRunes is how much of a string Iceberg and Paimon keep in statistics: truncate(16).
const boundRunes = 16

// TruncateBounds widens a pair of bounds to what a manifest keeps of them. Only strings are long
// enough to change.
func TruncateBounds(lower, upper formats.Key) (formats.Key, formats.Key) {
	if len(lower) > boundRunes {
		runes := []rune(lower)
		lower = formats.Key(runes[:min(len(runes), boundRunes)])
	}
	if len(upper) <= boundRunes {
		return lower, upper
	}
	if runes := []rune(upper); len(runes) > boundRunes {
		for last := boundRunes - 1; last >= 0; last-- {
			if runes[last]++; utf8.ValidRune(runes[last]) {
				return lower, formats.Key(runes[:last+1])
			}
		}
	}
	return lower, upper
}
