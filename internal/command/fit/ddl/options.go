package ddl

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

func optionsOf(clauses tokens) map[string]string {
	options := map[string]string{}
	for i := range clauses {
		if !clauses[i:].isAny("with tblproperties serdeproperties options") || !clauses.at(i+1).isGroup() {
			continue
		}
		for _, item := range clauses[i+1].inner.items() {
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

// takeOptions finds the key and the partitions where options give them, and returns the format that they point to.
func (t *Table) takeOptions() (format string) {
	first := len(signs)
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		value := t.Options[name]
		switch name = strings.ToLower(name); name {
		case "primary-key", "primarykey", "hoodie.datasource.write.recordkey.field", "hoodie.table.recordkey.fields":
			t.Key = list(value)
		case "partitioning", "partitioned_by", "partition":
			t.PartitionBy = list(value)
		}
		if i := slices.IndexFunc(signs, func(sign [2]string) bool { return strings.HasPrefix(name, sign[0]) }); i >= 0 && i < first {
			first, format = i, signs[i][1]
		}
	}
	if connector := t.Options["connector"]; connector != "" {
		return formatIn(connector)
	}
	return cmp.Or(formatIn(t.Options["table_type"]), formatIn(t.Options["spark.sql.sources.provider"]), format)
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
