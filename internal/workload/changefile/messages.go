package changefile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/wabench/wabench/internal/text/suggest"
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
	// keyRow is the Kafka key of the message being read, and topic its topic, if the file has them.
	keyRow object
	topic  string
}

func (m *messages) message(o object) error {
	if value, isRecord := recordValue(o); isRecord {
		return m.record(o, value)
	}
	return m.value(o)
}

// value takes what a connector wrote.
func (m *messages) value(o object) error {
	if o.has("payload") && (o.has("schema") || len(o) == 1) {
		m.learn(o.get("schema"))
		if o = o.get("payload").object(); o == nil {
			return m.tombstone()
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
	case o.has("op_type") && (o.has("after") || o.has("before") || o.has("op_ts") && o.get("op_type").text() == "T"):
		return m.goldenGate(o)
	case isWal2JSONRow(o):
		return m.wal2JSONRow(o)
	case o.get("change").kind == jsonparser.Array && len(o) <= 5:
		return m.wal2JSONTransaction(o)
	case o.has("ddl") || o.has("tableChanges") || o.has("event_count") && o.has("status") || len(o) == 1 && o.has("ts_ms"):
		return m.noRow()
	}
	return m.flatRow(o)
}

func (m *messages) noRow() error {
	m.Remark(m.at, "a message without a row, such as a heartbeat or a change of schema, is passed over")
	return nil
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
	// partial says that an update's row leaves out the columns that stay as they are.
	partial bool
	// times has the message's own, by the names that the options can give. The first is the usual one.
	times    [][2]string
	keyNames []member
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
		for _, name := range e.keyNames {
			m.Key = append(m.Key, name.text())
		}
	}
	if e.row == nil && op == Delete {
		e.row = m.keyRow
	}
	c := m.start()
	c.Op = op
	if e.row == nil && op != Truncate {
		return m.keyless(c)
	}
	if e.partial && op == Update {
		c.Values = append(c.Values, slices.Repeat([]string{Unchanged}, len(m.Columns))...)
		// Of a key that stays, only the old image may have the value.
		for _, f := range e.old {
			if !e.row.has(string(f.name)) {
				e.row = append(e.row, f)
			}
		}
	}
	c.Values = m.values(c.Values, e.row)
	if op == Update && e.old != nil {
		c.before = m.values(slices.Clone(c.Values), e.old)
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
	if m.Time == "" {
		return nil
	}
	wanted := Name(m.Time)
	for _, f := range e.row {
		if i, known := m.indexes[string(f.name)]; known && m.Columns[i] == wanted || !known && Name(string(f.name)) == wanted {
			c.time = m.text(f)
			return nil
		}
	}
	if c.time == "" && !m.TimeOptional && (c.Op == Insert || c.Op == Update) {
		return m.at.Errorf("neither the row nor the message has %q for the time%s", m.Time, cmp.Or(suggest.Hint(wanted, m.Columns), "; leave it out for the message's "+e.times[0][0]))
	}
	return nil
}

func (m *messages) flatRow(o object) (err error) {
	if m.topic != "" && !o.has("__table") {
		if wanted, err := m.wants(m.topic); !wanted {
			return err
		}
	}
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
