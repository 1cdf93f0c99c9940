package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

// columnType says how a rows.Type is stored.
type columnType struct {
	physical  format.Type
	converted thrift.Null[deprecated.ConvertedType]
	logical   format.LogicalTypeValue
	// The range of a type narrower than the int64 that holds it in memory; otherwise zero.
	lowest, highest int64
}

var columnTypes = [...]columnType{
	rows.BigInt:  {physical: format.Int64},
	rows.Int:     {physical: format.Int32, lowest: math.MinInt32, highest: math.MaxInt32},
	rows.Double:  {physical: format.Double},
	rows.Boolean: {physical: format.Boolean, highest: 1},
	rows.TinyInt: {
		physical: format.Int32, lowest: math.MinInt8, highest: math.MaxInt8,
		converted: thrift.New(deprecated.Int8),
		logical:   &format.IntType{BitWidth: 8, IsSigned: true},
	},
	rows.Decimal: {
		physical:  format.Int64,
		converted: thrift.New(deprecated.Decimal),
		logical:   &format.DecimalType{Scale: rows.DecimalScale, Precision: rows.DecimalPrecision},
	},
	rows.String: {
		physical:  format.ByteArray,
		converted: thrift.New(deprecated.UTF8),
		logical:   &format.StringType{},
	},
	rows.Date: {
		physical: format.Int32, lowest: math.MinInt32, highest: math.MaxInt32,
		converted: thrift.New(deprecated.Date),
		logical:   &format.DateType{},
	},
	rows.Timestamp: {
		physical:  format.Int64,
		converted: thrift.New(deprecated.TimestampMicros),
		logical:   &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}},
	},
}

// plainTypes names, for each physical type that can be read, a type that is stored that way.
var plainTypes = map[format.Type]rows.Type{
	format.Boolean:   rows.Boolean,
	format.Int32:     rows.Int,
	format.Int64:     rows.BigInt,
	format.Double:    rows.Double,
	format.ByteArray: rows.String,
}

func physicalType(t rows.Type) format.Type { return columnTypes[t].physical }

// widthBytes is the size of a lone value, or of the length before a string.
func widthBytes(t rows.Type) int {
	switch physicalType(t) {
	case format.Boolean:
		return 1
	case format.Int32, format.ByteArray:
		return 4
	default:
		return 8
	}
}

func schemaOf(root string, fields []rows.Field) []schemaElement {
	// Paimon numbers its fields from zero, so a zero counts as an id when others have one.
	hasIDs := slices.ContainsFunc(fields, func(f rows.Field) bool { return f.ID != 0 })
	schema := make([]schemaElement, 1, 1+len(fields))
	schema[0] = schemaElement{Name: root, Children: thrift.New(int32(len(fields)))}
	for _, f := range fields {
		t := columnTypes[f.Type]
		e := schemaElement{
			Type:       thrift.New(t.physical),
			Repetition: thrift.New(format.Required),
			Name:       f.Name,
			Converted:  t.converted,
			ID:         thrift.Null[int32]{V: f.ID, Valid: hasIDs},
			Logical:    format.LogicalType{Value: t.logical},
		}
		if f.Nullable {
			e.Repetition.V = format.Optional
		}
		if f.Type == rows.Decimal {
			e.Scale.Set(rows.DecimalScale)
			e.Precision.Set(rows.DecimalPrecision)
		}
		schema = append(schema, e)
	}
	return schema
}

// statistic turns a value in the form of rows.Column.Key into its form in Parquet's statistics.
// The result is never nil, which thrift would leave out.
func statistic(t rows.Type, key string) []byte {
	if t == rows.String {
		return append([]byte{}, key...)
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(t.Value(key)))[:widthBytes(t)]
}

// statisticKey is the inverse of statistic.
func statisticKey(t rows.Type, b []byte) (string, error) {
	switch {
	case t == rows.String:
		return string(b), nil
	case len(b) != widthBytes(t):
		return "", fmt.Errorf("a statistic of %d bytes for %v", len(b), physicalType(t))
	case len(b) == 1:
		return t.Key(int64(b[0])), nil
	case len(b) == 4:
		return t.Key(int64(int32(binary.LittleEndian.Uint32(b)))), nil
	default:
		return t.Key(int64(binary.LittleEndian.Uint64(b))), nil
	}
}
