package systems

import (
	"encoding/json"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/delta"
	"github.com/wabench/wabench/internal/table/iceberg"
	"github.com/wabench/wabench/internal/table/layout"
)

const (
	xtableTarget = "xtable.targetFormats"
	uniForm      = "delta.universalFormat.enabledFormats"
)

// source is a system as XTable and UniForm see it.
type source struct {
	format string
	// lost, unless empty, says why a second layout could not hold the table's rows.
	lost string
}

const (
	losesDeletes = "only data files are carried over, so the copy would bring back the rows that deletes and vectors take away"
	losesLogs    = "logs are not carried over, so the copy would be stale"
	losesLevels  = "only fully compacted files of a primary-key table are carried over, so the copy would be stale"
	notASource   = "XTable does not read this format"
)

func (from source) component() component {
	targets := Option{Default: off, kind: choice("iceberg", "delta", "hudi")}
	options := []Option{targets}
	options[0].Name, options[0].Doc = xtableTarget, "Also publish each commit as iceberg or delta, over the same data files"
	options[0].setIn = "XTable's sync job"
	if from.format == "delta" {
		options = append(options, targets)
		options[1].Name, options[1].Doc = uniForm, "The same by UniForm, as iceberg"
	}
	return component{options: options, build: func(s *settings, p *Parts) {
		for _, o := range options {
			switch target := get[string](s, o.Name); {
			case target == "":
			case from.lost != "":
				s.fail(o.Name, "this table cannot be published: %s", from.lost)
			case target == from.format:
				s.fail(o.Name, "the table is in that format already")
			case target == "hudi":
				s.fail(o.Name, "the lab cannot publish as Hudi, which finds such files through its metadata table")
			case p.OpenPublished != nil:
				s.fail(o.Name, "give this or %s, not both", xtableTarget)
			default:
				publish(s.Schema, p, target)
			}
		}
	}}
}

// publish adds a layout with its format's default options.
func publish(schema rows.Schema, p *Parts, target string) {
	own := p.NewLayout
	p.OpenPublished, p.Unvalidated = delta.Open, "the second layout is not replayed"
	second := func(c layout.Config) layout.Published {
		return layout.Published{Copy: delta.New(c, delta.Options{
			Writer: delta.Spark, Codec: "snappy", IndexedColumns: delta.DefaultIndexedColumns, PrefixRunes: delta.DefaultPrefixRunes,
			CheckpointInterval: delta.Spark.DefaultCheckpointInterval(), FileRetention: delta.DefaultFileRetention, LogRetention: delta.DefaultLogRetention, CleanLog: true,
		})}
	}
	if target == "iceberg" {
		p.OpenPublished, second = iceberg.Open, func(c layout.Config) layout.Published {
			return layout.Published{Expires: true, Copy: iceberg.New(c, iceberg.Options{
				Version: 2, MergeManifests: true, MinCountToMerge: 100, ManifestBytes: 8 << 20, PreviousVersions: 100, MinSnapshots: 1, UseStartingSequence: true,
				Properties: map[string]string{"schema.name-mapping.default": nameMapping(schema, p.Encoding.Data.Fields)},
			})}
		}
	}
	p.NewLayout = func(c layout.Config) layout.Layout {
		table := own(c)
		c.Borrows = true
		both := second(c)
		both.Layout = table
		return both
	}
}

// nameMapping lets Iceberg read files that have no field ids. A format's own columns get ids that the
// table does not use, since pyiceberg refuses a column that the mapping lacks.
func nameMapping(schema rows.Schema, stored []rows.Field) string {
	type mapped struct {
		ID    int      `json:"field-id"`
		Names []string `json:"names"`
	}
	var all []mapped
	for _, f := range slices.Concat(schema.Fields, stored) {
		if !slices.ContainsFunc(all, func(m mapped) bool { return m.Names[0] == f.Name }) {
			all = append(all, mapped{len(all) + 1, []string{f.Name}})
		}
	}
	text, _ := json.Marshal(all) // numbers and strings always encode
	return string(text)
}
