package simulator

import (
	"context"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/plane/parquet"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// realFiles is the row work of a table of Parquet files.
type realFiles struct{ *parquet.Table }

func (f realFiles) plane(ctx context.Context, task *ledger.Task, forJob bool) formats.Plane {
	if forJob {
		return f.JobPlane(ctx, task)
	}
	return f.Plane(ctx, task)
}

func (realFiles) Bounds(f *formats.File, column int) formats.ColumnStats {
	return plane.Recorded(f, column)
}

func newTable(l *Lab, e entry, backend store.Backend, location string) *table {
	s := store.New(backend)
	files := parquet.NewTable(l.schema, e.parts.Encoding, s, location, l.scenario.Seed)
	files.Stamps = new(timeline.Stamps)
	t := startTable(l, e, realFiles{files}, layout.Config{Store: s, Location: location, Stamps: files.Stamps})
	t.files = files
	return t
}

// run runs a table of real files for each system.
func (l *Lab) run(ctx context.Context, tables []*table) (*Result, error) {
	var stops []func()
	defer func() {
		for _, stop := range stops {
			stop()
		}
	}()
	feeds := l.feeds(func() workload {
		s, stop := l.startStream(ctx)
		stops = append(stops, stop)
		return &realRows{Lab: l, stream: s, watches: map[int]*oracle.Watch{}}
	})
	for i, t := range tables {
		t.feed = feeds[i]
	}
	return l.drive(ctx, tables)
}

// realRows is a workload of rows, and the oracle that every read is checked against.
type realRows struct {
	*Lab
	stream stream
	oracle *oracle.Oracle
	// watches holds one for each incremental read, by its index in the scenario.
	watches map[int]*oracle.Watch
}

func (w *realRows) queries(round int, reads []int) (all []readQueries) {
	for _, index := range reads {
		all = append(all, readQueries{read: index, queries: w.stream.Queries(w.scenario.Reads[index], index, round)})
	}
	return all
}

// views lists what the oracle must be able to answer: a full scan, and queries like these.
func views(schema rows.Schema, like []readQueries) []oracle.View {
	views := []oracle.View{{Columns: schema.All(), Filter: -1}}
	for _, read := range like {
		view := oracle.View{Columns: read.queries[0].Columns, Filter: -1}
		if where := read.queries[0].Where; where != nil {
			view.Filter = where.Column
		}
		views = append(views, view)
	}
	return views
}

func (w *realRows) load(like []readQueries) (batch, error) {
	w.oracle = oracle.New(w.schema, views(w.schema, like))
	load := w.stream.Load()
	if err := w.oracle.Apply(load); err != nil {
		return batch{}, err
	}
	for _, q := range like {
		if w.isIncremental(q.read) {
			w.watches[q.read] = w.oracle.Watch(q.queries[0].Columns)
		}
	}
	return w.batchOf(load), nil
}

func (w *realRows) next(commits []timeline.Commit) (batch, error) {
	var all []rows.Changes
	var altered int64
	for _, c := range commits {
		before := w.oracle.Altered()
		drawn, err := w.stream.Next(c)
		if err == nil {
			err = w.oracle.Apply(drawn.Changes)
		}
		if err != nil {
			return batch{}, err
		}
		if before >= 0 {
			drawn.Altered = w.oracle.Altered() - before
		}
		all, altered = append(all, drawn.Changes), altered+drawn.Altered
	}
	b := w.batchOf(rows.Concat(w.schema, all))
	b.altered = altered
	return b, nil
}

// batchOf wraps changes that the oracle has just taken in.
func (w *realRows) batchOf(changes rows.Changes) batch {
	return batch{
		changes: parquet.Changes(w.schema, changes), rows: changes, after: w.oracle.Expect(rows.Query{Columns: w.schema.All()}),
		memoryBytes: float64(changes.Rows.Len()) * w.sizes.RowBytes,
	}
}

func (w *realRows) answer(ctx context.Context, t *table, task *ledger.Task, read readQueries, i int) (float64, error) {
	q, watch := read.queries[i], w.watches[read.read]
	var rowCount int64
	var err error
	if t.follows(read) {
		rowCount, err = t.checkedFollow(ctx, task, t.reads[read.read].since, q, watch)
	} else if rowCount, err = t.checkedRead(ctx, task, q, w.oracle); watch != nil {
		rowCount = watch.Changed()
	}
	return float64(rowCount), err
}

func (w *realRows) endRound(round []readQueries) {
	for _, read := range round {
		if watch := w.watches[read.read]; watch != nil {
			watch.Reset()
		}
	}
}

func (w *realRows) verify(ctx context.Context, t *table) error { return t.verify(ctx, w.oracle) }

// timeReads repeats the round that was just counted, against the wall clock.
func (t *table) timeReads(ctx context.Context, round []readQueries) error {
	for _, read := range round {
		var samples []float64
		for _, q := range read.queries {
			var err error
			start := time.Now()
			if t.follows(read) {
				err = t.follow(ctx, new(ledger.Task), t.reads[read.read].since, q, func([]rows.Column, bool) {})
			} else {
				err = t.query(ctx, new(ledger.Task), t.layout.Current().Number, q, func([]rows.Column) {})
			}
			if err != nil {
				return err
			}
			samples = append(samples, millis(time.Since(start)))
		}
		tally := &t.reads[read.read]
		tally.latency = append(tally.latency, samples...)
		tally.series.add(t.lab.scenario.Reads[read.read].Name+"_p50_ms", quantile(0.5, samples))
	}
	return nil
}
