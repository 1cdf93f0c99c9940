package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/storage/rows"
)

var typeNames = map[rows.Type]string{
	rows.BigInt:    "long",
	rows.Int:       "integer",
	rows.TinyInt:   "byte",
	rows.Double:    "double",
	rows.Decimal:   fmt.Sprintf("decimal(%d,%d)", rows.DecimalPrecision, rows.DecimalScale),
	rows.Boolean:   "boolean",
	rows.String:    "string",
	rows.Date:      "date",
	rows.Timestamp: "timestamp",
}

// structType is a schema in Spark's JSON form.
type structType struct {
	Type   string        `json:"type"`
	Fields []structField `json:"fields"`
}

type structField struct {
	Name string `json:"name"`
	// Type is a name, or an object if the type is nested.
	Type     any  `json:"type"`
	Nullable bool `json:"nullable"`
	Metadata struct {
		PhysicalName string `json:"delta.columnMapping.physicalName,omitempty"`
	} `json:"metadata"`
}

func schemaString(fields []rows.Field) string {
	schema := structType{Type: "struct"}
	for _, f := range fields {
		schema.Fields = append(schema.Fields, structField{Name: f.Name, Type: typeNames[f.Type], Nullable: f.Nullable})
	}
	return string(marshal(schema))
}

// column is one top-level column of a table.
type column struct {
	// stored is the name in statistics and partition values, which column mapping changes.
	name, stored string
	// kind means nothing unless known, which says that the lab has the type.
	kind      rows.Type
	known     bool
	partition bool
}

// tableSchema is what a metaData action says about columns.
type tableSchema struct {
	columns, partitionBy []column
}

func parseSchema(m *metaData) (tableSchema, error) {
	// Databricks' pipelines create a table before they know its columns.
	if m.SchemaString == "" {
		return tableSchema{}, nil
	}
	var parsed structType
	if err := json.Unmarshal([]byte(m.SchemaString), &parsed); err != nil {
		return tableSchema{}, fmt.Errorf("the table's schema: %w", err)
	}
	if parsed.Type != "struct" {
		return tableSchema{}, errors.New("the table's schema is not a struct")
	}
	mapped := !strings.EqualFold(cmp.Or(m.Configuration["delta.columnMapping.mode"], "none"), "none")
	var s tableSchema
	for _, f := range parsed.Fields {
		c := column{name: f.Name, stored: f.Name}
		if mapped {
			c.stored = cmp.Or(f.Metadata.PhysicalName, f.Name)
		}
		name, _ := f.Type.(string)
		for kind, kindName := range typeNames {
			if name == kindName {
				c.kind, c.known = kind, true
			}
		}
		s.columns = append(s.columns, c)
	}
	for _, name := range m.PartitionColumns {
		i := slices.IndexFunc(s.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
		if i < 0 {
			return tableSchema{}, fmt.Errorf("the partition column %q is not in the table's schema", name)
		}
		s.columns[i].partition = true
		s.partitionBy = append(s.partitionBy, s.columns[i])
	}
	return s, nil
}

func names(columns []column) []string {
	var list []string
	for _, c := range columns {
		list = append(list, c.name)
	}
	return list
}
