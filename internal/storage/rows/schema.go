package rows

// Type is a column's type.
type Type uint8

// The types. All but String are held as int64.
const (
	BigInt    Type = iota
	Int            // 32 bits
	TinyInt        // 8 bits; only formats' own columns use it
	Double         // its IEEE 754 bits
	Decimal        // DECIMAL(DecimalPrecision, DecimalScale), unscaled
	Boolean        // 0 or 1
	String         // UTF-8
	Date           // days since 1970
	Timestamp      // microseconds since 1970, UTC
)

// Every Decimal column has this precision and scale.
const (
	DecimalPrecision = 12
	DecimalScale     = 2
)

// Field is a column's name and type.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	// ID is the field id in a file. Formats assign it; a table's own schema leaves it zero.
	ID int32
}

// KeyColumn is the index of the key in a table's columns. It is a BigInt or a String, never null,
// and unique in the whole table.
const KeyColumn = 0

// Schema lists a table's columns.
type Schema struct {
	Fields []Field
	// Partitioned says that the last column is an Int, never null or negative, that names the
	// row's partition. A row never moves to another partition.
	Partitioned bool
	// Merge is nil if a change simply replaces its row.
	Merge *Merge
}

// PartitionColumn is the index of the partition column, if the table is partitioned.
func (s Schema) PartitionColumn() int { return len(s.Fields) - 1 }

// PrimaryKey lists the key and any partition column, which an upsert into Paimon or Iceberg needs too.
func (s Schema) PrimaryKey() []int {
	if s.Partitioned {
		return []int{KeyColumn, s.PartitionColumn()}
	}
	return []int{KeyColumn}
}

// All returns the index of every column.
func (s Schema) All() []int {
	all := make([]int, len(s.Fields))
	for i := range all {
		all[i] = i
	}
	return all
}
