package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wabench/wabench/internal/text/decode"
	"github.com/wabench/wabench/internal/text/units"
)

// parseTOML reads a file into nodes that know their lines.
func parseTOML(file string, data []byte) (*node, *Error) {
	if len(data) > maxFileBytes {
		return nil, position{file, 1}.errorf("", "the file is larger than the limit of %s", units.ExactSize(maxFileBytes))
	}
	data = unixLines(decode.Bytes(data))
	b := builder{file: file}
	for i, c := range data {
		if c == '\n' {
			b.lineEnds = append(b.lineEnds, i)
		}
	}
	// The tree comes first, so that the limits hold before the full decoder runs. Only that one
	// knows every rule of TOML, such as which tables may be opened again.
	root := b.document(data)
	if b.err != nil {
		return nil, b.err
	}
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		return nil, syntaxError(file, data, err)
	}
	return root, nil
}

// unixLines ends every line with a line feed alone.
func unixLines(data []byte) []byte {
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

var assignment = regexp.MustCompile(`([\w.-]+)"?\s*=\s*([^,{}\[\]#]*)`)

var starredKey = regexp.MustCompile(`^\s*([\w.-]+\.\*[\w.*-]*)\s*=`)

// syntaxError adds a fix to the parser's message for the slips that people make most.
func syntaxError(file string, data []byte, cause error) *Error {
	err := position{file, 1}.errorf("", "%s", strings.TrimPrefix(cause.Error(), "toml: "))
	var decodeErr *toml.DecodeError
	if !errors.As(cause, &decodeErr) {
		return err
	}
	row, column := decodeErr.Position()
	lines := strings.SplitN(string(data), "\n", row+1)
	line := lines[min(row, len(lines))-1]
	err.Line = row

	var value string
	for _, m := range assignment.FindAllStringSubmatchIndex(line, maxKeys) {
		if m[0] < column {
			err.Key, value = line[m[2]:m[3]], strings.TrimSpace(line[m[4]:m[5]])
		}
	}
	switch {
	case strings.ContainsRune(line, 0):
		err.Message = "this is not text, or is UTF-16 without a byte order mark; save the file as UTF-8"
	case strings.HasPrefix(line[min(column-1, len(line)):], "\u00a0"):
		err.Message = "this line has a no-break space, as in text copied from a web page; use a plain one"
	case starredKey.MatchString(line):
		err.Key, err.Message = "", fmt.Sprintf("a path with * needs quotes: %q", starredKey.FindStringSubmatch(line)[1])
	case strings.IndexAny(value, "“”‘’„") == 0:
		err.Message = `the value has curly quotes; use straight ones (")`
	case value != "" && len(value) <= maxNameBytes && !strings.ContainsAny(value, `"'`) &&
		toml.Unmarshal([]byte("v = "+value), new(map[string]any)) != nil:
		err.Message = fmt.Sprintf("%s is not a TOML value; put it in quotes: %q", value, value)
	}
	return err
}

// builder makes nodes from the parser's expressions. It skips what is not valid TOML.
type builder struct {
	file     string
	lineEnds []int
	values   int
	err      *Error
}

func (b *builder) document(data []byte) *node {
	root := &node{kind: tableKind, at: position{b.file, 1}}
	current, depth := root, 0
	var p unstable.Parser
	for p.Reset(data); b.err == nil && p.NextExpression(); {
		e := p.Expression()
		if e.Kind == unstable.KeyValue {
			b.keyValue(current, e, depth)
			continue
		}
		keys, at := b.keys(e)
		depth = len(keys)
		if !b.admit(at, depth) {
			break
		}
		if e.Kind == unstable.Table {
			current = b.descend(root, keys, at)
			continue
		}
		list := b.open(b.descend(root, keys[:depth-1], at), keys[depth-1], listKind, at)
		current = &node{kind: tableKind, at: at}
		list.push(current)
	}
	return root
}

func (b *builder) position(n *unstable.Node) position {
	line, _ := slices.BinarySearch(b.lineEnds, int(n.Raw.Offset))
	return position{b.file, line + 1}
}

func (b *builder) keys(e *unstable.Node) (keys []string, at position) {
	for it := e.Key(); it.Next(); {
		keys, at = append(keys, string(it.Node().Data)), b.position(it.Node())
	}
	return keys, at
}

// admit counts one more value, and reports whether the document is still within the limits.
func (b *builder) admit(at position, depth int) bool {
	b.values++
	switch {
	case b.err != nil:
	case depth > maxDepth:
		b.err = at.errorf("", "values are nested deeper than the limit of %d", maxDepth)
	case b.values > maxValues:
		b.err = at.errorf("", "the file holds more than the limit of %s values", units.ExactCount(maxValues))
	}
	return b.err == nil
}

func (b *builder) add(table *node, key string, value *node) {
	if len(table.children) == maxKeys && b.err == nil {
		b.err = value.at.errorf(key, "the table holds more than the limit of %d keys", maxKeys)
	}
	table.add(key, value)
}

// open finds or makes the child of a table. Letter case counts here, as it does in TOML.
func (b *builder) open(table *node, key string, k kind, at position) *node {
	if i := slices.IndexFunc(table.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return table.children[i]
	}
	child := &node{kind: k, at: at}
	b.add(table, key, child)
	b.values++
	return child
}

// descend follows a dotted key, in which a list of tables stands for its last entry.
func (b *builder) descend(n *node, keys []string, at position) *node {
	for _, key := range keys {
		if n = b.open(n, key, tableKind, at); n.kind == listKind && len(n.children) > 0 {
			n = n.children[len(n.children)-1]
		}
	}
	return n
}

func (b *builder) keyValue(table *node, e *unstable.Node, depth int) {
	keys, at := b.keys(e)
	if value := b.value(e.Value(), at, depth+len(keys)); b.err == nil {
		b.add(b.descend(table, keys[:len(keys)-1], at), keys[len(keys)-1], value)
	}
}

func (b *builder) value(v *unstable.Node, at position, depth int) *node {
	n := &node{kind: literalKind, text: string(v.Data), at: at}
	if !b.admit(at, depth) {
		return n
	}
	switch v.Kind {
	case unstable.Array:
		n.kind = listKind
		for it := v.Children(); b.err == nil && it.Next(); {
			// The parser gives an array no position of its own.
			if it.Node().Kind != unstable.Array {
				at = b.position(it.Node())
			}
			n.push(b.value(it.Node(), at, depth+1))
		}
	case unstable.InlineTable:
		n.kind = tableKind
		for it := v.Children(); b.err == nil && it.Next(); {
			b.keyValue(n, it.Node(), depth)
		}
	case unstable.Integer:
		if i, err := strconv.ParseInt(n.text, 0, 64); err == nil {
			n.text = strconv.FormatInt(i, 10)
		}
	case unstable.Float, unstable.Bool:
		n.text = strings.ReplaceAll(n.text, "_", "")
	default:
		n.kind = textKind
	}
	return n
}
