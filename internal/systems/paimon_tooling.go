package systems

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/release"
)

var paimonTooling = tooling{
	driver: PaimonOnFlink, validated: "Paimon " + release.Paimon + " on Flink " + release.FlinkForPaimon, replay: replayPaimon,
	knobs: func(s *settings, scope Scope) []Knob {
		const ratio, amplification = "compaction.size-ratio", "compaction.max-size-amplification-percent"
		return []Knob{
			bucketKnob(s, "bucket"),
			countKnob(s, "num-sorted-run.compaction-trigger", scope.MaxCommits, 2, 3, 4, 5, 7, 10, 15, 20),
			sizeKnob(s, scope, largestFileBytes, "target-file-size"),
			countKnob(s, ratio, math.MaxInt32, 1, 10, 25, 50, 100),
			Ladder(get[int](s, amplification), []int{10, 25, 50, 100, 200, 400}, 0, math.MaxInt32, strconv.Itoa, amplification),
		}
	},
	scripts: func(_ System, p *Parts, d Deployment) []Script {
		s := p.settings
		properties := mergeProperties(s.Table)
		for name := range s.valuesOf(func(name string) bool { return name != "compact_strategy" }) {
			properties[name] = paimonLiteral(s.values[name], p.Options[name])
		}
		if s.isChosen("file.compression") {
			properties["file.compression"] = codec(s, "file.compression")
		}
		if get[bool](s, paimonVectors) {
			properties[paimonVectors] = "true"
		}
		upkeep := "\nThe writer compacts and expires by itself, so there is nothing to schedule."
		var maintenance []Step
		if p.CompactsOnSchedule() {
			table := "table => " + sparkString(d.Database+"."+d.Table)
			compact := fmt.Sprintf("CALL sys.compact(%s, compact_strategy => '%s')", table, s.values["compact_strategy"])
			upkeep = "\nThe writer neither compacts nor expires: schedule the procedures of the Spark script."
			maintenance = slices.Concat(
				scheduled("compact", d.CompactEvery, ".", compact),
				paimonRetention.expiry(s, d, "", "CALL sys.expire_snapshots("+table+")"))
		}
		return []Script{
			flinkScript(d, s.Schema, "Flink SQL, in a Paimon catalog (USE CATALOG it first)."+upkeep, properties),
			{"spark", "sql", append(paimonOnSpark(s.Schema, d, upkeep, maps.Clone(properties)), maintenance...)},
		}
	},
}

// paimonOnSpark creates the table and writes to it. An INSERT can delete only through a column of
// the table that holds each row's kind.
func paimonOnSpark(schema rows.Schema, d Deployment, remark string, properties map[string]string) []Step {
	properties["primary-key"] = strings.Join(primaryKey(schema), ",")
	columns := columnList(schema, "")
	var more []string
	if d.Deletes {
		const rowKind = "_row_kind"
		properties["rowkind.field"] = rowKind
		more = []string{"  " + quoted("", rowKind) + " STRING"}
		columns += ",\n  CASE WHEN " + OpColumn + " = 'D' THEN '-D' ELSE '+I' END"
	}
	return []Step{
		{Purpose: "create", Comment: "Or Spark SQL, in a Paimon catalog (USE it first)." + remark,
			Statements: sparkCreate(d, schema, "paimon", properties, more...)},
		{Purpose: "commit", Comment: "Each commit. " + describeBatch(d) + "\nThe figures assume an INSERT, which does not read the table.",
			Statements: []string{insertChanges(d.sqlName(), columns)}},
	}
}
