package changefile

import (
	"slices"
	"strings"

	"github.com/buger/jsonparser"
)

func (m *messages) canal(o object) error {
	e := envelope{
		format: "Canal", op: o.get("type").text(), table: o.get("database").text() + "." + o.get("table").text(), keyNames: o.get("pkNames").items(),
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
		format: "Maxwell", op: o.get("type").text(), table: o.get("database").text() + "." + o.get("table").text(), keyNames: o.get("primary_key_columns").items(),
		row: row, old: o.get("old").object(), times: [][2]string{{"ts", o.get("ts").text()}},
	})
}

// dms finds an update's old values beside the data, or in it under prefixed names.
func (m *messages) dms(o object) error {
	about := o.get("metadata").object()
	if about.get("record-type").text() != "data" {
		return m.noRow()
	}
	e := envelope{
		format: "AWS DMS", op: about.get("operation").text(), table: about.get("schema-name").text() + "." + about.get("table-name").text(),
		times: [][2]string{{"timestamp", about.get("timestamp").text()}},
	}
	for _, f := range o {
		if name := string(f.name); name != "data" && name != "metadata" && f.kind == jsonparser.Object {
			e.old = f.object() // the task's settings choose its name
		}
	}
	data := o.get("data").object()
	for _, f := range data {
		if isBeforeImage(string(f.name), data.has) {
			e.old = append(e.old, member{f.name[len(beforeImage):], f.value, f.kind})
		} else {
			e.row = append(e.row, f)
		}
	}
	return m.pass(e)
}

func (m *messages) goldenGate(o object) error {
	e := envelope{
		format: "GoldenGate", op: o.get("op_type").text(), table: o.get("table").text(), keyNames: o.get("primary_keys").items(),
		row: o.get("after").object(), old: o.get("before").object(), partial: true,
		times: [][2]string{{"op_ts", o.get("op_ts").text()}, {"current_ts", o.get("current_ts").text()}},
	}
	if e.op == "D" {
		e.row = e.old
	}
	return m.pass(e)
}

// isWal2JSONRow tells wal2json's format 2 from a flat row that has a column named action.
func isWal2JSONRow(o object) bool {
	isOwn := func(f member) bool { return slices.Contains(wal2JSONNames, string(f.name)) }
	return len(o.get("action").value) == 1 && !slices.ContainsFunc(o, func(f member) bool { return !isOwn(f) })
}

var wal2JSONNames = strings.Fields("action xid timestamp lsn nextlsn origin schema table columns identity pk transactional prefix content")

func (m *messages) wal2JSONRow(o object) error {
	columns := func(list member) (row object) {
		for _, item := range list.items() {
			column := item.object()
			value := column.get("value")
			row = append(row, member{[]byte(column.get("name").text()), value.value, value.kind})
		}
		return row
	}
	var keyNames []member
	for _, column := range o.get("pk").items() {
		keyNames = append(keyNames, column.object().get("name"))
	}
	switch action := o.get("action").text(); action {
	case "B", "C": // a transaction's begin and commit
		return nil
	case "M":
		return m.noRow()
	default:
		return m.wal2JSON(o, envelope{op: action, row: columns(o.get("columns")), old: columns(o.get("identity")), keyNames: keyNames}, o)
	}
}

// wal2JSONTransaction takes format 1, which has a list of names beside each list of values.
func (m *messages) wal2JSONTransaction(transaction object) error {
	columns := func(names, values member) (row object) {
		all := values.items()
		for i, name := range names.items() {
			if i < len(all) {
				row = append(row, member{[]byte(name.text()), all[i].value, all[i].kind})
			}
		}
		return row
	}
	for _, item := range transaction.get("change").items() {
		change := item.object()
		old := change.get("oldkeys").object()
		e := envelope{
			op: change.get("kind").text(), keyNames: change.get("pk").object().get("pknames").items(),
			row: columns(change.get("columnnames"), change.get("columnvalues")), old: columns(old.get("keynames"), old.get("keyvalues")),
		}
		if e.op == "message" {
			continue
		}
		if err := m.wal2JSON(change, e, transaction); err != nil {
			return err
		}
	}
	return nil
}

// wal2JSON completes an envelope of either format. An update leaves out large values that stay as they are.
func (m *messages) wal2JSON(change object, e envelope, timed object) error {
	e.format, e.partial = "wal2json", true
	e.table = change.get("schema").text() + "." + change.get("table").text()
	e.times = [][2]string{{"timestamp", timed.get("timestamp").text()}}
	if e.row == nil {
		e.row = e.old
	}
	return m.pass(e)
}
