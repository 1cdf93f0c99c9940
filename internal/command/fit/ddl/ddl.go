// Package ddl reads a CREATE TABLE of Flink, Spark, Hive, Trino, MySQL or PostgreSQL, as people paste it.
package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/storage/terms"
)

// Table is what the statements say.
type Table struct {
	Name string
	// Format is "paimon", "iceberg", "delta" or "hudi", or empty if the statement does not tell.
	Format string
	// InDatabase says that the table is in no lake, but in a database such as MySQL or PostgreSQL.
	InDatabase bool
	// MergesOnRead says that its writer or its input format has it so, whatever the options say.
	MergesOnRead bool
	Columns      []Column
	// Key has names, and PartitionBy names or transforms, such as "day(created_at)".
	Key, PartitionBy, ClusterBy []string
	// Options may hold secrets. Of one that is given twice, the last counts.
	Options map[string]string
	// Checkpoint is the commit interval that a SET gives, as it was written.
	Checkpoint string

	line int
	// clauses follow the columns.
	clauses tokens
	// Only a database enforces a key, and Flink's DDL says that it does not.
	keyEnforced, ofFlink bool
}

// script is what the statements so far have made.
type script struct {
	tables              []*Table
	named               map[string]*Table
	types               map[string]Column
	catalog, checkpoint string
	// noColumns is the error of the first table that lists none.
	noColumns error
}

// Parse reads the table with some name, or with none the only one that could be in a lakehouse.
// An error may be a [LineError].
func Parse(text, name string) (*Table, error) {
	all, err := statements(text)
	if err != nil {
		return nil, err
	}
	s := &script{named: map[string]*Table{}, types: map[string]Column{}}
	for _, statement := range all {
		if err := s.run(statement); err != nil {
			return nil, err
		}
	}
	t, err := s.pick(name)
	if err != nil {
		return nil, err
	}
	t.Checkpoint = s.checkpoint
	return t, t.finish(s.catalog)
}

func (s *script) run(statement tokens) error {
	switch rest, _ := statement.after("table"); {
	case statement.starts("set"):
		_, s.checkpoint, _ = strings.Cut(statement.join(), "=")
	case statement.starts("create", "catalog"):
		s.catalog = formatIn(optionsOf(statement)["type"])
	case statement.starts("create", "type") || statement.starts("create", "domain"):
		definition, _ := statement.after("as")
		c := typeOf(definition, s.types)
		if definition.at(0).isGroup() {
			c = Column{Type: "row"}
		}
		s.types[strings.ToLower(statement[2:].unqualified().at(0).text)] = c
	case statement.starts("alter"):
		return s.alter(rest.without("if", "exists").without("only").unqualified())
	default:
		return s.create(rest.without("if", "not", "exists").unqualified())
	}
	return nil
}

func (s *script) create(ts tokens) error {
	// The name's other parts may be a program's placeholders, such as ${catalog}.
	if columns := slices.IndexFunc(ts, token.isGroup); columns > 0 {
		ts = ts[columns-1:]
	}
	t := &Table{Name: ts.at(0).text, line: ts.at(0).line}
	if t.Name == "" || !ts.at(1).isGroup() {
		s.noColumns = cmp.Or(s.noColumns, lineErrorf(t.line, "%s lists no columns; give what SHOW CREATE TABLE prints", t.Name))
		return nil
	}
	t.clauses, t.Options = ts[2:], optionsOf(ts[2:])
	items := ts[1].inner.items()
	if rest, found := t.clauses.after("partitioned", "by"); found {
		for _, item := range rest.at(0).inner.items() {
			// As in Hive, a partition may declare its column.
			if len(item) > 1 && !item[1].isGroup() {
				items, item = append(items, item), item[:1]
			}
			t.PartitionBy = append(t.PartitionBy, item.join())
		}
	}
	for _, item := range items {
		if err := t.addItem(item, s.types); err != nil {
			return err
		}
	}
	// A client may echo a statement, and a script may make its table anew.
	if earlier := s.named[strings.ToLower(t.Name)]; earlier != nil && earlier.Options["connector"] == t.Options["connector"] {
		*earlier = *t
		return nil
	}
	s.tables, s.named[strings.ToLower(t.Name)] = append(s.tables, t), t
	return nil
}

// alter follows what dumps and migrations add afterwards: a key, columns and properties.
func (s *script) alter(ts tokens) error {
	t := s.named[strings.ToLower(ts.at(0).text)]
	if t == nil {
		return nil
	}
	if fields, found := ts.after("set", "identifier", "fields"); found {
		t.Key = list(fields.join())
		return nil
	}
	for _, action := range ts[1:].items() {
		switch rest := action[1:].without("column").without("columns").without("if", "not", "exists").without("if", "exists"); {
		case action.starts("set", "tblproperties"):
			maps.Copy(t.Options, optionsOf(action))
		case action.starts("drop", "column"):
			t.Columns = slices.DeleteFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, rest.at(0).text) })
		case action.starts("add") && !rest.isAny("partition generated"):
			if rest.at(0).isGroup() {
				rest = rest[0].inner
			}
			for _, item := range rest.items() {
				if err := t.addItem(item, s.types); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *script) pick(name string) (*Table, error) {
	var names []string
	var fitting []*Table
	for _, t := range s.tables {
		names = append(names, t.Name)
		// A source, such as Kafka, has a connector that is no table format.
		isSource := t.Options["connector"] != "" && formatIn(t.Options["connector"]) == ""
		if strings.EqualFold(name, t.Name) || name == "" && (!isSource || len(s.tables) == 1) {
			fitting = append(fitting, t)
		}
	}
	switch {
	case len(names) == 0:
		return nil, cmp.Or(s.noColumns, errors.New("there is no CREATE TABLE"))
	case len(fitting) == 1:
		return fitting[0], nil
	}
	return nil, fmt.Errorf("pick a table with --table: %s", strings.Join(names, ", "))
}

// finish works out what the clauses and options mean, and checks the whole.
func (t *Table) finish(catalog string) error {
	if rest, found := t.clauses.after("cluster", "by"); found {
		t.ClusterBy = list(rest.at(0).inner.join())
	}
	using, hasUsing := t.clauses.after("using")
	handler, _ := t.clauses.after("stored", "by")
	reader, _ := t.clauses.after("inputformat")
	inputFormat := strings.ToLower(reader.at(0).text)
	t.Format = cmp.Or(formatIn(using.at(0).text), formatIn(handler.at(0).text), formatIn(inputFormat), t.Format, t.takeOptions(), catalog)

	_, hasEngine := t.clauses.after("engine")
	t.InDatabase = t.Format == "" && (t.keyEnforced || hasEngine)
	switch t.Format {
	case "iceberg": // Flink writes delete files for a table with a key
		t.MergesOnRead = t.ofFlink && !hasUsing
	case "hudi":
		t.MergesOnRead = strings.Contains(inputFormat, "realtime") || t.Options["hoodie.query.as.ro.table"] == "true"
	}

	switch {
	case len(t.Columns) == 0:
		return lineErrorf(t.line, "%s has no column", t.Name)
	case max(len(t.Columns), len(t.Key), len(t.PartitionBy)) > terms.MaxColumns:
		return lineErrorf(t.line, "%s has more than the limit of %d columns", t.Name, terms.MaxColumns)
	case len(t.Options) > terms.MaxKeys:
		return lineErrorf(t.line, "%s has more than the limit of %d options", t.Name, terms.MaxKeys)
	}
	for _, key := range t.Key {
		if !slices.ContainsFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, key) }) {
			return lineErrorf(t.line, "the key names %.40q, which is no column", key)
		}
	}
	return nil
}
