package iceberg

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/layout"
)

// A descriptor has these where a manifest has no bound. They rule nothing out.
const (
	noLower formats.Key = ""
	noUpper formats.Key = "\xff\xff\xff\xff\xff\xff\xff\xff"
)

// otherType stands for the types that the lab does not have. Their bounds are not read.
const otherType rows.Type = 255

var positionFields = []rows.Field{
	{Name: "file_path", Type: rows.String, ID: filePathID},
	{Name: "pos", Type: rows.BigInt, ID: positionID},
}

// labType finds the type whose bounds are stored and ordered like those of an Iceberg type.
func labType(name string) rows.Type {
	switch name {
	case "long":
		return rows.BigInt
	case "int":
		return rows.Int
	case "double":
		return rows.Double
	case "boolean":
		return rows.Boolean
	case "string":
		return rows.String
	case "date":
		return rows.Date
	case "timestamp", "timestamptz":
		return rows.Timestamp
	}
	if strings.HasPrefix(name, "decimal") {
		return rows.Decimal
	}
	return otherType
}

// encodeBound follows the specification's binary single-value serialization.
func encodeBound(t rows.Type, key formats.Key) []byte {
	if t == rows.String {
		return []byte(key)
	}
	v := uint64(t.Value(string(key)))
	switch t {
	case rows.Boolean:
		return []byte{byte(v)}
	case rows.Int, rows.Date:
		return binary.LittleEndian.AppendUint32(nil, uint32(v))
	case rows.Decimal:
		b := binary.BigEndian.AppendUint64(nil, v)
		for len(b) > 1 && b[0] == byte(int8(b[1])>>7) { // the byte only repeats the sign
			b = b[1:]
		}
		return b
	default:
		return binary.LittleEndian.AppendUint64(nil, v)
	}
}

// decodeBound is the inverse of encodeBound. It gives a fallback for what it cannot read.
func decodeBound(t rows.Type, b []byte, fallback formats.Key) formats.Key {
	var v int64
	switch {
	case t == rows.String:
		return formats.Key(b)
	case t == otherType || len(b) == 0 || len(b) > 8:
		return fallback
	case t == rows.Decimal:
		v = int64(int8(b[0]))
		for _, next := range b[1:] {
			v = v<<8 | int64(next)
		}
	case t == rows.Boolean:
		v = int64(min(b[0], 1))
	case len(b) == 8:
		v = int64(binary.LittleEndian.Uint64(b))
	case len(b) == 4 && t != rows.Double && t != rows.Timestamp: // also a long that was once an int
		v = int64(int32(binary.LittleEndian.Uint32(b)))
	default:
		return fallback
	}
	return formats.Key(t.Key(v))
}

// bounded reports whether a column has bounds to write.
func bounded(t rows.Type, c formats.ColumnStats) bool {
	if t == rows.String {
		return c.Max != noUpper
	}
	return len(c.Min) == 8 && len(c.Max) == 8
}

// keptStats returns what a manifest keeps of the statistics of a file of rows or keys.
func keptStats(f *formats.File, fields []rows.Field) []formats.ColumnStats {
	kept := make([]formats.ColumnStats, len(fields))
	for i, field := range fields {
		c := formats.ColumnStats{Max: noUpper}
		if i < len(f.Columns) {
			c = f.Columns[i]
		}
		if i == rows.KeyColumn {
			c.Min, c.Max = f.MinKey, f.MaxKey
		}
		c.Min, c.Max = keptBounds(field.Type, c, f.Rows)
		kept[i] = c
	}
	return kept
}

func keptBounds(t rows.Type, c formats.ColumnStats, rowCount int64) (lower, upper formats.Key) {
	switch {
	case c.Nulls == rowCount:
		return "", ""
	case !bounded(t, c):
		return noLower, noUpper
	case t == rows.String:
		return layout.TruncateBounds(c.Min, c.Max)
	}
	return c.Min, c.Max
}

// keptPositionStats follows PositionDeleteWriter: no counts, and bounds, which are not truncated,
// only if the file has one target.
func keptPositionStats(f *formats.File, targetURI string) []formats.ColumnStats {
	kept := []formats.ColumnStats{{Max: noUpper}, {Max: noUpper}}
	for i, c := range f.Columns[:min(len(f.Columns), len(kept))] {
		kept[i].SizeBytes = c.SizeBytes
		if targetURI != "" && bounded(positionFields[i].Type, c) {
			kept[i].Min, kept[i].Max = c.Min, c.Max
		}
	}
	if targetURI != "" {
		kept[0].Min, kept[0].Max = formats.Key(targetURI), formats.Key(targetURI)
	}
	return kept
}

// setStats fills in a manifest entry's statistics from those of a committed descriptor.
func (r *fileRecord) setStats(f *formats.File, fields []rows.Field) {
	n := len(fields)
	sizes, values, nulls := make([]columnCount, n), make([]columnCount, n), make([]columnCount, n)
	lower, upper := make([]columnBound, 0, n), make([]columnBound, 0, n)
	nans := []columnCount{}
	for i, field := range fields {
		c := f.Columns[i]
		sizes[i], values[i], nulls[i] = columnCount{field.ID, c.SizeBytes}, columnCount{field.ID, f.Rows}, columnCount{field.ID, c.Nulls}
		if field.Type == rows.Double {
			nans = append(nans, columnCount{ID: field.ID})
		}
		if c.Nulls != f.Rows && bounded(field.Type, c) {
			lower = append(lower, columnBound{field.ID, encodeBound(field.Type, c.Min)})
			upper = append(upper, columnBound{field.ID, encodeBound(field.Type, c.Max)})
		}
	}
	r.ColumnBytes = &sizes
	if f.Kind != formats.PositionDeletes {
		r.Values, r.Nulls, r.NaNs = &values, &nulls, &nans
	}
	if len(lower) > 0 {
		r.Lower, r.Upper = &lower, &upper
	}
}

// stats is the inverse of setStats, for any writer's entry.
func (r *fileRecord) stats(fields []rows.Field) []formats.ColumnStats {
	stats := make([]formats.ColumnStats, len(fields))
	for i, field := range fields {
		c := formats.ColumnStats{Max: noUpper}
		c.SizeBytes, c.Nulls = countOf(r.ColumnBytes, field.ID, i), countOf(r.Nulls, field.ID, i)
		if b, ok := boundOf(r.Lower, field.ID, i); ok {
			c.Min = decodeBound(field.Type, b, noLower)
		}
		if b, ok := boundOf(r.Upper, field.ID, i); ok {
			c.Max = decodeBound(field.Type, b, noUpper)
		}
		if c.Nulls == r.Rows {
			c.Min, c.Max = "", ""
		}
		stats[i] = c
	}
	return stats
}

// countOf and boundOf look a column up by id, first at the place where writers tend to put it.
func countOf(counts *[]columnCount, id int32, at int) int64 {
	list := valueOr(counts, nil)
	if at >= len(list) || list[at].ID != id {
		if at = slices.IndexFunc(list, func(c columnCount) bool { return c.ID == id }); at < 0 {
			return 0
		}
	}
	return list[at].Value
}

func boundOf(bounds *[]columnBound, id int32, at int) ([]byte, bool) {
	list := valueOr(bounds, nil)
	if at >= len(list) || list[at].ID != id {
		if at = slices.IndexFunc(list, func(b columnBound) bool { return b.ID == id }); at < 0 {
			return nil, false
		}
	}
	return list[at].Value, true
}
