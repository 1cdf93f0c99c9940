package changefile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (m *messages) debezium(o object) error {
	from := o.get("source").object()
	e := envelope{
		format: "Debezium", op: o.get("op").text(), row: o.get("after").document(),
		table: from.get("db").text() + "." + from.get("schema").text() + "." + cmp.Or(from.get("table").text(), from.get("collection").text()),
		times: [][2]string{{"source.ts_ms", from.get("ts_ms").text()}, {"ts_ms", o.get("ts_ms").text()}},
	}
	switch snapshot := from.get("snapshot").text(); {
	case e.op == "m":
		return m.noRow()
	case e.op == "d":
		e.row = o.get("before").document()
	case e.op == "u":
		e.old = o.get("before").document()
	case e.op == "c" && snapshot != "" && snapshot != "false":
		e.op = "r"
	}
	if e.row == nil && from.get("connector").text() == "mongodb" {
		e.row, e.partial = m.mongoFragment(o), true
	}
	return m.pass(e)
}

// mongoFragment is the key and the updated fields, where the connector sends no whole document. It is nil without a key.
func (m *messages) mongoFragment(o object) object {
	key := o.get("filter").document()
	// The Kafka key holds the document's as JSON in a string.
	if id := `{"_id":` + m.keyRow.get("id").text() + `}`; key == nil && json.Valid([]byte(id)) {
		key = parseObject([]byte(id))
	}
	if key == nil {
		return nil
	}
	updated := o.get("updateDescription").object().get("updatedFields").document()
	// A name with a dot is that of a field within a column.
	return append(key, slices.DeleteFunc(updated, func(f member) bool { return bytes.ContainsRune(f.name, '.') })...)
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
