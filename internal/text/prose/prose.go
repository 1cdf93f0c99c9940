// Package prose lays text out for a terminal.
package prose

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Width is the most columns that a line takes.
const Width = 100

// Cells measures text the same way in every locale.
var Cells = &runewidth.Condition{StrictEmojiNeutral: true}

// Printable blanks out what would steer a terminal or make an SVG file invalid.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, s)
}

// unbroken matches a word, or a figure with its unit.
var unbroken = regexp.MustCompile(`\S*\d (?:[KMGTP]?B|[µm]?s|min|h|d)\b\S*|\S+`)

// Words cuts text at its spaces, but for those between a figure and its unit.
func Words(text string) []string { return unbroken.FindAllString(text, -1) }

// Wrap breaks text between words, and inside a word that is wider than a line.
func Wrap(text string, width int) []string {
	var lines []string
	for _, word := range Words(Printable(text)) {
		if last := len(lines) - 1; last >= 0 && Cells.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, strings.Split(Cells.Wrap(word, width), "\n")...)
		}
	}
	return lines
}

// Paragraph wraps text behind a bullet, which may be empty, and ends it with a line break.
func Paragraph(bullet, text string) string {
	var b strings.Builder
	for _, line := range Wrap(text, Width-len(bullet)) {
		b.WriteString(bullet + line + "\n")
		bullet = strings.Repeat(" ", len(bullet))
	}
	return b.String()
}
