// Package systems says what each system is made of: a strategy and its compactor, a layout and
// its file encoding, and the table from upstream's option names to those parts. Nothing outside
// this package knows one system from another.
package systems

import (
	"slices"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/table/release"
)

// All lists the built-in systems.
var All = []System{
	{Name: "paimon", Alias: "lsm", Summary: "LSM with universal compaction", Follows: "Paimon " + release.Paimon + ", primary-key table",
		format: paimonFormat, policy: universal(false), engine: paimonEngine, source: source{lost: losesLevels}},
	{Name: "lsm-leveled", Summary: "LSM with classic leveling", Follows: "LevelDB and RocksDB, in Paimon's layout",
		format: paimonFormat, policy: leveled, engine: rocksDBEngine, source: source{lost: losesLevels}},
	{Name: "iceberg-cow", Alias: "cow", Summary: "copy-on-write", Follows: "Iceberg " + release.Iceberg + " v2, Spark MERGE",
		format: icebergTable(2), policy: copyOnWrite, engine: icebergOnSpark(false), source: source{format: "iceberg"}},
	{Name: "iceberg-mor", Alias: "mor", Summary: "merge-on-read, position deletes", Follows: "Iceberg " + release.Iceberg + " v2, Spark MERGE",
		format: icebergTable(2), policy: positionDeletes, engine: icebergOnSpark(true), source: source{lost: losesDeletes}},
	{Name: "iceberg-eq", Summary: "merge-on-read, equality deletes", Follows: "Iceberg " + release.Iceberg + " v2, Flink upsert",
		format: icebergTable(2), policy: equalityDeletes, engine: icebergOnFlink, source: source{lost: losesDeletes}},
	{Name: "iceberg-dv", Alias: "dv", Summary: "merge-on-read, deletion vectors", Follows: "Iceberg " + release.Iceberg + " v3, Spark MERGE",
		format: icebergTable(3), policy: deletionVectors, engine: icebergOnSpark(true), source: source{lost: losesDeletes}},
	{Name: "paimon-dv", Summary: "LSM with deletion vectors", Follows: "Paimon " + release.Paimon + ", deletion vectors",
		format: paimonFormat, policy: universal(true), engine: paimonEngine, source: source{lost: losesDeletes}},
	{Name: "delta-cow", Summary: "copy-on-write", Follows: "Delta " + release.Delta + ", Spark MERGE",
		format: sparkDeltaFormat(false), policy: sparkMerge(false), engine: deltaOnSpark(false), source: source{format: "delta"}},
	{Name: "delta-dv", Summary: "merge-on-read, deletion vectors", Follows: "Delta " + release.Delta + ", Spark MERGE",
		format: sparkDeltaFormat(true), policy: sparkMerge(true), engine: deltaOnSpark(true), source: source{format: "delta", lost: losesDeletes}},
	{Name: "delta-rs", Summary: "copy-on-write", Follows: "delta-rs, deltalake " + release.DeltaRS + " merge",
		format: deltaRSFormat, policy: deltaRSMerge, engine: deltaRSEngine, source: source{format: "delta"}},
	{Name: "hudi-cow", Summary: "copy-on-write in file groups", Follows: "Hudi " + release.Hudi + ", Spark upsert",
		format: hudiTable(false), policy: hudiUpsert(false), engine: hudiOnSpark(false), source: source{format: "hudi"}},
	{Name: "hudi-mor", Summary: "merge-on-read, logs in file groups", Follows: "Hudi " + release.Hudi + ", Spark upsert",
		format: hudiTable(true), policy: hudiUpsert(true), engine: hudiOnSpark(true), source: source{lost: losesLogs}},
	{Name: "ducklake", Summary: "merge-on-read, with inlining", Follows: "DuckLake 1.0, DuckDB " + release.DuckDB + " MERGE",
		format: duckFormat, policy: duckMerge, engine: duckEngine, source: source{lost: notASource}},
	{Name: "fluss", Summary: "log and key store, tiered to an LSM", Follows: "Fluss 0.9, tiered to Paimon",
		format: flussFormat, policy: flussTiers, engine: flussEngine, source: source{lost: notASource}},
}

// System is a way of storing a table, before its options are chosen.
type System struct {
	Name, Alias      string
	Summary, Follows string
	// format gives the layout and the encoding, and policy the strategy and the compactor.
	format, policy component
	// engine is empty in a plug-in.
	engine engine
	source source
}

// component is half of a system.
type component struct {
	options []Option
	// follows holds real options that the lab models at one value only.
	follows map[string]string
	// upstream lists real options, modelled or not. A final * stands for any ending.
	upstream []string
	build    func(*settings, *Parts)
}

// Find looks a system up by name or alias.
func Find(among []System, name string) (System, bool) {
	i := slices.IndexFunc(among, func(s System) bool { return s.Name == name || s.Alias != "" && s.Alias == name })
	if i < 0 {
		return System{}, false
	}
	return among[i], true
}

// Names lists the names and aliases of systems.
func Names(of []System) []string {
	var names []string
	for _, s := range of {
		if names = append(names, s.Name); s.Alias != "" {
			names = append(names, s.Alias)
		}
	}
	return names
}

// Options lists the options that the system models.
func (s System) Options() []Option {
	return slices.Concat(s.format.options, s.policy.options, s.source.component().options)
}

// Lend returns a system with this one's layout and encoding, and another strategy and compactor.
func (s System) Lend(name string, strategy formats.Strategy, compactor formats.Compactor) System {
	return System{
		Name: name, Follows: "a plug-in, in the layout of " + s.Name, format: s.format, source: source{lost: "the lab does not know what a plug-in writes"},
		policy: component{build: func(_ *settings, p *Parts) { p.Strategy, p.Compactor = strategy, compactor }},
	}
}

// Timing says when a system compacts.
type Timing uint8

// The timings.
const (
	// Scheduled systems compact the whole table, in one commit, when maintenance says so.
	Scheduled Timing = iota
	// WithCommits systems pick a job at a commit, and publish its result with a later one.
	WithCommits
	// Continuous systems pick whenever a compactor is free, and publish at once.
	Continuous
)

// Round is a compaction that follows some commits, of the shards written since its last turn.
type Round struct {
	Compactor formats.Compactor
	// It is due after every so many commits, or with the first one in each period.
	EveryCommits int
	Every        time.Duration
	Writer       Wait
	// Logs says that it brings the changelog up to date.
	Logs bool
}

// Wait says what a writer does about a [Round].
type Wait uint8

// The ways.
const (
	// Blocks is a writer that runs the round itself, once the commit shows.
	Blocks Wait = iota
	// Awaits is one whose commit ends only with the round.
	Awaits
	// GoesOn leaves it to others.
	GoesOn
)

// Parts is a system with its options applied.
type Parts struct {
	Strategy formats.Strategy
	// Compactor is nil if there is none.
	Compactor formats.Compactor
	Timing    Timing
	// Awaits says that a commit's rows show only once the jobs that it starts have ended, and that
	// it waits for them.
	Awaits bool
	// Concurrent says that scheduled maintenance never keeps the writer out.
	Concurrent bool
	Rounds     []Round
	// Whole is nil unless Strategy's reads leave out logs. It then reads them too.
	Whole formats.Strategy
	// LogsInCompactions says that compactions write the changelog, and LogsBefore that it has old rows.
	LogsInCompactions, LogsBefore bool

	NewLayout func(layout.Config) layout.Layout
	// Open reads the stored table back, and OpenPublished, unless nil, its second layout.
	Open, OpenPublished layout.Open
	Encoding            plane.Encoding
	// FileBytes is the smallest target size of its data files, or zero if no option gives one.
	FileBytes int64
	// HasLevels says that the layout is an LSM's.
	HasLevels bool
	// ExpiresItself says that every commit ends with an expiry.
	ExpiresItself bool
	// NativeRetain is upstream's default retention. Retain is nil unless an option sets it.
	NativeRetain time.Duration
	Retain       *time.Duration

	// Options has the value of every modelled option.
	Options map[string]string
	// Unmodelled lists the real options that were given and have no effect.
	Unmodelled []OptionError
	// Withheld names those of them whose values must be shown nowhere: pasted options can hold secrets.
	Withheld []string
	// Notes say which of the lab's defaults that differ from upstream's are in use.
	Notes []string

	// Unvalidated, unless empty, says why the real engine cannot replay these options.
	Unvalidated string

	settings *settings
}

// Upkeep returns the compactor whose picks are the table's debt, or nil.
func (p *Parts) Upkeep() formats.Compactor {
	if p.Compactor == nil && len(p.Rounds) > 0 {
		return p.Rounds[0].Compactor
	}
	return p.Compactor
}
