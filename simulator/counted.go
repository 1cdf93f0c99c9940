package simulator

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/cohort"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/workload/cohorts"
	"github.com/wabench/wabench/internal/workload/locality"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// countedFiles is the row work of a simulated table.
type countedFiles struct{ *cohort.Table }

func (f countedFiles) plane(ctx context.Context, task *ledger.Task, forJob bool) formats.Plane {
	if forJob {
		return f.JobPlane(ctx, task)
	}
	return f.Plane(ctx, task)
}

// committed charges incremental reads now, since nothing is kept that they could read later.
func (f countedFiles) committed(ctx context.Context, t *table, c layout.Commit) error {
	for i := range t.reads {
		if tally := &t.reads[i]; t.lab.isIncremental(i) && t.isLogged(c) {
			t.layout.ChargeChange(&tally.pending)
			tally.plansOlder = f.Follow(ctx, &tally.pending, c.Edit, tally.latest[0].Columns) || tally.plansOlder
			tally.pending.Fold(t.env, t.env.Readers)
		}
	}
	f.Committed(c.Edit)
	return nil
}

// simulate runs a table of counts for each system, sized on a sample of real rows.
func (l *Lab) simulate(ctx context.Context, sample *sizing.Sample) (*Result, []*table, error) {
	feeds := l.feeds(func() workload { return newCountedRows(l, sample) })
	var tables []*table
	for i, e := range l.entries {
		s, stamps := store.Totals(), new(timeline.Stamps)
		files := cohort.NewTable(cohort.Config{
			Sample: sample, Stream: feeds[i].workload.(*countedRows).stream, Encoding: e.parts.Encoding,
			Store: s, Location: logicalLocation, Seed: l.scenario.Seed, Stamps: stamps,
		})
		t := startTable(l, e, countedFiles{files}, layout.Config{Store: s, Location: logicalLocation, Describe: files.Describe, Stamps: stamps})
		t.feed, tables = feeds[i], append(tables, t)
	}
	result, err := l.drive(ctx, tables)
	return result, tables, err
}

// countedRows is a workload of counts.
type countedRows struct {
	*Lab
	sample *sizing.Sample
	stream *cohorts.Stream
	// like is a small table of real rows, for what does not depend on a table's size.
	like *workloads.Stream
	// mutable says that there is a column for an update to change.
	mutable bool
	// changed holds, for each incremental read, the keys that have changed since its last round.
	changed map[int]*cohorts.Changed
}

func newCountedRows(l *Lab, sample *sizing.Sample) *countedRows {
	w := &countedRows{Lab: l, sample: sample, stream: cohorts.New(l.table, l.scenario.Phases, l.scenario.Seed), changed: map[int]*cohorts.Changed{}}
	small := l.table
	small.Rows = sizing.QuantileRows
	w.like = workloads.NewStream(small, []scenarios.Phase{{Mix: scenarios.Mix{Update: 1}}}, sizing.SampleSeed)
	w.mutable = w.like.Next(timeline.Commit{Parts: []timeline.Part{{Changes: 1}}}).Altered > 0
	for i, read := range l.scenario.Reads {
		if l.isIncremental(i) {
			w.changed[i] = new(cohorts.Changed)
		} else if read.Kind == "filter" && sample.Follows(w.column(read.Column)) == cohorts.ChangeTime {
			w.stream.TrackChangeTimes()
		}
	}
	return w
}

func (w *countedRows) column(name string) int {
	return slices.IndexFunc(w.schema.Fields, func(f rows.Field) bool { return f.Name == name })
}

func (w *countedRows) queries(round int, reads []int) (all []readQueries) {
	for _, index := range reads {
		read := &w.scenario.Reads[index]
		rng := rand.New(rand.NewPCG(uint64(w.scenario.Seed), uint64(round)<<32|uint64(index)))
		drawn := readQueries{read: index, queries: w.like.Queries(*read, index, rng.Int())}
		for i, like := range drawn.queries {
			q := w.query(rng, index, like)
			q.Columns = like.Columns
			drawn.queries[i], drawn.expectedRows = q.Query, append(drawn.expectedRows, q.Rows)
		}
		all = append(all, drawn)
	}
	return all
}

// query draws a query of a read, given one that the same read has on the small table.
func (w *countedRows) query(rng *rand.Rand, index int, like rows.Query) cohorts.Query {
	live := float64(w.stream.LiveRows())
	switch read := &w.scenario.Reads[index]; read.Kind {
	case "point":
		return w.stream.Point(rng, locality.Of(read.Locality))
	case "range":
		return w.stream.Range(rng, locality.Of(read.Locality), read.Selectivity)
	case "incremental":
		return cohorts.Query{Rows: w.changed[index].Keys()}
	case "filter":
		column := like.Where.Column
		present := 1 - w.sample.Nulls(column)
		if w.sample.Follows(column) != cohorts.Nothing {
			q := w.stream.Filter(rng, column, min(read.Selectivity/max(present, read.Selectivity), 1))
			q.Rows *= present
			return q
		}
		// An interval holds the share that was asked for, unless one value alone has more.
		values := w.sample.Values(column)
		equal := sort.SearchStrings(values, like.Where.Min+"\x00") - sort.SearchStrings(values, like.Where.Min)
		share := min(read.Selectivity, present)
		if within := sort.SearchStrings(values, like.Where.Max+"\x00") - sort.SearchStrings(values, like.Where.Min); equal > 1 {
			share = present * float64(within) / float64(len(values))
		}
		return cohorts.Query{Query: like, Rows: live * share}
	default:
		return cohorts.Query{Rows: live}
	}
}

func (w *countedRows) load([]readQueries) (batch, error) { return w.batchOf(w.stream.Load(), 0), nil }

func (w *countedRows) next(commits []timeline.Commit) (batch, error) {
	changes, noops := w.stream.Next(commits)
	b := w.batchOf(changes, w.blank(commits))
	if b.altered = changes.Len() - noops; !w.mutable {
		b.altered = changes.Inserts + changes.Deletes + 2*changes.Ghosts
	}
	if w.table.Merge == "first-row" {
		b.altered = changes.Inserts
	}
	for _, changed := range w.changed {
		changed.Add(changes, b.altered)
	}
	return b, nil
}

// blank is the share of a row's bytes that the updates of some commits leave out.
func (w *countedRows) blank(commits []timeline.Commit) float64 {
	var updates, blank float64
	for i := 0; w.schema.Merge != nil && i < len(commits); i++ {
		for _, part := range commits[i].Parts {
			phase := &w.scenario.Phases[part.Phase]
			n := float64(part.Changes) * phase.Mix.Update / timeline.TotalWeight(phase.Mix)
			updates += n
			for _, names := range phase.Columns {
				var carried float64
				for _, name := range names {
					carried += w.sizes.ColumnBytes[w.column(name)]
				}
				blank += n / float64(len(phase.Columns)) * (1 - carried/w.sizes.Of(w.schema.All()[1:]))
			}
		}
	}
	return blank / max(updates, 1)
}

func (w *countedRows) batchOf(changes *cohorts.Changes, blank float64) batch {
	const batchBytes, partitionBytes = 64 << 10, 256
	return batch{
		changes: cohort.Changes(w.sample, changes, blank), after: oracle.Sum{Rows: w.stream.LiveRows()},
		memoryBytes: float64(batchBytes + partitionBytes*len(changes.Partitions())),
	}
}

func (w *countedRows) answer(ctx context.Context, t *table, task *ledger.Task, read readQueries, i int) (float64, error) {
	if !t.follows(read) {
		return read.expectedRows[i], t.estimate(ctx, task, read.queries[i])
	}
	tally := &t.reads[read.read]
	if tally.plansOlder {
		t.layout.ChargePlanning(task, layout.Partitions{})
	} else {
		t.layout.ChargeOpening(task)
	}
	task.Absorb(&tally.pending)
	task.Fold(t.env, t.env.Readers)
	return read.expectedRows[i], nil
}

func (w *countedRows) endRound(round []readQueries) {
	for _, read := range round {
		if changed := w.changed[read.read]; changed != nil {
			*changed = cohorts.Changed{}
		}
	}
}

func (w *countedRows) verify(context.Context, *table) error { return nil }

func (w *countedRows) checkLogs(context.Context, *table, batch, formats.Edit, bool) error { return nil }
