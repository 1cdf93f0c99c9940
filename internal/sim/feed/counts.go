package feed

import (
	"math/rand/v2"
	"sort"

	"github.com/wabench/wabench/internal/plane/cohort"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/cohorts"
	"github.com/wabench/wabench/internal/workload/locality"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// Counts is a [Source] of counts, sized on a sample of real rows.
type Counts struct {
	Sample *sizing.Sample
	Stream *cohorts.Stream

	spec *Spec
	// small is a small table of real rows, for what does not depend on a table's size.
	small *workloads.Stream
	// mutable says that there is a column for an update to change.
	mutable bool
}

// NewCounts starts a scenario's workload at its seed.
func NewCounts(spec *Spec, sample *sizing.Sample) *Counts {
	s := spec.Scenario
	c := &Counts{Sample: sample, Stream: cohorts.New(spec.Table, s.Phases, s.Seed), spec: spec}
	small := spec.Table
	small.Rows = sizing.QuantileRows
	c.small = workloads.NewStream(small, []scenarios.Phase{{Mix: scenarios.Mix{Update: 1}}}, sizing.SampleSeed)
	c.mutable = c.small.Next(timeline.Commit{Parts: []timeline.Part{{Changes: 1}}}).Altered > 0
	for _, read := range s.Reads {
		if read.Kind == "filter" && sample.Follows(c.spec.Column(read.Column)) == cohorts.ChangeTime {
			c.Stream.TrackChangeTimes()
		}
	}
	return c
}

// Queries implements [Source].
func (c *Counts) Queries(read, round int) Queries {
	given := &c.spec.Scenario.Reads[read]
	rng := rand.New(rand.NewPCG(uint64(c.spec.Scenario.Seed), uint64(round)<<32|uint64(read)))
	drawn := Queries{Read: read, List: c.small.Queries(*given, read, rng.Int()), LiveRows: c.Stream.LiveRows()}
	for i, like := range drawn.List {
		q := c.query(rng, given, like)
		q.Columns = like.Columns
		drawn.List[i] = q.Query
		drawn.ExpectedRows = append(drawn.ExpectedRows, q.Rows)
	}
	return drawn
}

// query draws a query of a read, given one that the same read has on the small table.
func (c *Counts) query(rng *rand.Rand, read *scenarios.Read, like rows.Query) cohorts.Query {
	switch read.Kind {
	case "point":
		return c.Stream.Point(rng, locality.Of(read.Locality))
	case "range":
		return c.Stream.Range(rng, locality.Of(read.Locality), read.Selectivity)
	case "filter":
		return c.filter(rng, read.Selectivity, like)
	default:
		return cohorts.Query{Rows: float64(c.Stream.LiveRows())}
	}
}

func (c *Counts) filter(rng *rand.Rand, selectivity float64, like rows.Query) cohorts.Query {
	column := like.Where.Column
	present := 1 - c.Sample.Nulls(column)
	if c.Sample.Follows(column) != cohorts.Nothing {
		q := c.Stream.Filter(rng, column, min(selectivity/max(present, selectivity), 1))
		q.Rows *= present
		return q
	}
	// An interval holds the share that was asked for, unless one value alone has more.
	values := c.Sample.Values(column)
	upTo := func(highest string) int {
		return sort.SearchStrings(values, highest+"\x00") - sort.SearchStrings(values, like.Where.Min)
	}
	share := min(selectivity, present)
	if upTo(like.Where.Min) > 1 {
		share = present * float64(upTo(like.Where.Max)) / float64(len(values))
	}
	return cohorts.Query{Query: like, Rows: float64(c.Stream.LiveRows()) * share}
}

// Load implements [Source].
func (c *Counts) Load([]Queries) (Batch, error) { return c.batchOf(c.Stream.Load(), 0), nil }

// Next implements [Source].
func (c *Counts) Next(commit timeline.Commit) (Batch, error) {
	changes, noops := c.Stream.Next(commit)
	b := c.batchOf(changes, c.blank([]timeline.Commit{commit}))
	switch {
	case c.spec.Table.Merge == "first-row":
		b.Altered = changes.Inserts
	case c.mutable:
		b.Altered = changes.Len() - noops
	default:
		b.Altered = changes.Inserts + changes.Deletes + 2*changes.Ghosts
	}
	return b, nil
}

func (c *Counts) batchOf(changes *cohorts.Changes, blank float64) Batch {
	const batchBytes, partitionBytes = 64 << 10, 256
	return Batch{
		Changes:     cohort.Changes(c.Sample, changes, blank),
		Counts:      changes,
		After:       oracle.Sum{Rows: c.Stream.LiveRows()},
		memoryBytes: float64(batchBytes + partitionBytes*len(changes.Partitions())),
	}
}

// blank is the share of a row's bytes that the updates of some commits leave out.
func (c *Counts) blank(commits []timeline.Commit) float64 {
	schema, sizes := c.spec.Schema, c.spec.Sizes
	if schema.Merge == nil {
		return 0
	}
	var updates, blank float64
	for _, commit := range commits {
		for _, part := range commit.Parts {
			phase := &c.spec.Scenario.Phases[part.Phase]
			n := float64(part.Changes) * phase.Mix.Update / timeline.TotalWeight(phase.Mix)
			updates += n
			for _, names := range phase.Columns {
				var carried float64
				for _, name := range names {
					carried += sizes.ColumnBytes[c.spec.Column(name)]
				}
				blank += n / float64(len(phase.Columns)) * (1 - carried/sizes.Of(schema.All()[1:]))
			}
		}
	}
	if updates == 0 {
		return 0
	}
	return blank / updates
}

// Join implements [Source].
func (c *Counts) Join(into *Batch, entries []Batch, commits []timeline.Commit) {
	all := make([]*cohorts.Changes, len(entries))
	for i, e := range entries {
		all[i] = e.Counts
	}
	into.Counts = cohorts.Join(all)
	into.Changes = cohort.Changes(c.Sample, into.Counts, c.blank(commits))
}

// Forget implements [Source]. Counts keep nothing of earlier positions.
func (*Counts) Forget(int) {}
