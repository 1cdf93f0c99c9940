package ddl

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/wabench/wabench/internal/storage/terms"
)

const pasted = "CREATE TABLE db.t (`a b` INT, c DECIMAL(9, 2), d ROW<x INT, y INT>, PRIMARY KEY (`a b`) NOT ENFORCED) PARTITIONED BY (days(c))\n" +
	"WITH (‘connector’ = 'iceberg', k.l = 'it''s', m = ARRAY['x', 'y']); -- done"

func TestParse(t *testing.T) {
	want := &Table{
		Name: "t", Format: "iceberg", MergesOnRead: true, Key: []string{"a b"}, PartitionBy: []string{"days(c)"},
		Columns: []Column{{Name: "a b", Type: "int"}, {Name: "c", Type: "decimal", Size: 9}, {Name: "d", Type: "row"}},
		Options: map[string]string{"connector": "iceberg", "k.l": "it's", "m": "x,y"},
	}
	if got, err := Parse(pasted, ""); err != nil || !reflect.DeepEqual(public(got), want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func public(t *Table) *Table {
	if t != nil {
		t.line, t.clauses, t.keyEnforced, t.ofFlink = 0, nil, false, false
	}
	return t
}

// Run with -rewrite to accept new results.
func TestDialects(t *testing.T) {
	datadriven.RunTest(t, "testdata/dialects.txt", func(_ *testing.T, d *datadriven.TestData) string {
		if !Statement.MatchString(d.Input) {
			return "no DDL"
		}
		table, err := Parse(d.Input, "")
		if err != nil {
			return err.Error()
		}
		out := fmt.Sprintf("%s key=%v format=%s database=%t mor=%t options=%v\n",
			table.Name, table.Key, table.Format, table.InDatabase, table.MergesOnRead, table.Options)
		for _, c := range table.Columns {
			out += fmt.Sprintf("%s: %s as %s", c.Name, c.Type, terms.Types.Name(c.Stored()))
			if c.Values != nil {
				out += fmt.Sprint(" ", c.Values)
			}
			out += "\n"
		}
		return out
	})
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
		if again, err := Parse(dressed, ""); err != nil || !reflect.DeepEqual(public(again), public(table)) {
			t.Errorf("got %+v, but from %q: %+v, %v", table, dressed, again, err)
		}
	})
}
