package paimon

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/storage/rows"
)

// class says how a type is stored in a BinaryRow.
type class uint8

const (
	classOther class = iota // has no order: arrays, maps, rows, variants and blobs
	classBoolean
	classInteger
	classFloat
	classDecimal
	classWideDecimal
	classString
	classBinary
	classDate
	classTime
	classTimestamp
)

const (
	// Decimal.isCompact and Timestamp.isCompact: up to these precisions a value fits its word.
	compactDecimalPrecision = 18
	millisPrecision         = 3

	microsPrecision  = 6
	nanosPrecision   = 9
	wideDecimalBytes = 16
	maxDecimalDigits = 38
)

// dataType is a column's type.
type dataType struct {
	// text is the type as a schema spells it.
	text             string
	class            class
	widthBytes       int
	precision, scale int
}

// baseTypes has each type, by the first word of its name, with its default precision.
var baseTypes = map[string]dataType{
	"BOOLEAN":       {class: classBoolean},
	"TINYINT":       {class: classInteger, widthBytes: 1},
	"SMALLINT":      {class: classInteger, widthBytes: 2},
	"INT":           {class: classInteger, widthBytes: 4},
	"INTEGER":       {class: classInteger, widthBytes: 4},
	"BIGINT":        {class: classInteger, widthBytes: 8},
	"FLOAT":         {class: classFloat, widthBytes: 4},
	"DOUBLE":        {class: classFloat, widthBytes: 8},
	"DECIMAL":       {class: classDecimal, widthBytes: 8, precision: 10},
	"NUMERIC":       {class: classDecimal, widthBytes: 8, precision: 10},
	"CHAR":          {class: classString},
	"VARCHAR":       {class: classString},
	"STRING":        {class: classString},
	"BINARY":        {class: classBinary},
	"VARBINARY":     {class: classBinary},
	"BYTES":         {class: classBinary},
	"DATE":          {class: classDate, widthBytes: 4},
	"TIME":          {class: classTime, widthBytes: 4},
	"TIMESTAMP":     {class: classTimestamp, precision: microsPrecision},
	"TIMESTAMP_LTZ": {class: classTimestamp, precision: microsPrecision},
}

// labTypes names the types whose Parquet form in ParquetSchemaConverter is the one the lab writes.
var labTypes = [...]string{
	rows.BigInt:    "BIGINT",
	rows.Int:       "INT",
	rows.TinyInt:   "TINYINT",
	rows.Double:    "DOUBLE",
	rows.Decimal:   fmt.Sprintf("DECIMAL(%d, %d)", rows.DecimalPrecision, rows.DecimalScale),
	rows.Boolean:   "BOOLEAN",
	rows.String:    "STRING",
	rows.Date:      "DATE",
	rows.Timestamp: "TIMESTAMP(6) WITH LOCAL TIME ZONE",
}

func parseType(text string) dataType {
	words := strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return strings.ContainsRune(" (),", r) })
	if len(words) == 0 {
		return dataType{text: text}
	}
	t := baseTypes[words[0]]
	t.text = text
	if t.class != classDecimal && t.class != classTimestamp {
		return t
	}
	for i, argument := range []*int{&t.precision, &t.scale} {
		if i+1 < len(words) {
			if n, err := strconv.ParseUint(words[i+1], 10, 8); err == nil {
				*argument = min(int(n), maxDecimalDigits)
			}
		}
	}
	if t.class == classDecimal && t.precision > compactDecimalPrecision {
		t.class = classWideDecimal
	}
	return t
}

// sortsLike reports whether bounds of the two types can be compared with each other.
func (t dataType) sortsLike(other dataType) bool {
	return t.class != classOther && t.class == other.class && t.scale == other.scale &&
		(t.class != classTimestamp || (t.precision > microsPrecision) == (other.precision > microsPrecision))
}

func (t dataType) MarshalJSON() ([]byte, error) { return json.Marshal(t.text) }

// UnmarshalJSON leaves a nested type, which is an object, in classOther.
func (t *dataType) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	var text string
	err := json.Unmarshal(data, &text)
	*t = parseType(text)
	return err
}

// floatBits widens a FLOAT, and returns the bits of a float64.
func floatBits(word uint64, widthBytes int) int64 {
	if widthBytes == 4 {
		word = math.Float64bits(float64(math.Float32frombits(uint32(word))))
	}
	return int64(word)
}
