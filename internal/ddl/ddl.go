// Package ddl reads a CREATE TABLE of Flink, Spark or Trino, as people paste it.
package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/terms"
)

// Table is what a statement says.
type Table struct {
	Name string
	// Format is "paimon", "iceberg", "delta" or "hudi", or empty if the statement does not tell.
	Format  string
	Columns []Column
	// Key has names, and PartitionBy names or transforms, such as "day(created_at)".
	Key, PartitionBy, ClusterBy []string
	// Options may hold secrets. Of one that is given twice, the last counts.
	Options map[string]string
	// Checkpoint is the commit interval that a SET gives, as it was written.
	Checkpoint string
}

// Column is one that is stored.
type Column struct {
	// Type is in lower case, without its size or its parts.
	Name, Type string
	// Size is the first number after the type, or zero.
	Size int
}

// Statement matches a text that holds one.
var Statement = regexp.MustCompile(`(?im)^[\s;\x{feff}]*CREATE\s+((OR|REPLACE|TEMPORARY|EXTERNAL)\s+)*TABLE\s`)

// Parse reads the table with some name, or with none the only one that could be in a lakehouse. An
// error starts with a line number, if it has one.
func Parse(text, name string) (*Table, error) {
	all, err := scan(text)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	var names []string
	var catalog, checkpoint string
	for _, statement := range all.split(";") {
		rest, isTable := statement.after("table")
		switch {
		case statement.starts("set") && strings.Contains(statement.join(), "checkpointing.interval="):
			_, checkpoint, _ = strings.Cut(statement.join(), "=")
		case statement.starts("create", "catalog"):
			catalog = formatIn(optionsOf(statement)["type"])
		case statement.starts("create") && isTable:
			t, err := parseTable(rest)
			if err != nil {
				return nil, err
			}
			// A source, such as Kafka, has a connector that is no table format.
			isSource := t.Format == "" && t.Options["connector"] != ""
			if t.Format, names = cmp.Or(t.Format, catalog), append(names, t.Name); strings.EqualFold(name, t.Name) || name == "" && !isSource {
				tables = append(tables, t)
			}
		}
	}
	switch {
	case len(names) == 0:
		return nil, errors.New("there is no CREATE TABLE")
	case len(tables) == 1:
		tables[0].Checkpoint = checkpoint
		return tables[0], nil
	case len(names) == 1 && name == "":
		return Parse(text, names[0])
	}
	return nil, fmt.Errorf("pick a table with --table: %s", strings.Join(names, ", "))
}

func parseTable(ts tokens) (*Table, error) {
	if ts.starts("if", "not", "exists") {
		ts = ts[3:]
	}
	for ts.at(1).text == "." {
		ts = ts[2:]
	}
	t := &Table{Name: ts.at(0).text}
	if t.Name == "" {
		return nil, errors.New("the table has no name")
	} else if !ts[1:].starts("(") {
		return nil, fmt.Errorf("%d: %s lists no columns; give what SHOW CREATE TABLE prints", ts[0].line, t.Name)
	}
	for _, item := range ts[1].inner.split(",") {
		if err := t.addItem(item); err != nil {
			return nil, err
		}
	}
	clauses := ts[2:]
	t.Options = optionsOf(clauses)
	if rest, found := clauses.after("partitioned", "by"); found {
		for _, item := range rest.at(0).inner.split(",") {
			// As in Hive, a partition may declare its column.
			if len(item) > 1 && item[1].text != "(" {
				t.Columns, item = append(t.Columns, Column{Name: item[0].text, Type: strings.ToLower(item[1].text)}), item[:1]
			}
			t.PartitionBy = append(t.PartitionBy, item.join())
		}
	}
	if rest, found := clauses.after("cluster", "by"); found {
		t.ClusterBy = list(rest.at(0).inner.join())
	}
	t.takeOptions()
	using, _ := clauses.after("using")
	t.Format = cmp.Or(formatIn(using.at(0).text), formatIn(t.Options["connector"]), t.Format)
	switch {
	case len(t.Columns) == 0:
		return nil, fmt.Errorf("%d: %s has no column", ts[0].line, t.Name)
	case max(len(t.Columns), len(t.Key), len(t.PartitionBy)) > terms.MaxColumns:
		return nil, fmt.Errorf("%d: %s has more than the limit of %d columns", ts[0].line, t.Name, terms.MaxColumns)
	case len(t.Options) > terms.MaxKeys:
		return nil, fmt.Errorf("%d: %s has more than the limit of %d options", ts[0].line, t.Name, terms.MaxKeys)
	}
	for _, key := range t.Key {
		if !slices.ContainsFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, key) }) {
			return nil, fmt.Errorf("%d: the key names %.40q, which is no column", ts[0].line, key)
		}
	}
	return t, nil
}

func (t *Table) addItem(item tokens) error {
	rest, isKey := item.after("primary", "key")
	if isKey && (item.starts("primary") || item.starts("constraint")) {
		t.Key = list(rest.at(0).inner.join())
		return nil
	}
	// A computed column is not stored, nor is a virtual one.
	if _, virtual := item.after("virtual"); virtual || item.starts("watermark", "for") || item.starts("constraint") || item[1:].starts("as") {
		return nil
	}
	if len(item) < 2 {
		return fmt.Errorf("%d: the column %.40q has no type", item[0].line, item[0].text)
	}
	if isKey {
		t.Key = append(t.Key, item[0].text)
	}
	size, _ := strconv.Atoi(item.at(2).inner.at(0).text) // none is zero
	t.Columns = append(t.Columns, Column{item[0].text, strings.ToLower(item[1].text), size})
	return nil
}

func optionsOf(clauses tokens) map[string]string {
	options := map[string]string{}
	for i := range clauses {
		if rest := clauses[i:]; !rest.starts("with", "(") && !rest.starts("tblproperties", "(") && !rest.starts("options", "(") {
			continue
		}
		for _, item := range clauses[i+1].inner.split(",") {
			if value, found := item.after("="); found {
				options[item[:len(item)-len(value)-1].join()] = value.join()
			} else {
				options[item[0].text] = item[1:].join()
			}
		}
	}
	return options
}

// signs are the options, or their starts, that only one format has.
var signs = [][2]string{
	{"hoodie.", "hudi"}, {"precombine", "hudi"}, {"delta.", "delta"}, {"partitioned_by", "delta"}, {"deletion_vectors_enabled", "delta"},
	{"format-version", "iceberg"}, {"format_version", "iceberg"}, {"partitioning", "iceberg"}, {"write.upsert", "iceberg"}, {"write.merge", "iceberg"},
	{"bucket", "paimon"}, {"merge-engine", "paimon"}, {"changelog-producer", "paimon"}, {"deletion-vectors", "paimon"}, {"num-sorted-run", "paimon"}, {"primary-key", "paimon"},
}

// takeOptions finds the key, the partitions and the format where options give them.
func (t *Table) takeOptions() {
	first := len(signs)
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		value := t.Options[name]
		switch name = strings.ToLower(name); name {
		case "primary-key", "primarykey", "hoodie.datasource.write.recordkey.field":
			t.Key = list(value)
		case "partitioning", "partitioned_by", "partition":
			t.PartitionBy = list(value)
		}
		if i := slices.IndexFunc(signs, func(sign [2]string) bool { return strings.HasPrefix(name, sign[0]) }); i >= 0 && i < first {
			first, t.Format = i, signs[i][1]
		}
	}
	if t.Options["connector"] != "" {
		t.Format = ""
	}
}

var formatName = regexp.MustCompile(`paimon|iceberg|delta|hudi`)

func formatIn(text string) string { return formatName.FindString(strings.ToLower(text)) }

var listItem = regexp.MustCompile(`[^,()]+(\([^)]*\))?`)

func list(text string) (items []string) {
	for _, item := range listItem.FindAllString(text, -1) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
