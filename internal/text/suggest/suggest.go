// Package suggest finds the name that a user probably meant.
//
// It would rather say nothing than offer a name that is unlike the one given.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// maxListed is the most choices that a one-line message can spell out.
	maxListed = 10
	// minPart is the shortest text that still identifies a longer name which contains it.
	minPart = 4
)

// People swap these freely, as in "commit-every" for "commit_every".
var separators = strings.NewReplacer("-", "_", ".", "_", " ", "_")

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// Nearest returns the known name that is most like name, ignoring case, if one is plausible.
// A misspelling beats a name that merely contains it, and ties go to the earlier name.
func Nearest(name string, known []string) (string, bool) {
	name = fold(name)
	for _, plausible := range []func(name, candidate string) bool{misspelt, partial} {
		best, least := "", -1
		for _, k := range known {
			if !plausible(name, fold(k)) {
				continue
			}
			if d := levenshtein.ComputeDistance(name, fold(k)); least < 0 || d < least {
				best, least = k, d
			}
		}
		if least >= 0 {
			return best, true
		}
	}
	return "", false
}

// misspelt allows an edit for every three letters, or two neighbours the wrong way round.
func misspelt(name, candidate string) bool {
	n, c := utf8.RuneCountInString(name), utf8.RuneCountInString(candidate)
	if n > 2*c {
		return false
	}
	return levenshtein.ComputeDistance(name, candidate) <= max(n, c)/3 || swapped(name, candidate)
}

func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// partial matches a name that lacks a prefix or a suffix, or has one too many.
func partial(name, candidate string) bool {
	short, long := name, candidate
	if len(short) > len(long) {
		short, long = long, short
	}
	return len(short) >= minPart && (strings.HasPrefix(long, short) || strings.HasSuffix(long, short))
}

// Hint returns the end of an error message about name: `; did you mean "x"?`, or the choices
// when none is near and they are few, or nothing.
func Hint(name string, known []string) string {
	if near, ok := Nearest(name, known); ok {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(known) == 0 || len(known) > maxListed {
		return ""
	}
	return "; choose from " + strings.Join(known, ", ")
}
