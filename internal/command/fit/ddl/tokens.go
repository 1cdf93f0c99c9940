package ddl

import (
	"regexp"
	"slices"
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
	case strings.HasPrefix(text, `\n`) || strings.HasPrefix(text, `\t`): // as a client prints a cell on one line
		return 2, true
	case first == '#' && !strings.HasPrefix(text, "#>") || strings.HasPrefix(text, "--") || strings.HasPrefix(text, "//"):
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

// scanner cuts a text into tokens. No error shows a value, which could be a secret.
type scanner struct {
	// text is what is left, and line the one that it starts on.
	text        string
	line, count int
	// prompted says that the statement's first line starts with a prompt, and so may the others.
	prompted bool
	// unpaired has the dollar quotes that were found never to close.
	unpaired []string
}

func (s *scanner) skip(length int) {
	s.line += strings.Count(s.text[:length], "\n")
	s.text = s.text[length:]
}

var (
	prompt = regexp.MustCompile(`\A\n[ \t]*(?:->|>|\w+[(=-][#>])`)
	// sentence is a line that starts with a word that is not in capitals.
	sentence = regexp.MustCompile(`\A\n\s*(\pL\p{Ll}*)[\s,:']`)
	// clauseWords can start a line of a statement outside its brackets.
	clauseWords = strings.Fields(`add as by charset cluster clustered collate comment default distributed drop engine fields if inherits
		inputformat like location options outputformat partition partitioned row set sorted stored tablespace tblproperties using with`)
)

// endsStatement tells where one ends outside all brackets, since a pasted one often has no semicolon.
func (s *scanner) endsStatement(soFar tokens) bool {
	if strings.HasPrefix(s.text, ";") || strings.HasPrefix(s.text, "```") || strings.HasPrefix(s.text, `"""`) {
		return true
	}
	if len(soFar) > 0 && len(s.text) > 6 && (strings.EqualFold(s.text[:7], "create ") || strings.EqualFold(s.text[:6], "alter ")) {
		return true
	}
	hasColumns := slices.ContainsFunc(soFar[:min(len(soFar), 20)], func(t token) bool { return t.isGroup() || t.text == "=" })
	if !hasColumns || s.text[0] != '\n' || slices.Contains(clauseWords, strings.ToLower(soFar[len(soFar)-1].text)) {
		return false
	}
	word := sentence.FindStringSubmatch(s.text[:min(len(s.text), 200)])
	return word != nil && !slices.Contains(clauseWords, strings.ToLower(word[1]))
}

// statement reads up to the end of one, and nests the tokens by their brackets.
func (s *scanner) statement() (tokens, error) {
	open := []token{{}}
	for s.text != "" && (len(open) > 1 || !s.endsStatement(open[0].inner)) {
		if decoration := s.decoration(); decoration > 0 {
			s.skip(decoration)
			continue
		}
		length, isBlank := lexeme(s.text)
		t, top := token{text: s.text[:length], line: s.line}, &open[len(open)-1]
		s.skip(length)
		if !isBlank {
			s.count++
		}
		switch {
		case s.count > maxTokens:
			return nil, lineErrorf(t.line, "the text has more than the limit of %d words and signs", maxTokens)
		case length == 0 && isBlank:
			return nil, lineErrorf(t.line, "a comment is never closed")
		case length == 0:
			return nil, lineErrorf(t.line, "a quote is never closed")
		case isBlank:
		case strings.Contains(quotes, t.text[:1]):
			q := t.text[:1]
			t.quote, t.text = q[0], strings.ReplaceAll(t.text[1:len(t.text)-1], q+q, q)
			top.inner = append(top.inner, t)
		case closers[t.text] != "":
			if open = append(open, t); len(open) > maxDepth {
				return nil, lineErrorf(t.line, "brackets are nested deeper than the limit of %d", maxDepth)
			}
		case t.text == closers[top.text]:
			open = open[:len(open)-1]
			open[len(open)-1].inner = append(open[len(open)-1].inner, *top)
		default:
			top.inner = append(top.inner, t)
		}
	}
	if len(open) > 1 {
		return nil, lineErrorf(open[len(open)-1].line, "this %s is never closed", open[len(open)-1].text)
	}
	return open[0].inner, nil
}

// decoration gives the length of what a client has drawn at the start of the text.
func (s *scanner) decoration() int {
	switch s.text[0] {
	case '|', '+': // a table's borders; as operators they matter to nothing that is read here
		return 1
	case '\n':
		if s.prompted {
			return len(prompt.FindString(s.text))
		}
	}
	return 0
}

func (t token) isGroup() bool { return t.quote == 0 && t.text == "(" }

// group gives what the first pair of round brackets holds.
func (ts tokens) group() tokens {
	return ts.at(slices.IndexFunc(ts, token.isGroup)).inner
}

// isAny reports whether the first token is one of some keywords.
func (ts tokens) isAny(keywords string) bool {
	return slices.ContainsFunc(strings.Fields(keywords), func(word string) bool { return ts.starts(word) })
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

// without leaves out some keywords at the start, if they are there.
func (ts tokens) without(words ...string) tokens {
	if ts.starts(words...) {
		return ts[len(words):]
	}
	return ts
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

// items splits a list at its commas, but not within the angle brackets of a type. It leaves out empty items.
func (ts tokens) items() (parts []tokens) {
	from, angles := 0, 0
	for i := range ts {
		switch rest := ts[i:]; {
		case rest.starts("array", "<") || rest.starts("map", "<") || rest.starts("row", "<") || rest.starts("struct", "<") || rest.starts("multiset", "<"):
			angles++
		case rest.starts(">") && angles > 0:
			angles--
		case rest.starts(",") && angles == 0:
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
