package ddl

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a sign, or the inside of quotes.
type token struct {
	text string
	// quote is the one that it stood in, or zero.
	quote byte
	line  int
	// inner holds what lies within a pair of brackets.
	inner tokens
}

type tokens []token

// lexeme gives the length of the space, comment, quoted text, word or sign that a text starts with, or
// zero if that is never closed.
func lexeme(text string) (length int, isBlank bool) {
	isWord := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) || c == '_' || c == '$' }
	switch first, size := utf8.DecodeRuneInString(text); {
	case unicode.IsSpace(first):
		return size, true
	case first == '#' || strings.HasPrefix(text, "--") || strings.HasPrefix(text, "//"):
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment), true
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + 4, true
		}
		return 0, true
	case strings.ContainsRune(quotes, first):
		return quotedLength(text), false
	case isWord(first):
		return len(text) - len(strings.TrimLeftFunc(text, isWord)), false
	default:
		return size, false
	}
}

const quotes = "'\"`"

// quotedLength passes over a doubled quote, and in a string over what follows a backslash.
func quotedLength(text string) int {
	for i, quote := 1, text[0]; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '\'', text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return 0
}

var closers = map[string]string{"(": ")", "[": "]"}

// These limits lie well above real use.
const (
	maxDepth  = 64
	maxTokens = 500_000
)

// Word processors curl quotes.
var straighten = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "\u00a0", " ", "\r\n", "\n", "\r", "\n")

// scan nests the tokens by their brackets. No error shows a value, which could be a secret.
func scan(text string) (tokens, error) {
	open, line, count := []token{{}}, 1, 0
	for text = straighten.Replace(text); text != ""; {
		length, isBlank := lexeme(text)
		t, top := token{text: text[:length], line: line}, &open[len(open)-1]
		text, line = text[len(t.text):], line+strings.Count(t.text, "\n")
		if !isBlank {
			count++
		}
		switch {
		case count > maxTokens:
			return nil, fmt.Errorf("%d: the text has more than the limit of %d words and signs", t.line, maxTokens)
		case length == 0 && isBlank:
			return nil, fmt.Errorf("%d: a comment is never closed", t.line)
		case length == 0:
			return nil, fmt.Errorf("%d: a quote is never closed", t.line)
		case isBlank:
		case strings.Contains(quotes, t.text[:1]):
			q := t.text[:1]
			t.quote, t.text = q[0], strings.ReplaceAll(t.text[1:len(t.text)-1], q+q, q)
			top.inner = append(top.inner, t)
		case closers[t.text] != "":
			if open = append(open, t); len(open) > maxDepth {
				return nil, fmt.Errorf("%d: brackets are nested deeper than the limit of %d", t.line, maxDepth)
			}
		case t.text == closers[top.text]:
			open = open[:len(open)-1]
			open[len(open)-1].inner = append(open[len(open)-1].inner, *top)
		default:
			top.inner = append(top.inner, t)
		}
	}
	if len(open) > 1 {
		return nil, fmt.Errorf("%d: this %s is never closed", open[len(open)-1].line, open[len(open)-1].text)
	}
	return open[0].inner, nil
}

// at is an empty token past the end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// starts reports whether the first tokens are these keywords or signs.
func (ts tokens) starts(words ...string) bool {
	for i, word := range words {
		if t := ts.at(i); t.quote != 0 || !strings.EqualFold(t.text, word) {
			return false
		}
	}
	return true
}

// after gives what follows some keywords, wherever they are.
func (ts tokens) after(words ...string) (rest tokens, found bool) {
	for i := range ts {
		if ts[i:].starts(words...) {
			return ts[i+len(words):], true
		}
	}
	return nil, false
}

// split leaves out empty parts, and a sign within the angle brackets of a type.
func (ts tokens) split(sign string) (parts []tokens) {
	from, angles := 0, 0
	for i := range ts {
		switch rest := ts[i:]; {
		case rest.starts("array", "<") || rest.starts("map", "<") || rest.starts("row", "<") || rest.starts("struct", "<") || rest.starts("multiset", "<"):
			angles++
		case rest.starts(">") && angles > 0:
			angles--
		case rest.starts(sign) && angles == 0:
			if i > from {
				parts = append(parts, ts[from:i])
			}
			from = i + 1
		}
	}
	if from < len(ts) {
		parts = append(parts, ts[from:])
	}
	return parts
}

// join spells tokens without their quotes, and a list with commas.
func (ts tokens) join() string {
	var text strings.Builder
	for i, t := range ts {
		switch {
		case ts[i:].starts("array", "["):
		case t.quote == 0 && t.text == "[":
			text.WriteString(t.inner.join())
		case t.quote == 0 && t.text == "(":
			text.WriteString("(" + t.inner.join() + ")")
		default:
			text.WriteString(t.text)
		}
	}
	return text.String()
}
