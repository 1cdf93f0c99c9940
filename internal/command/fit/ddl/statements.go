package ddl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	createTable = `CREATE\s+(?:(?:OR|REPLACE|GLOBAL|TEMP|TEMPORARY|UNLOGGED|EXTERNAL)\s+)*TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?`
	// tableName and what follows it tell a statement from a sentence that has the same words.
	tableName = "(?:[^\\s(\"`]|\"[^\"\\n]*\"|`[^`\\n]*`)+"
	afterName = `\s*(?:\(|--|/\*|\s(?:AS|LIKE|USING|WITH|PARTITION)\b)`
	// clientPrefix is what SQL clients, programs and people put before a statement on its line: a cell's
	// bar, the table's name in a column of its own, a label, a prompt, or the start of a string.
	clientPrefix = `[\s;]*(?:\|[^|\n]*\||\||\S+\t|[^{}"\n]*(?:[:>#]|\(f?"*)[ \t]*|")?[ \t]*`
)

// Statement matches a text that holds a CREATE TABLE, and not one that quotes it in a message or a row.
var Statement = regexp.MustCompile(`(?im)^` + clientPrefix + createTable + tableName + afterName)

// landmark finds the start of a statement that matters, of a comment, or of a function's body.
var landmark = regexp.MustCompile(`(?im)--.*|^[ \t]*(?:#|//).*|(?:^|\s)/\*|\$\w*\$|\b(` + createTable + tableName + afterName + `|` +
	`CREATE\s+CATALOG\s[^;(]{1,200}\(|CREATE\s+(?:TYPE|DOMAIN)\s+` + tableName + `\s+AS\s|` +
	`ALTER\s+TABLE\s+(?:IF\s+EXISTS\s+)?(?:ONLY\s+)?` + tableName + `\s+(?:ADD|DROP|SET)\s|SET\s+'?execution\.checkpointing\.interval\b)`)

var columnless = regexp.MustCompile(`(?i)\A` + createTable + tableName + `\s+\w+\z`)

// Word processors curl quotes.
var straighten = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "\u00a0", " ", "\r\n", "\n", "\r", "\n")

// statements finds those that say something of a table. All around them is passed over unread, since
// it may be prose, or data.
func statements(text string) (all []tokens, _ error) {
	s := &scanner{text: straighten.Replace(text), line: 1}
	for {
		at := landmark.FindStringSubmatchIndex(s.text)
		if at == nil {
			return all, nil
		}
		mark := strings.TrimSpace(s.text[at[0]:at[1]])
		if at[2] < 0 {
			if err := s.passOver(at[1], mark); err != nil {
				return nil, err
			}
			continue
		}
		before := s.text[:at[0]]
		s.skip(at[0])
		own, prefix := s, before[strings.LastIndexByte(before, '\n')+1:]
		if columnless.MatchString(mark) { // what follows says nothing, and may well be a sentence's end
			own, prefix = &scanner{text: mark, line: s.line}, ""
			s.skip(len(mark))
		}
		statement, err := own.statementAfter(prefix)
		if err != nil {
			return nil, err
		}
		all = append(all, statement)
	}
}

// passOver skips a comment, or what PostgreSQL quotes with dollars. Its opening mark ends at some offset.
func (s *scanner) passOver(offset int, mark string) error {
	s.skip(offset)
	switch {
	case mark == "/*":
		end := strings.Index(s.text, "*/")
		if end < 0 {
			return lineErrorf(s.line, "a comment is never closed")
		}
		s.skip(end)
	case mark[0] == '$' && !slices.Contains(s.unpaired, mark) && len(s.unpaired) < maxDepth:
		if end := strings.Index(s.text, mark); end >= 0 {
			s.skip(end + len(mark))
		} else {
			s.unpaired = append(s.unpaired, mark)
		}
	}
	return nil
}

// statementAfter reads a statement, given what precedes it on its line.
func (s *scanner) statementAfter(prefix string) (tokens, error) {
	s.prompted = strings.ContainsAny(prefix, ">#")
	if !strings.HasSuffix(prefix, `"`) || strings.HasSuffix(prefix, `"""`) {
		return s.statement()
	}
	// It is a program's string, or a field of CSV, as Trino prints it.
	length := max(quotedLength(`"`+s.text)-2, 0)
	if length == 0 {
		return nil, lineErrorf(s.line, "a quote is never closed")
	}
	inner := &scanner{text: strings.ReplaceAll(s.text[:length], `""`, `"`), line: s.line, count: s.count}
	statement, err := inner.statement()
	s.skip(length)
	s.count = inner.count
	return statement, err
}

// LineError is a problem at a line of the text.
type LineError struct {
	Line int
	error
}

func lineErrorf(line int, format string, args ...any) error {
	return LineError{line, fmt.Errorf(format, args...)}
}
