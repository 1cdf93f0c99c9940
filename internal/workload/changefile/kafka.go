package changefile

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/buger/jsonparser"
)

// named finds the first of some names that an object has, in any case.
func (o object) named(names ...string) member {
	for _, name := range names {
		for _, m := range o {
			if len(m.name) == len(name) && strings.EqualFold(string(m.name), name) {
				return m
			}
		}
	}
	return member{}
}

// recordValue finds the message in a Kafka record as kcat, rpk, the REST proxy and the web consoles print one.
func recordValue(o object) (value member, isRecord bool) {
	has := func(names ...string) bool { return o.named(names...).kind != jsonparser.NotExist }
	if !has("offset") || !has("partition", "partitionID") || !has("topic", "key") || has("op") {
		return value, false
	}
	// Some leave a tombstone's value out.
	return o.named("payload", "value", "content"), has("payload", "value", "content") || has("topic") && has("key")
}

// recordPart decodes a record's key or value. It is nil unless that is a JSON object.
func recordPart(part member) object {
	if described := part.object(); described.has("encoding") { // by Redpanda's console
		part = described.get("payload")
	}
	if o := part.document(); o != nil || part.kind != jsonparser.String {
		return o
	}
	if data, err := base64.StdEncoding.DecodeString(part.text()); err == nil && bytes.HasPrefix(data, []byte("{")) && json.Valid(data) {
		return parseObject(data)
	}
	return nil
}

func (m *messages) record(record object, value member) error {
	time := ""
	if m.Time == "" {
		time = record.named("ts", "timestamp").text()
	}
	m.setRecord(recordPart(record.named("key")), record.named("topic").text(), time)
	if o := recordPart(value); o != nil {
		return m.value(o)
	}
	if value.kind == jsonparser.String && value.text() != "" && value.text() != "null" {
		return m.at.Errorf("the value of this Kafka record is not JSON; dump the topic with a deserializer, such as kcat's -s avro")
	}
	return m.tombstone()
}

// setRecord notes what Kafka knows of the next message. Each part may be empty.
func (m *messages) setRecord(key object, topic, time string) {
	if inner := key.get("payload").object(); inner != nil {
		key = inner
	}
	if key.has("database") && key.has("table") { // Maxwell's
		key = slices.DeleteFunc(key, func(f member) bool { return !bytes.HasPrefix(f.name, []byte("pk.")) })
	}
	m.keyRow, m.recordKey, m.topic, m.recordTime = nil, nil, topic, time
	for _, f := range key {
		if !bytes.HasPrefix(f.name, []byte("__dbz__")) {
			f.name = bytes.TrimPrefix(f.name, []byte("pk."))
			m.keyRow, m.recordKey = append(m.keyRow, f), append(m.recordKey, string(f.name))
		}
	}
}

// tombstone takes a null message.
func (m *messages) tombstone() error {
	if m.afterDelete {
		m.afterDelete = false
		return nil
	}
	isForeign := func(name string) bool { return !slices.Contains(m.Columns, Name(name)) }
	if m.key == nil || m.Table != "" || m.keyRow == nil || slices.ContainsFunc(m.recordKey, isForeign) {
		m.Remark(m.at, "a tombstone that follows no delete, and whose key cannot be told, is passed over")
		return nil
	}
	c := m.start()
	c.Op, c.Values = Tombstone, m.values(c.Values, m.keyRow)
	return m.emit(c)
}
