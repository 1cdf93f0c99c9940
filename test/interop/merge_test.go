package interop

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/scenarios"
)

// combine applies a table's merge rule to a key's row, which is nil if there is none, and its next version.
func combine(table scenarios.Table, old, next row) row {
	isLate := func(by string) bool { return by != "" && next[by].compare(old[by]) < 0 }
	switch {
	case old == nil || table.Merge == "deduplicate" && !isLate(table.Sequence):
		return next
	case table.Merge == "deduplicate" || table.Merge == "first-row":
		return old
	}
	merged := maps.Clone(old)
	for _, c := range table.Columns {
		by := c.Sequence
		if slices.ContainsFunc(table.Columns, func(other scenarios.Column) bool { return other.Sequence == c.Name }) {
			by = c.Name
		}
		if by == "" {
			merged[c.Name] = aggregate(cmp.Or(c.Aggregate, "last_non_null_value"), old[c.Name], next[c.Name])
		} else if !next[by].null() && !isLate(by) {
			merged[c.Name] = next[c.Name]
		}
	}
	return merged
}

func aggregate(function string, old, next value) value {
	switch {
	case function == "first_value":
		return old
	case function == "last_value" || old.null():
		return next
	case next.null() || function == "first_non_null_value":
		return old
	case function == "sum":
		old.number += next.number
		return old
	case function == "min" && old.compare(next) < 0 || function == "max" && old.compare(next) > 0:
		return old
	}
	return next
}

const late = `phases.churn.late={ share = "30%", by = "20 min" }`

var mergeRules = map[string][]string{
	"first-row": {"table.merge=first-row"},
	"sequence":  {`table.columns=[{ name = "at", type = "timestamp" }, { name = "price", type = "decimal", nulls = "30%" }]`, "table.sequence=at", late},
	"partial-update": {"table.merge=partial-update", late, `phases.churn.columns=[["at", "price", "n"], ["text"], ["text", "x"]]`, `table.columns=[
		{ name = "at", type = "timestamp" }, { name = "price", type = "decimal", nulls = "30%", sequence = "at" }, { name = "n", type = "int", sequence = "at" },
		{ name = "text", type = "string", nulls = "50%" }, { name = "x", type = "double" }]`},
	"aggregation": {"table.merge=aggregation", `table.columns=[
		{ name = "n", type = "int", aggregate = "sum" }, { name = "price", type = "decimal", nulls = "30%", aggregate = "sum" },
		{ name = "x", type = "double", nulls = "30%", aggregate = "min" }, { name = "text", type = "string", aggregate = "max" },
		{ name = "a", type = "int", nulls = "50%", aggregate = "first_value" }, { name = "b", type = "int", nulls = "50%", aggregate = "first_non_null_value" },
		{ name = "c", type = "int", nulls = "50%", aggregate = "last_value" }, { name = "d", type = "int", nulls = "50%" }]`},
}

func keepMerged(t *testing.T, system, rule string, sets ...string) kept {
	t.Helper()
	return keep(t, system, slices.Concat(mergeRules[rule], sets, []string{"phases.churn.mix={ insert = 1, update = 4 }", "phases.churn.commits=23", "reads=[]"}))
}

// These systems have combined each change with its old row, so their readers need no rule.
func TestReadersReturnRowsThatTheWriterMerged(t *testing.T) {
	t.Parallel()
	for rule := range mergeRules {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			k := keepMerged(t, "iceberg-eq", rule)
			wantRows(t, rule, icebergGo(t, k.dir, []filter{{}})[0], k.last())
		})
	}
}

func TestLongSparkMergesAsTheLabDoes(t *testing.T) {
	session := startEngine(t, engines.Paimon, t.TempDir())
	for rule := range mergeRules {
		for _, system := range []string{"paimon", "paimon-dv"} {
			if rule == "first-row" && system == "paimon-dv" {
				continue // Paimon has no such table
			}
			k := keepMerged(t, system, rule, option("bucket=2"))
			if k.run.Metrics["merge_width"] < 2 && rule != "first-row" {
				t.Errorf("%s, %s: nothing is left for the reader to merge", system, rule)
			}
			wantRows(t, system+", "+rule, sparkRows(t, session, "paimon", k), k.last())
		}
	}
}
