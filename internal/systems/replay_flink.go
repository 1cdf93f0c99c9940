package systems

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// InputFolder is the folder of a warehouse that has the engines' input, and the files that Flink's jobs keep for themselves.
const InputFolder = "wabench-input"

func flinkSQL(texts ...string) (all []Statement) {
	for _, text := range texts {
		all = append(all, Statement{Text: text, Flink: true})
	}
	return all
}

func flinkString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func pythonURIs(batches []Batch) string {
	var uris []string
	for _, b := range batches {
		uris = append(uris, strconv.Quote(b.URI))
	}
	return "[" + strings.Join(uris, ", ") + "]"
}

// flinkTable is a table that a Flink job writes, and that Spark loads, maintains and reads.
type flinkTable struct {
	Deployment
	// catalog holds the options of Flink's catalog, and hints those of the INSERT, each as SQL.
	catalog, hints string
	// signal is a file that each commit ends by changing.
	signal string
}

// writes has Flink make the table and its commits.
func (t flinkTable) writes(r *Replay, s *settings, scripts []Script, site Site) {
	catalog := quoted("", "lab_"+site.Table)
	r.Create = slices.Concat(
		flinkSQL(fmt.Sprintf("CREATE CATALOG IF NOT EXISTS %s WITH (%s)", catalog, t.catalog), "USE CATALOG "+catalog),
		statementsOf(scripts, "flink", "create"), r.Create)
	r.Table, r.Insert = t.sqlName(), insertChanges(t.sqlName()+" /*+ OPTIONS("+t.hints+") */", columnList(s.Schema, ""))
	table, insert := r.Table, r.Insert
	r.Start = func(batches []Batch) []Statement {
		return python("start(%q, %q, %s)", table, insert, pythonURIs(batches))
	}
	r.Commit = func(Batch) []Statement { return python("checkpoint(%q)", t.signal) }
	r.Stop, r.Drop, r.Refresh = python("stop()"), flinkSQL("DROP TABLE "+t.sqlName()), sql("REFRESH TABLE "+t.sqlName())
}

func replayIcebergUpserts(system System, p *Parts, site Site) Replay {
	r, d := replayIceberg(system, p, site)
	flinkTable{
		Deployment: d, signal: site.Location() + "/metadata/version-hint.text",
		catalog: "'type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = " + flinkString(site.Warehouse+"/"+site.Database+".db"),
		hints:   fmt.Sprintf("'write-parallelism' = '%d'", p.settings.Environment.Writers),
	}.writes(&r, p.settings, system.Scripts(p, d), site)
	// The manifests of a checkpoint's state would otherwise come and go while the table is counted.
	r.Create = append(r.Create, flinkSQL(fmt.Sprintf("ALTER TABLE %s SET ('flink.manifests.location' = %s)",
		d.sqlName(), flinkString(site.Warehouse+"/"+InputFolder)))...)
	return r
}

func replayPaimon(system System, p *Parts, site Site) Replay {
	d := site.deployment()
	r := sparkTable{p.settings, d.sqlName()}.replay("")
	// No commit may expire by the wall clock.
	const never = "36500 d"
	r.Create = append(r.Create, sql("SET `spark.paimon."+paimonRetention.name+"` = "+never,
		// The load would otherwise open a dynamic bucket for each of Spark's 200 partitions.
		fmt.Sprint("SET `spark.paimon.dynamic-bucket.assigner-parallelism` = ", p.settings.Environment.Writers))...)
	signal := site.Warehouse + "/" + InputFolder + "/committed-" + site.Table
	hints := fmt.Sprintf("'sink.parallelism' = '%d', '%s' = '%s'", p.settings.Environment.Writers, paimonRetention.name, never)
	if !site.Live {
		hints += ", 'commit.force-compact' = 'true', 'commit.custom-listeners' = 'wabench', 'wabench.signal' = " + flinkString(signal)
	}
	flinkTable{
		Deployment: d, hints: hints, signal: signal,
		catalog: "'type' = 'paimon', 'warehouse' = " + flinkString(site.Warehouse) + ", 'default-database' = " + flinkString(d.Database),
	}.writes(&r, p.settings, system.Scripts(p, d), site)
	if site.PaimonAPI {
		r.Start = func(batches []Batch) []Statement {
			return python("start_api(%q, %s)", site.Location(), pythonURIs(batches))
		}
		r.Commit = func(Batch) []Statement { return python("commit_api()") }
	}
	load, name := r.Load, sparkString(d.Database+"."+d.Table)
	r.Load = func(l Load) []Statement {
		return append(load(l), sql("CALL sys.compact(table => "+name+", compact_strategy => 'full')")...)
	}
	r.Expire = func(before time.Time) []Statement {
		return sql(fmt.Sprintf("CALL sys.expire_snapshots(table => %s, older_than => %s)", name, sqlTime(before)))
	}
	return r
}
