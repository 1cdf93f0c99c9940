package changefile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/buger/jsonparser"
)

// member is a name and a value of a JSON object. A string's value lacks its quotes.
type member struct {
	name, value []byte
	kind        jsonparser.ValueType
}

// object is a JSON object that is known to be valid, one level deep.
type object []member

func parseObject(data []byte) object {
	o := make(object, 0, 12)
	_ = jsonparser.ObjectEach(data, func(name, value []byte, kind jsonparser.ValueType, _ int) error { // the whole message has been validated
		o = append(o, member{slices.Clone(name), value, kind}.unwrapped())
		return nil
	})
	return o
}

// wrapper matches the start of an object that may only name its value's type: a union in Avro's JSON,
// or MongoDB's extended JSON.
var wrapper = regexp.MustCompile(`\A\{\s*"(?:(?:string|bytes|int|long|float|double|boolean|array|map|\$\w+)"|(?:Value|\w+\.[\w.]+)"\s*:\s*\{)`)

// unwrapped takes a value out of such an object.
func (m member) unwrapped() member {
	if m.kind != jsonparser.Object || !wrapper.Match(m.value) {
		return m
	}
	inner := parseObject(m.value)
	if len(inner) != 1 {
		return m
	}
	m.value, m.kind = inner[0].value, inner[0].kind
	if millis, err := strconv.ParseInt(string(m.value), 10, 64); err == nil && string(inner[0].name) == "$date" {
		m.value, m.kind = []byte(spellTime(time.UnixMilli(millis))), jsonparser.String
	}
	return m
}

func (o object) get(name string) member {
	for _, m := range o {
		if string(m.name) == name {
			return m
		}
	}
	return member{}
}

func (o object) has(name string) bool { return o.get(name).kind != jsonparser.NotExist }

// object is nil unless the value is one.
func (m member) object() object {
	if m.kind != jsonparser.Object {
		return nil
	}
	return parseObject(m.value)
}

// document is as object, and also finds one that a string holds.
func (m member) document() object {
	if m.kind != jsonparser.String {
		return m.object()
	}
	if text := bytes.TrimSpace([]byte(m.text())); bytes.HasPrefix(text, []byte("{")) && json.Valid(text) {
		return parseObject(text)
	}
	return nil
}

func (m member) items() (all []member) {
	if m.kind == jsonparser.Array {
		_, _ = jsonparser.ArrayEach(m.value, func(value []byte, kind jsonparser.ValueType, _ int, _ error) {
			all = append(all, member{value: value, kind: kind})
		})
	}
	return all
}

// text leaves an object or a list as JSON.
func (m member) text() string {
	if m.kind == jsonparser.Null {
		return ""
	}
	if m.kind == jsonparser.String && bytes.IndexByte(m.value, '\\') >= 0 {
		var text string
		if json.Unmarshal(slices.Concat([]byte(`"`), m.value, []byte(`"`)), &text) == nil {
			return text
		}
	}
	return string(m.value)
}

// splitter finds the objects at the top of a text, which may span lines or lie in a list.
type splitter struct {
	// text is the lines so far of what is not complete, from scanned on not yet looked at.
	text                  []byte
	scanned, depth, start int
	quoted                bool
	spans                 [][2]int
}

// add reports whether every object has ended with this line.
func (p *splitter) add(line []byte) bool {
	p.text = append(p.text, line...)
	for ; p.scanned < len(p.text); p.scanned++ {
		switch c := p.text[p.scanned]; {
		case p.quoted && c == '\\':
			p.scanned++
		case c == '"' && p.depth > 0:
			p.quoted = !p.quoted
		case p.quoted:
		case c == '{':
			if p.depth++; p.depth == 1 {
				p.start = p.scanned
			}
		case c == '}' && p.depth > 0:
			if p.depth--; p.depth == 0 {
				p.spans = append(p.spans, [2]int{p.start, p.scanned + 1})
			}
		}
	}
	return p.depth == 0
}

func (s *source) readJSON(in *bufio.Reader) error {
	p, m := splitter{}, messages{source: s}
	var line []byte
	inComment := false
	for number, err := int64(1), error(nil); err == nil && !p.quoted; number++ {
		if len(p.text) == 0 {
			s.at.Line = number
		}
		switch line, err = readLine(in, line[:0], maxLineBytes-len(p.text)); {
		case errors.Is(err, bufio.ErrTooLong):
			return s.at.Errorf("the line, or the message, is longer than the limit of 32 MB; give one message to a line")
		case err != nil && !errors.Is(err, io.EOF):
			return s.at.Errorf("%v", err)
		case len(p.text) == 0 && (inComment || startsComment(line)):
			inComment = (inComment || bytes.HasPrefix(bytes.TrimSpace(line), []byte("/*"))) && !bytes.Contains(line, []byte("*/"))
		case p.add(line):
			if err := m.line(p.text, p.spans); err != nil {
				return err
			}
			p = splitter{text: p.text[:0], spans: p.spans[:0]}
		}
	}
	if len(p.text) > 0 {
		return s.at.Errorf("the message is cut short")
	}
	if inComment {
		return s.at.Errorf("a comment is never closed")
	}
	return nil
}

func startsComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return slices.ContainsFunc([]string{"/*", "//", "#", "--"}, func(mark string) bool { return bytes.HasPrefix(line, []byte(mark)) })
}

// readLine appends a line without its ending. A bufio.Scanner would search a long one anew after each read.
func readLine(in *bufio.Reader, line []byte, mostBytes int) ([]byte, error) {
	for {
		part, more, err := in.ReadLine()
		if len(line)+len(part) > mostBytes {
			return nil, bufio.ErrTooLong
		}
		if line = append(line, part...); !more {
			return line, err
		}
	}
}

// line takes a message, a Kafka key and then its message, or a list of messages.
func (m *messages) line(text []byte, spans [][2]int) error {
	for _, span := range spans {
		if data := text[span[0]:span[1]]; !json.Valid(data) {
			return m.at.Errorf("this is not JSON: %v", json.Unmarshal(data, new(any)))
		}
	}
	m.setRecord(nil, "", "")
	rest := text
	if len(spans) > 0 {
		rest = text[spans[len(spans)-1][1]:]
	}
	isNull := bytes.HasSuffix(bytes.TrimRight(rest, " \t\r,]"), []byte("null"))
	switch {
	case isNull && len(spans) == 1 && !bytes.Contains(rest, []byte(",")):
		m.setRecord(parseObject(text[spans[0][0]:spans[0][1]]), "", "")
		return m.tombstone()
	case len(spans) == 0 && isNull:
		return m.tombstone()
	case len(spans) == 0 && (bytes.Contains(text, []byte("}")) || bytes.Contains(text, []byte(`":`))):
		return m.at.Errorf("this is a piece of a message, without its start")
	case len(spans) == 0 && len(bytes.Trim(text, " \t\r[],")) > 0:
		m.Remark(m.at, "a line that is not JSON is passed over")
	case len(spans) == 2 && spans[0][1] < spans[1][0] && !bytes.Contains(text[spans[0][1]:spans[1][0]], []byte(",")):
		m.setRecord(parseObject(text[spans[0][0]:spans[0][1]]), "", "")
		spans = spans[1:]
	}
	for _, span := range spans {
		if err := m.message(parseObject(text[span[0]:span[1]])); err != nil {
			return err
		}
	}
	return nil
}
