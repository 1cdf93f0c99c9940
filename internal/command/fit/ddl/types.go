package ddl

import (
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/storage/rows"
)

// scalarTypes has the SQL types that each of a scenario's stands for.
var scalarTypes = map[rows.Type]string{
	rows.Int:       "int integer smallint tinyint mediumint short byte int2 int4 serial smallserial serial2 serial4 year time timetz oid",
	rows.BigInt:    "bigint long int8 bigserial serial8 interval",
	rows.Double:    "double float real float4 float8",
	rows.Decimal:   "decimal numeric dec fixed number money",
	rows.Boolean:   "boolean bool bit",
	rows.Date:      "date",
	rows.Timestamp: "timestamp timestamp_ltz timestamp_ntz timestamptz datetime",
	rows.String: `string varchar char character nchar nvarchar national bpchar text tinytext mediumtext longtext citext name enum set uuid
		binary varbinary bytes bytea blob tinyblob mediumblob longblob varbit inet cidr macaddr macaddr8`,
}

// nestedTypes stand as long strings.
const nestedTypes = "array map row struct multiset variant json jsonb xml hstore"

var knownTypes = map[string]rows.Type{}

func init() {
	for own, names := range scalarTypes {
		for name := range strings.FieldsSeq(names) {
			knownTypes[name] = own
		}
	}
	for name := range strings.FieldsSeq(nestedTypes) {
		knownTypes[name] = rows.String
	}
}

// IsKnownType reports whether a type's name is one that [Column.Stored] knows.
func IsKnownType(name string) bool {
	_, known := knownTypes[strings.ToLower(name)]
	return known
}

// Stored is the type that a column has in a lake, as change capture maps it. An unknown one is a string.
func (c Column) Stored() rows.Type {
	switch own, known := knownTypes[c.Type]; {
	case !known:
		return rows.String
	case c.Type == "tinyint" && c.Size == 1:
		return rows.Boolean
	case c.Type == "bit" && c.Size > 1, c.Unsigned && (c.Type == "int" || c.Type == "integer"):
		return rows.BigInt
	default:
		return own
	}
}

// IsNested reports whether a column holds several values.
func (c Column) IsNested() bool { return slices.Contains(strings.Fields(nestedTypes), c.Type) }
