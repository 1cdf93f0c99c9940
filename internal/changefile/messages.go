package changefile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/buger/jsonparser"

	"github.com/wabench/wabench/internal/suggest"
)

// messages tells the kinds of JSON message apart.
type messages struct {
	*source
	// schema is the text of the last Kafka Connect schema, and decoders what it says of each field.
	schema   []byte
	decoders map[string]func(string) string
	// names are those of the last flat row.
	names  []string
	header *header
	// afterDelete says that a tombstone is due.
	afterDelete bool
}

func (m *messages) message(o object) error {
	if o.has("payload") && (o.has("schema") || len(o) == 1) {
		m.learn(o.get("schema"))
		if o = o.get("payload").object(); o == nil {
			return m.tombstone(nil)
		}
	}
	switch kind := o.get("data").kind; {
	case o.has("op") && (o.get("source").kind == jsonparser.Object || o.has("after") || o.has("before")):
		return m.debezium(o)
	case o.has("isDdl") || o.has("type") && kind == jsonparser.Array:
		return m.canal(o)
	case o.has("type") && o.has("database") && (kind == jsonparser.Object || o.has("sql")):
		return m.maxwell(o)
	case o.get("metadata").object().has("record-type"):
		return m.dms(o)
	case o.has("ddl") || o.has("tableChanges") || o.has("event_count") && o.has("status") || len(o) == 1 && o.has("ts_ms"):
		return m.noRow()
	}
	return m.flatRow(o)
}

func (m *messages) noRow() error {
	m.Remark(m.at, "a message without a row, such as a heartbeat or a change of schema, is passed over")
	return nil
}

// tombstone takes a null message, with its Kafka key if the file has that.
func (m *messages) tombstone(key object) error {
	if inner := key.get("payload").object(); inner != nil {
		key = inner
	}
	if m.afterDelete {
		m.afterDelete = false
		return nil
	}
	if m.key == nil || m.Table != "" || slices.ContainsFunc(key, func(f member) bool { return !slices.Contains(m.Columns, Name(string(f.name))) }) || key == nil {
		m.Remark(m.at, "a tombstone that follows no delete, and whose key cannot be told, is passed over")
		return nil
	}
	c := m.start()
	c.Op, c.Values = Tombstone, m.values(c.Values, key)
	return m.emit(c)
}

// unavailable stands for a large value that PostgreSQL did not log, as text and as bytes.
var unavailable = []string{"__debezium_unavailable_value", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="}

func (m *messages) text(f member) string {
	text := f.text()
	if slices.Contains(unavailable, text) {
		return Unchanged
	}
	if decode := m.decoders[string(f.name)]; decode != nil && text != "" {
		return decode(text)
	}
	return text
}

func (m *messages) values(into []string, row object) []string {
	for _, f := range row {
		if m.checkWidth() != nil {
			break // emit reports it
		} else if i, known := m.indexes[string(f.name)]; known {
			into = set(into, i, m.text(f))
		} else if name := Name(string(f.name)); name != "" && !m.isClock(name) {
			into = set(into, m.column(string(f.name)), m.text(f))
		}
	}
	return into
}

// envelope is what the formats with one have in common.
type envelope struct {
	format, table, op string
	// old may hold only the columns that changed.
	row, old object
	// times has the message's own, by the names that the options can give. The first is the usual one.
	times    [][2]string
	keyNames member
}

func (m *messages) pass(e envelope) error {
	m.found(e.format)
	op, known := parseOp(e.op)
	if !known {
		return m.at.Errorf("%.40q is no operation of %s", e.op, e.format)
	}
	m.afterDelete = op == Delete
	if wanted, err := m.wants(strings.Trim(strings.ReplaceAll(e.table, "..", "."), ".")); !wanted {
		return err
	}
	if len(m.Key) == 0 && m.key == nil {
		for _, name := range e.keyNames.items() {
			m.Key = append(m.Key, name.text())
		}
	}
	c := m.start()
	if c.Op, c.Values = op, m.values(c.Values, e.row); op == Update && e.old != nil {
		c.before = m.values(slices.Clone(c.Values), e.old)
	}
	if e.row == nil && op != Truncate {
		return m.keyless(c)
	}
	if err := m.timeOf(c, e); err != nil {
		return err
	}
	return m.emit(c)
}

func (m *messages) timeOf(c *Change, e envelope) error {
	for _, t := range e.times {
		if m.Time == t[0] || m.Time == "" && t[1] != "" {
			c.time = t[1]
			break
		}
	}
	if m.Time == "" || m.Untimed {
		return nil
	}
	wanted := Name(m.Time)
	for _, f := range e.row {
		if i, known := m.indexes[string(f.name)]; known && m.Columns[i] == wanted || !known && Name(string(f.name)) == wanted {
			c.time = m.text(f)
			return nil
		}
	}
	if c.time == "" && (c.Op == Insert || c.Op == Update) {
		return m.at.Errorf("neither the row nor the message has %q for the time%s", m.Time, cmp.Or(suggest.Hint(wanted, m.Columns), "; leave it out for the message's "+e.times[0][0]))
	}
	return nil
}

func (m *messages) debezium(o object) error {
	from := o.get("source").object()
	e := envelope{
		format: "Debezium", op: o.get("op").text(), row: o.get("after").object(),
		table: from.get("db").text() + "." + from.get("schema").text() + "." + cmp.Or(from.get("table").text(), from.get("collection").text()),
		times: [][2]string{{"source.ts_ms", from.get("ts_ms").text()}, {"ts_ms", o.get("ts_ms").text()}},
	}
	switch snapshot := from.get("snapshot").text(); {
	case e.op == "m":
		return m.noRow()
	case e.op == "d":
		e.row = o.get("before").object()
	case e.op == "u":
		e.old = o.get("before").object()
	case e.op == "c" && snapshot != "" && snapshot != "false":
		e.op = "r"
	}
	return m.pass(e)
}

func (m *messages) canal(o object) error {
	e := envelope{
		format: "Canal", op: o.get("type").text(), table: o.get("database").text() + "." + o.get("table").text(), keyNames: o.get("pkNames"),
		times: [][2]string{{"es", o.get("es").text()}, {"ts", o.get("ts").text()}},
	}
	if e.op == "TRUNCATE" {
		return m.pass(e)
	}
	rows, old := o.get("data").items(), o.get("old").items()
	if o.get("isDdl").text() == "true" || len(rows) == 0 {
		return m.noRow()
	}
	if e.op == "INIT" {
		e.op = "r"
	}
	for i, row := range rows {
		if e.row, e.old = row.object(), nil; i < len(old) {
			e.old = old[i].object()
		}
		if err := m.pass(e); err != nil {
			return err
		}
	}
	return nil
}

func (m *messages) maxwell(o object) error {
	row := o.get("data").object()
	if len(row) == 0 {
		return m.noRow()
	}
	return m.pass(envelope{
		format: "Maxwell", op: o.get("type").text(), table: o.get("database").text() + "." + o.get("table").text(), keyNames: o.get("primary_key_columns"),
		row: row, old: o.get("old").object(), times: [][2]string{{"ts", o.get("ts").text()}},
	})
}

func (m *messages) dms(o object) error {
	about := o.get("metadata").object()
	if about.get("record-type").text() != "data" {
		return m.noRow()
	}
	return m.pass(envelope{
		format: "AWS DMS", op: about.get("operation").text(), table: about.get("schema-name").text() + "." + about.get("table-name").text(),
		row: o.get("data").object(), times: [][2]string{{"timestamp", about.get("timestamp").text()}},
	})
}

func (m *messages) flatRow(o object) (err error) {
	if m.header == nil || !slices.EqualFunc(o, m.names, func(f member, name string) bool { return string(f.name) == name }) {
		m.names = m.names[:0]
		for _, f := range o {
			m.names = append(m.names, string(f.name))
		}
		if m.header, err = m.headerOf(m.names); err != nil {
			return err
		}
	}
	m.found("JSON rows")
	fields := make([]string, len(o))
	for i, f := range o {
		fields[i] = m.text(f)
	}
	err = m.flat(m.header, fields, false)
	m.afterDelete = m.change.Op == Delete
	return err
}

// learn finds the fields that a Kafka Connect schema says are dates, times or decimals.
func (m *messages) learn(schema member) {
	if bytes.Equal(schema.value, m.schema) {
		return
	}
	m.schema, m.decoders = append(m.schema[:0], schema.value...), map[string]func(string) string{}
	fields := schema.object().get("fields").items()
	for _, f := range fields {
		if image := f.object(); image.get("field").text() == "after" {
			fields = image.get("fields").items()
		}
	}
	for _, f := range fields {
		field := f.object()
		m.decoders[field.get("field").text()] = decoderOf(field)
	}
}

func decoderOf(field object) func(string) string {
	ofNumber := func(spell func(int64) string) func(string) string {
		return func(text string) string {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				return spell(n)
			}
			return text
		}
	}
	switch name := field.get("name").text(); name[strings.LastIndex(name, ".")+1:] {
	case "Date":
		return ofNumber(spellDays)
	case "Timestamp":
		return ofNumber(func(n int64) string { return spellTime(time.UnixMilli(n)) })
	case "MicroTimestamp":
		return ofNumber(func(n int64) string { return spellTime(time.UnixMicro(n)) })
	case "NanoTimestamp":
		return ofNumber(func(n int64) string { return spellTime(time.Unix(0, n)) })
	case "Decimal":
		scale, _ := strconv.Atoi(field.get("parameters").object().get("scale").text()) // none is zero
		return func(text string) string {
			if data, err := base64.StdEncoding.DecodeString(text); err == nil {
				return spellDecimal(signed(data), scale)
			}
			return text
		}
	}
	return nil
}
