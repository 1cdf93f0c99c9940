package iceberg

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/avro"

	"github.com/wabench/wabench/internal/storage/rows"
)

// void is the transform that version 1 puts in the place of a dropped partition field.
const void = "void"

// names lists the fields that tell partitions apart.
func (s *partitionSpec) names() []string {
	var names []string
	for _, f := range s.Fields {
		if f.Transform != void {
			names = append(names, f.Name)
		}
	}
	return names
}

// partitionedByNumber reports whether a partition's number is its value in the manifests.
func (r *reader) partitionedByNumber() bool {
	specs := r.metadata.Specs
	if len(specs) != 1 || len(specs[0].Fields) != 1 || specs[0].Fields[0].Transform != "identity" {
		return false
	}
	return slices.ContainsFunc(r.fields, func(f rows.Field) bool {
		return f.ID == specs[0].Fields[0].SourceID && (f.Type == rows.Int || f.Type == rows.BigInt)
	})
}

// partitioner numbers the partition tuples of one manifest.
func (r *reader) partitioner(spec *partitionSpec, schema *avro.Schema) func(tuple map[string]any) (int, error) {
	names := spec.names()
	if len(names) == 0 {
		number := 0
		if r.everPartitioned() { // zero could be the partition of a field with that value
			number = r.ids.Partition([]string{""}, []string{""})
		}
		return func(map[string]any) (int, error) { return number, nil }
	}
	var order []string
	if len(spec.Fields) > 1 {
		order = r.tupleOrder(schema)
	}
	values := make([]string, 0, len(names))
	return func(tuple map[string]any) (int, error) {
		if len(spec.Fields) == 1 && order == nil {
			order = slices.Collect(maps.Keys(tuple))
		}
		if len(order) != len(spec.Fields) {
			return 0, fmt.Errorf("its partitions do not match spec %d of %s", spec.ID, r.path)
		}
		values = values[:0]
		for i, f := range spec.Fields {
			if f.Transform != void {
				values = append(values, partitionText(f.Transform, tuple[order[i]]))
			}
		}
		return r.ids.Partition(names, values), nil
	}
}

// tupleOrder lists a manifest's names for its partition fields. They match the spec by position,
// as they may have been escaped or since renamed. Finding them is slow, so they are kept.
func (r *reader) tupleOrder(schema *avro.Schema) []string {
	if order, ok := r.tupleOrders[schema]; ok {
		return order
	}
	fields := schema.Root().Fields
	for _, name := range []string{"data_file", "partition"} {
		i := slices.IndexFunc(fields, func(f avro.SchemaField) bool { return f.Name == name })
		if i < 0 {
			return nil
		}
		fields = fields[i].Type.Fields
	}
	for _, f := range fields {
		r.tupleOrders[schema] = append(r.tupleOrders[schema], f.Name)
	}
	return r.tupleOrders[schema]
}

func (r *reader) everPartitioned() bool {
	return slices.ContainsFunc(r.metadata.Specs, func(s partitionSpec) bool { return len(s.names()) > 0 })
}

func (r *reader) PartitionName(partition int) string {
	if name := r.ids.PartitionName(partition); name != "=" {
		return name
	}
	return ""
}

// partitionText writes a value as a folder's name has it (Transform.toHumanString).
func partitionText(transform string, value any) string {
	epoch := time.Unix(0, 0).UTC()
	switch v := value.(type) {
	case nil:
		return "null"
	case int32:
		switch transform {
		case "year":
			return epoch.AddDate(int(v), 0, 0).Format("2006")
		case "month":
			return epoch.AddDate(0, int(v), 0).Format("2006-01")
		case "day":
			return epoch.AddDate(0, 0, int(v)).Format(time.DateOnly)
		case "hour":
			return time.Unix(int64(v)*3600, 0).UTC().Format("2006-01-02-15")
		}
		return strconv.Itoa(int(v))
	case time.Time:
		return strings.TrimSuffix(v.UTC().Format("2006-01-02T15:04:05.999999999"), "T00:00:00")
	case []byte:
		return hex.EncodeToString(v)
	case [16]byte:
		return uuid.UUID(v).String()
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return v.FloatString(digits)
	default:
		return fmt.Sprint(v)
	}
}
