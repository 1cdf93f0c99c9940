package ducklake

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// tableFolder is the schema's path and the table's, below the catalog's data path.
const tableFolder = schemaName + "/" + tableName + "/"

// The field ids of MultiFileReader.
const (
	pathID, positionID = math.MaxInt32 - 1, math.MaxInt32 - 2
	rowID, snapshotID  = math.MaxInt32 - 107, math.MaxInt32 - 108
)

// Encoding describes DuckLake's files for a table whose rows have so many bytes of text. A data file
// has the table's columns, and two that say where a row came from.
func Encoding(schema rows.Schema, codec string, groupRows, textBytes int64) plane.Encoding {
	// DuckDB gives a column one page in a row group, unless that would pass 100 MB.
	parquet := parquetfile.Options{Codec: codec, Root: "duckdb_schema", DuckDB: true, GroupRows: groupRows, PageRows: int(groupRows), PageBytes: 100_000_000, RowGroupBytes: math.MaxInt64}
	e, rowBytes := plane.Encoding{Data: plane.FileFormat{Options: parquet}, Path: filePath}, inlineRowBytes+textBytes
	e.InlineBytes = func(kind formats.Kind, count int64) int64 {
		if kind == formats.Data {
			return count * rowBytes
		}
		return count * inlinePositionBytes
	}
	for i, f := range schema.Fields {
		f.ID, f.Nullable = int32(i+1), true
		e.Data.Fields, e.Sources = append(e.Data.Fields, f), append(e.Sources, i)
		rowBytes += types[f.Type].inlineBytes
	}
	snapshot := rows.Field{Name: "_ducklake_internal_snapshot_id", Type: rows.BigInt, Nullable: true, ID: snapshotID}
	e.Data.Fields = append(e.Data.Fields, rows.Field{Name: "_ducklake_internal_row_id", Type: rows.BigInt, Nullable: true, ID: rowID}, snapshot)
	e.Sources = append(e.Sources, plane.RowID, plane.UpdatedSeq)

	parquet.Codec = "snappy" // whatever the table's option says
	positions := []rows.Field{{Name: "file_path", Type: rows.String, Nullable: true, ID: pathID}, {Name: "pos", Type: rows.BigInt, Nullable: true, ID: positionID}, snapshot}
	e.Positions, e.PositionsWithSnapshotID = &plane.FileFormat{Fields: positions[:2], Options: parquet}, &plane.FileFormat{Fields: positions, Options: parquet}
	return e
}

// filePath makes each name a UUID of its own out of the task's.
func filePath(n plane.Name) string {
	name := fmt.Sprintf("ducklake-%s%06x", n.UUID[:len(n.UUID)-6], n.Count)
	if n.Kind == formats.PositionDeletes {
		return tableFolder + name + "-delete.parquet"
	}
	return tableFolder + n.InPartition(name+".parquet")
}

// types has each type's name in the catalog, the type of its column in an inlined table, and about
// what a value takes there.
var types = map[rows.Type]struct {
	name, inlined string
	inlineBytes   int64
}{
	rows.BigInt: {"int64", "BIGINT", 5}, rows.Int: {"int32", "BIGINT", 3}, rows.Boolean: {"boolean", "BIGINT", 1},
	rows.Double: {"float64", "VARCHAR", 19}, rows.String: {"varchar", "VARCHAR", 1}, rows.Date: {"date", "VARCHAR", 11},
	rows.Timestamp: {"timestamptz", "VARCHAR", 30},
	rows.Decimal:   {fmt.Sprintf("decimal(%d,%d)", rows.DecimalPrecision, rows.DecimalScale), "VARCHAR", 7},
}

const (
	timeSpelling = "2006-01-02 15:04:05.999999-07"
	daySeconds   = 24 * 60 * 60
	decimalUnit  = 100
)

// spell gives a value, in the form of [rows.Column.Key], as the catalog's text.
func spell(t rows.Type, key formats.Key) string {
	if t == rows.String {
		return string(key)
	}
	switch v := t.Value(string(key)); t {
	case rows.Double:
		return strconv.FormatFloat(math.Float64frombits(uint64(v)), 'g', -1, 64)
	case rows.Decimal:
		sign := "-"[:min(max(-v, 0), 1)]
		return fmt.Sprintf("%s%d.%02d", sign, max(v, -v)/decimalUnit, max(v, -v)%decimalUnit)
	case rows.Date:
		return time.Unix(v*daySeconds, 0).UTC().Format(time.DateOnly)
	case rows.Timestamp:
		return time.UnixMicro(v).UTC().Format(timeSpelling)
	default:
		return strconv.FormatInt(v, 10)
	}
}

// parse is the inverse of spell.
func parse(t rows.Type, text string) (formats.Key, error) {
	var v int64
	var err error
	switch t {
	case rows.String:
		return formats.Key(text), nil
	case rows.Double:
		var x float64
		x, err = strconv.ParseFloat(text, 64)
		v = int64(math.Float64bits(x))
	case rows.Decimal:
		v, err = strconv.ParseInt(strings.Replace(text, ".", "", 1), 10, 64)
	case rows.Date, rows.Timestamp:
		var at time.Time
		if at, err = parseTime(text); t == rows.Date {
			v = at.Unix() / daySeconds
		} else {
			v = at.UnixMicro()
		}
	default:
		v, err = strconv.ParseInt(text, 10, 64)
	}
	return formats.Key(t.Key(v)), err
}

func parseTime(text string) (at time.Time, first error) {
	for _, spelling := range [...]string{timeSpelling, time.DateOnly, timeSpelling + ":00", time.DateTime} {
		at, err := time.Parse(spelling, text)
		if err == nil {
			return at, nil
		}
		first = cmp.Or(first, err)
	}
	return at, first
}
