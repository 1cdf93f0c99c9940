package changetest

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Words spells r, c, the old image, u and d. An empty word leaves those rows out.
type Words [5]string

func (c Changes) each(words Words, take func(word string, at time.Time, row []any)) {
	for change := range c.All {
		if change.Op == "u" && words[2] != "" {
			take(words[2], change.Time, change.Old)
		}
		if word := words[strings.Index("rc-ud", change.Op)]; word != "" {
			take(word, change.Time, change.Row)
		}
	}
}

// Names lists the columns.
func (c Changes) Names() (names []string) {
	for _, f := range c.Fields {
		names = append(names, f.Name)
	}
	return names
}

// CSV starts each row with its operation and its time, under a header unless those have no names.
func (c Changes) CSV(w io.Writer, opName, timeName string, words Words) error {
	out := csv.NewWriter(w)
	if opName != "" {
		_ = out.Write(append([]string{opName, timeName}, c.Names()...)) // Error returns it
	}
	c.each(words, func(word string, at time.Time, row []any) {
		fields := []string{word, at.Format("2006-01-02 15:04:05.000000")}
		for _, value := range row {
			fields = append(fields, text(value))
		}
		_ = out.Write(fields)
	})
	out.Flush()
	return out.Error()
}

// Parquet gives each column its own type.
func (c Changes) Parquet(w io.Writer, opName, timeName string, words Words) error {
	fields := append([]rows.Field{{Name: opName, Type: rows.String}, {Name: timeName, Type: rows.Timestamp}}, c.Fields...)
	cols := rows.NewColumns(fields)
	c.each(words, func(word string, at time.Time, row []any) {
		cols[0].AppendBytes([]byte(word))
		cols[1].AppendInt(at.UnixMicro())
		for i, value := range row {
			if column := &cols[i+2]; value == nil {
				column.AppendNull()
			} else if column.Type == rows.String {
				column.AppendBytes([]byte(text(value)))
			} else {
				column.AppendInt(stored(column.Type, value))
			}
		}
	})
	out, err := parquetfile.NewWriter(w, fields, parquetfile.Options{Codec: "snappy", Root: "changes"})
	if err == nil {
		_ = out.Write(cols, 0, cols[0].Len()) // Close returns its error too
		_, err = out.Close()
	}
	return err
}

func stored(t rows.Type, value any) int64 {
	switch v := value.(type) {
	case float64:
		if t == rows.Decimal {
			return int64(math.Round(100 * v))
		}
		return int64(math.Float64bits(v))
	case bool:
		return map[bool]int64{true: 1}[v]
	case string:
		if day, err := time.Parse(time.DateOnly, v); err == nil {
			return day.Unix() / (24 * 60 * 60)
		}
		at, _ := time.Parse(time.RFC3339Nano, v) // it was spelled so
		return at.UnixMicro()
	}
	return value.(int64)
}

// object spells a row, with each value as convert gives it. Beside another row, it has only what differs.
func (c Changes) object(row, beside []any, convert func(rows.Type, any) any) string {
	if row == nil {
		return "null"
	}
	var members []string
	for i, value := range row {
		if beside != nil && beside[i] == value {
			continue
		}
		if convert != nil && value != nil {
			value = convert(c.Fields[i].Type, value)
		}
		spelled, _ := json.Marshal(value) // all of these types encode
		members = append(members, fmt.Sprintf("%q:%s", c.Fields[i].Name, spelled))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (c Changes) lines(w io.Writer, spell func(Change) string) error {
	for change := range c.All {
		if _, err := fmt.Fprintln(w, spell(change)); err != nil {
			return err
		}
	}
	return nil
}

var connectNames = map[rows.Type]string{
	rows.Date: `,"name":"io.debezium.time.Date"`, rows.Timestamp: `,"name":"io.debezium.time.MicroTimestamp"`,
	rows.Decimal: `,"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}`,
}

func connectValue(t rows.Type, value any) any {
	if t == rows.Decimal {
		return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(stored(t, value))))
	} else if connectNames[t] != "" {
		return stored(t, value)
	}
	return value
}

// Debezium gives a delete only its key, as PostgreSQL does, and then a tombstone.
func (c Changes) Debezium(w io.Writer, withSchema bool) error {
	frame, convert := "%s", func(_ rows.Type, value any) any { return value }
	if withSchema {
		var fields []string
		for _, f := range c.Fields {
			fields = append(fields, fmt.Sprintf(`{"optional":true%s,"field":%q}`, connectNames[f.Type], f.Name))
		}
		image := `{"type":"struct","fields":[` + strings.Join(fields, ",") + `],"field":`
		frame, convert = `{"schema":{"type":"struct","fields":[`+image+`"before"},`+image+`"after"}]},"payload":%s}`, connectValue
	}
	return c.lines(w, func(change Change) string {
		before, after, tombstone := change.Old, change.Row, ""
		if change.Op == "d" {
			before, after, tombstone = append([]any{after[0]}, make([]any, len(after)-1)...), nil, "\nnull"
		}
		return fmt.Sprintf(frame, fmt.Sprintf(`{"before":%s,"after":%s,"source":{"version":"3.2.0.Final","connector":"postgresql","name":"shop","ts_ms":%d,`+
			`"snapshot":"%t","db":"shop","schema":"public","table":"orders","txId":777,"lsn":24023128,"xmin":null},"op":%q,"ts_ms":%d,"transaction":null}`,
			c.object(before, nil, convert), c.object(after, nil, convert), change.Time.UnixMilli(), change.Op == "r", change.Op, change.Time.UnixMilli()+7000)) + tombstone
	})
}

// Flattened is Debezium without its envelope.
func (c Changes) Flattened(w io.Writer) error {
	return c.lines(w, func(change Change) string {
		return fmt.Sprintf(`%s,"__op":%q,"__table":"orders","__source_ts_ms":%d,"__deleted":"%t"}`,
			strings.TrimSuffix(c.object(change.Row, nil, nil), "}"), change.Op, change.Time.UnixMilli(), change.Op == "d")
	})
}

// Canal spells every value as a string.
func (c Changes) Canal(w io.Writer) error {
	asText := func(_ rows.Type, value any) any { return text(value) }
	return c.lines(w, func(change Change) string {
		return fmt.Sprintf(`{"data":[%s],"database":"shop","es":%d,"id":3,"isDdl":false,"old":[%s],"pkNames":["id"],"sql":"","table":"orders","ts":%d,"type":%q}`,
			c.object(change.Row, nil, asText), change.Time.UnixMilli(), c.object(change.Old, change.Row, asText), change.Time.UnixMilli()+7000,
			map[string]string{"r": "INIT", "c": "INSERT", "u": "UPDATE", "d": "DELETE"}[change.Op])
	})
}

// Maxwell has its times in seconds.
func (c Changes) Maxwell(w io.Writer) error {
	return c.lines(w, func(change Change) string {
		return fmt.Sprintf(`{"database":"shop","table":"orders","type":%q,"ts":%d,"xid":940,"commit":true,"data":%s,"old":%s}`,
			map[string]string{"r": "bootstrap-insert", "c": "insert", "u": "update", "d": "delete"}[change.Op], change.Time.Unix(),
			c.object(change.Row, nil, nil), c.object(change.Old, change.Row, nil))
	})
}
