package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/command/inspect"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/storage/terms"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/internal/workload/changefile"
	"github.com/wabench/wabench/scenarios"
)

func fromTable(ctx context.Context, table *inspect.Table, o Options) (*Scenario, error) {
	if err := o.onlyForChanges("a table"); err != nil {
		return nil, err
	}
	result, err := table.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	a, run := table.Activity(), result.Runs[0]
	d := newDraft(table.Name, fmt.Sprintf("a table in %s, with %d commits of changes in its history", a.Info.Format, len(a.Commits)))
	if live, known := run.Metrics["live_rows"]; known {
		d.rows(o.Rows, int64(live), "")
	} else {
		d.rows(o.Rows, a.StoredRows, "Only a scan could count the rows. These are the stored ones, some perhaps replaced, with a file that has no count going by its size.")
	}
	if err := writeStoredColumns(ctx, d, table, a, o.Key); err != nil {
		return nil, err
	}
	d.partitions(a.Info.PartitionBy, int(run.Metrics["partitions"]))
	targetBytes := max(int64(run.Metrics["target_file_bytes"]), 1<<10)
	if f := a.Largest; f != nil && 4*f.SizeBytes < targetBytes && 4*f.SizeBytes < int64(run.Metrics["data_file_bytes"]) {
		d.ask("This is the table's target, or the default, yet its largest file has %s. Does the writer set another?", units.FormatSize(float64(f.SizeBytes)))
	}
	d.line("file_size = %q", units.ExactSize(targetBytes))
	pasted := systems.SortPasted(a.Info.Format, run.System, a.Info.Properties)
	merges := writeMerge(d, pasted)
	d.line("\n[[phases]]\nname = \"stream\"")
	writeHistory(d, a.Commits, merges)
	d.systems(a.Info.Format, pasted)
	return d.finish(result.Warnings)
}

// writeStoredColumns samples the largest data file.
func writeStoredColumns(ctx context.Context, d *draft, table *inspect.Table, a inspect.Activity, key []string) error {
	s := &sample{Types: changefile.Types{Reader: new(changefile.Reader)}}
	s.Dates, s.Decimal = terms.DayFirst, terms.Point // of texts, which do not count as either
	var facts changefile.DataFacts
	if f := a.Largest; f != nil && strings.HasSuffix(f.Path, ".parquet") {
		file, sizeBytes, err := table.OpenFile(f)
		if err != nil {
			return err
		}
		defer file.Close()
		data := changefile.DataFile{Name: f.Path, Content: file, SizeBytes: sizeBytes, ColumnOf: a.Info.ColumnOf}
		facts, err = s.ReadDataFile(ctx, data, sampleRows, func(c *changefile.Change) error {
			s.keep(c)
			return s.Add(c)
		})
		if err = cmp.Or(err, s.Settle()); err != nil {
			return err
		}
	}
	s.codec = writeCodec(d, facts.Codec)
	// isIn says whether one of the sample's columns is among some of the table's, or part of one.
	isIn := func(among []string, column int) bool {
		return slices.ContainsFunc(among, func(written string) bool {
			return changefile.Name(written) == changefile.Name(facts.Owners[column]) || changefile.Name(written) == s.Columns[column]
		})
	}
	if recorded := cmp.Or(a.Info.Properties["primary-key"], a.Info.Properties["hoodie.table.recordkey.fields"]); key == nil && recorded != "" {
		key = strings.Split(recorded, ",")
	} else if key == nil && len(s.Columns) > 0 {
		first := 0
		for first < len(s.Columns)-1 && isIn(a.Info.PartitionBy, first) {
			first++
		}
		key = facts.Owners[first : first+1]
		d.ask("The table names no key, so its first column, %s, is taken for one. Fit again with --key if it is another.", key[0])
	}
	var keys []int
	for i := range s.Columns {
		if isIn(key, i) && !isIn(a.Info.PartitionBy, i) {
			keys = append(keys, i)
		}
	}
	if len(keys) == 0 && len(s.rows) > 0 {
		return fmt.Errorf("the table's data files have no column %s for the key; they have %s", strings.Join(key, ", "), strings.Join(s.Columns, ", "))
	}
	// Close keys compress to a few bytes in any order.
	kind := func(keyBytes float64) string {
		if keyBytes < 5 {
			return "ordered"
		}
		return unorderedKeys(keyBytes)
	}
	return s.writeColumns(d, keys, scenarios.Phase{Mix: scenarios.Mix{Update: 1}}, kind, func(column int) bool { return !isIn(a.Info.PartitionBy, column) })
}

// nearestCodecs gives the scenario's codec for each of Parquet's.
var nearestCodecs = map[string]string{
	"zstd": "zstd", "snappy": "snappy", "gzip": "gzip", "uncompressed": "none", "lz4": "snappy", "lz4_raw": "snappy", "lzo": "snappy", "brotli": "gzip",
}

// writeCodec gives all systems that of the table's files, and returns it.
func writeCodec(d *draft, stored string) string {
	codec, known := nearestCodecs[stored]
	switch {
	case !known:
		d.ask("No Parquet file showed the table's codec. Give it, since all sizes depend on it.")
		codec = "zstd"
	case codec != stored && codec != "none":
		d.ask("The table's codec is %s, which the lab does not have. This is the nearest.", stored)
	}
	d.line("codec = %q", codec)
	return codec
}

// changesOf tells a commit's kinds of change as far as its files can. sure is false if their number is only a lower bound.
func changesOf(c inspect.Commit) (m scenarios.Mix, sure bool) {
	changed, gained, tombstones := float64(c.Changed), float64(c.Added-c.Removed), float64(c.Tombstones)
	switch {
	case c.Blind:
		return scenarios.Mix{Update: float64(c.Added) - tombstones, Delete: tombstones}, true
	case c.Marked > 0:
		// Each change adds a row, marks one, or both. Rows that went with their whole file were marked too.
		added, marked := float64(c.Added), float64(c.Marked+c.Removed)
		m.Update = min(added, marked)
		if c.Changed >= 0 {
			m.Update = min(max(added+marked-changed, 0), m.Update)
		}
		m.Insert, m.Delete = added-m.Update, marked-m.Update
		return m, true
	}
	m.Insert, m.Delete = max(gained, 0), max(-gained, 0)+tombstones
	m.Update = max(changed-m.Insert-m.Delete, float64(c.Logged)-tombstones)
	return m, c.Changed >= 0 || c.Removed == 0
}

func writeHistory(d *draft, commits []inspect.Commit, merges bool) {
	if len(commits) < 2 {
		writeGuessedPhase(d, "The history has too few commits to tell the rate and the mix.", 0, merges)
		return
	}
	var mix scenarios.Mix
	var gaps, touched, uniform []float64
	allSure, blind := true, false
	for i, c := range commits[1:] {
		m, sure := changesOf(c)
		mix.Insert, mix.Update, mix.Delete, allSure, blind = mix.Insert+m.Insert, mix.Update+m.Update, mix.Delete+m.Delete, allSure && sure, blind || c.Blind
		gaps = append(gaps, max(c.Time.Sub(commits[i].Time).Seconds(), 0))
		if even := c.UniformTouch(m.Update + m.Delete); !math.IsNaN(even) && c.Touched > 0 {
			touched, uniform = append(touched, c.Touched), append(uniform, even)
		}
	}
	span := max(commits[len(commits)-1].Time.Sub(commits[0].Time), time.Second)
	every := max(time.Duration(rounded(series.Quantile(0.5, gaps), 2)*float64(time.Second)).Round(time.Millisecond), 100*time.Millisecond)
	if !allSure {
		d.ask("Commits that copy files do not record how many rows they changed, so the rate and the mix assume one update for each insert. Give your own.")
		mix.Update = max(mix.Update, mix.Insert, float64(len(commits)))
	} else if blind {
		d.ask("This writer does not know an insert from an update, so the mix has only the latter. Give your own.")
	}
	d.say("The history covers %s. A key counts once in a commit, and where the table does not tell, only the balance of inserts and deletes shows.", units.FormatDuration(span))
	d.pace(span, every, max(mix.Insert+mix.Update+mix.Delete, 1)/span.Seconds())
	if merges {
		mix.Delete = 0
	}
	mix.Update = max(mix.Update, 1-mix.Insert-mix.Delete)
	d.mix(mix)
	l, seen := scenarios.Locality{}, series.Quantile(0.5, touched)
	switch even := series.Quantile(0.5, uniform); {
	case blind || len(touched) == 0:
		d.ask("The commits do not show which files their changes fall in. " + askLocality)
	case seen > 0.9:
		d.ask("A commit touches nearly all files, which any scattered changes would. " + askLocality)
	case !allSure || seen < 0.7*even:
		d.ask("A commit touches the files of %s of the rows, which are taken for the newest. Give the share of changes that fall elsewhere, which decides what copy-on-write costs.", percent(seen))
		l = scenarios.Locality{Kind: "recent", Window: scenarios.Window{Share: seen}, Share: 1}
	default:
		d.say("A commit touches the files of %s of the rows, and uniform changes would touch %s.", percent(seen), percent(even))
	}
	d.locality(l)
}
