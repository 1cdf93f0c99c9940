package ddl

import (
	"reflect"
	"strings"
	"testing"
)

const pasted = "CREATE TABLE db.t (`a b` INT, c DECIMAL(9, 2), d ROW<x INT, y INT>, PRIMARY KEY (`a b`) NOT ENFORCED) PARTITIONED BY (days(c))\n" +
	"WITH (‘connector’ = 'iceberg', k.l = 'it''s', m = ARRAY['x', 'y']); -- done"

func TestParse(t *testing.T) {
	want := &Table{
		Name: "t", Format: "iceberg", Columns: []Column{{"a b", "int", 0}, {"c", "decimal", 9}, {"d", "row", 0}}, Key: []string{"a b"}, PartitionBy: []string{"days(c)"},
		Options: map[string]string{"connector": "iceberg", "k.l": "it's", "m": "x,y"},
	}
	if got, err := Parse(pasted, ""); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(pasted)
	f.Add("SET a=b; CREATE CATALOG c WITH (type=paimon); create table if not exists t (a int) cluster by (a) partitioned by (b int)")
	f.Add("CREATE TABLE t (a int, b int) WITH ('primary-key' = 'a', primaryKey = 'b', partitioning = 'a', partition = 'b')")
	f.Add("CREATE TABLE t " + strings.Repeat("(", 100))
	f.Fuzz(func(t *testing.T, text string) {
		table, err := Parse(text, "")
		if err != nil {
			return
		}
		if table.Name == "" || len(table.Columns) == 0 {
			t.Errorf("got %+v", table)
		}
		// Comments, other statements and line endings change nothing.
		dressed := "/* ' */ USE db; -- (\n" + strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n").Replace(text) + "\n;"
		if again, err := Parse(dressed, ""); err != nil || !reflect.DeepEqual(again, table) {
			t.Errorf("got %+v, but from %q: %+v, %v", table, dressed, again, err)
		}
	})
}
