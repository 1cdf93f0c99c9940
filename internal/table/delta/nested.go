package delta

import (
	"cmp"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/wabench/wabench/internal/storage/rows"
)

// field is a nullable column of a checkpoint. A checkpoint's schema depends on its table's, so it
// is data and not a Go type.
type field struct {
	name  string
	shape shape
	// kind is a leaf's type, and fields are a struct's, sorted by name as parquet-go sorts them.
	kind   rows.Type
	fields []field
}

type shape uint8

// The shapes, and the values that they take.
const (
	leaf      shape = iota // bool, int32, int64, float64 or string
	record                 // object
	stringMap              // map[string]string
	list                   // []string
)

func leaves(kind rows.Type, names ...string) []field {
	fields := make([]field, len(names))
	for i, name := range names {
		fields[i] = field{name: name, kind: kind}
	}
	return fields
}

func shaped(s shape, names ...string) []field {
	fields := leaves(rows.String, names...)
	for i := range fields {
		fields[i].shape = s
	}
	return fields
}

// group returns no field for an empty struct, which Parquet cannot hold.
func group(name string, parts ...[]field) []field {
	fields := slices.Concat(parts...)
	if len(fields) == 0 {
		return nil
	}
	slices.SortFunc(fields, func(a, b field) int { return cmp.Compare(a.name, b.name) })
	return []field{{name: name, shape: record, fields: fields}}
}

var leafNodes = map[rows.Type]parquet.Node{
	rows.BigInt:    parquet.Leaf(parquet.Int64Type),
	rows.Int:       parquet.Leaf(parquet.Int32Type),
	rows.TinyInt:   parquet.Int(8),
	rows.Double:    parquet.Leaf(parquet.DoubleType),
	rows.Decimal:   parquet.Decimal(rows.DecimalScale, rows.DecimalPrecision, parquet.Int64Type),
	rows.Boolean:   parquet.Leaf(parquet.BooleanType),
	rows.String:    parquet.String(),
	rows.Date:      parquet.Date(),
	rows.Timestamp: parquet.Timestamp(parquet.Microsecond),
}

// node gives a dictionary to the columns below every field for which repeats says so.
func (f field) node(dictionary bool, repeats func(field) bool) parquet.Node {
	dictionary = dictionary || repeats(f)
	if f.shape == record {
		children := parquet.Group{}
		for _, child := range f.fields {
			children[child.name] = parquet.Optional(child.node(dictionary, repeats))
		}
		return children
	}
	value := parquet.Encoded(leafNodes[f.kind], &parquet.Plain)
	if dictionary && f.kind != rows.Boolean {
		value = parquet.Encoded(leafNodes[f.kind], &parquet.RLEDictionary)
	}
	switch f.shape {
	case stringMap:
		return parquet.Map(value, parquet.Optional(value))
	case list:
		return parquet.List(parquet.Optional(value))
	default:
		return value
	}
}

// sparkType is the field's type in Spark's JSON form.
func (f field) sparkType() any {
	switch f.shape {
	case record:
		schema := structType{Type: "struct"}
		for _, child := range f.fields {
			schema.Fields = append(schema.Fields, structField{Name: child.name, Type: child.sparkType(), Nullable: true})
		}
		return schema
	case stringMap:
		return object{"type": "map", "keyType": "string", "valueType": "string", "valueContainsNull": true}
	case list:
		return object{"type": "array", "elementType": "string", "containsNull": true}
	default:
		return typeNames[f.kind]
	}
}

// shredder turns a nested value into a row of Parquet values with their levels.
type shredder struct {
	row    parquet.Row
	column int
}

// add appends a field's value, or nil for a null. depth counts the fields above that are not null.
func (s *shredder) add(f *field, value any, depth int) {
	if value != nil {
		depth++
	}
	switch f.shape {
	case record:
		children, _ := value.(object)
		for i := range f.fields {
			var child any
			if children != nil {
				child = children[f.fields[i].name]
			}
			s.add(&f.fields[i], child, depth)
		}
	case stringMap:
		pairs, _ := value.(map[string]string)
		var keys, values []string
		if len(pairs) > 0 {
			keys = slices.Sorted(maps.Keys(pairs))
		}
		for _, key := range keys {
			values = append(values, pairs[key])
		}
		s.repeat(keys, depth, depth+1)
		s.repeat(values, depth, depth+2)
	case list:
		items, _ := value.([]string)
		s.repeat(items, depth, depth+2)
	default:
		s.row = append(s.row, parquet.ValueOf(value).Level(0, depth, s.column))
		s.column++
	}
}

func (s *shredder) repeat(items []string, emptyDepth, itemDepth int) {
	if len(items) == 0 {
		s.row = append(s.row, parquet.NullValue().Level(0, emptyDepth, s.column))
	}
	for i, item := range items {
		s.row = append(s.row, parquet.ValueOf(item).Level(min(i, 1), itemDepth, s.column))
	}
	s.column++
}
