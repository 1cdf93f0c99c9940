package sim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/sim/feed"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/scenarios"
)

// reader runs a scenario's reads on one table.
type reader struct {
	t     *Table
	reads []*read
	// position is the place in the change log that the current snapshot shows.
	position int
	probes
}

// read is one read's history.
type read struct {
	*scenarios.Read
	index       int
	total       readCost
	worstMillis float64
	// latest holds the queries of the last round, which stand in for the read between rounds.
	latest  []rows.Query
	series  series.Recorder
	latency []float64
	consumer
}

// readCost adds up queries.
type readCost struct {
	queries float64
	work    ledger.Work
	// cleanBytes is what the returned values take in a clean file.
	cleanBytes, estimatedMillis, cpuMillis float64
}

func (c *readCost) add(o readCost) {
	c.queries += o.queries
	c.work.Add(o.work)
	c.cleanBytes += o.cleanBytes
	c.estimatedMillis += o.estimatedMillis
	c.cpuMillis += o.cpuMillis
}

// figures gives the metrics of some queries, by what follows the read's name.
func (c readCost) figures() map[string]float64 {
	return map[string]float64{
		"_read_amp": series.Ratio(float64(c.work.ReadBytes), c.cleanBytes),
		"_bytes":    series.Ratio(float64(c.work.ReadBytes), c.queries),
		"_files":    series.Ratio(float64(c.work.Opens), c.queries),
		"_requests": series.Ratio(float64(c.work.Gets+c.work.Lists), c.queries),
		"_cpu_ms":   series.Ratio(c.cpuMillis, c.queries),
		"_fixed_ms": series.Ratio(millis(c.work.Overhead), c.queries),
		"_est_ms":   series.Ratio(c.estimatedMillis, c.queries),
	}
}

func newReader(t *Table) reader {
	r := reader{t: t}
	for i := range t.spec.Scenario.Reads {
		r.reads = append(r.reads, &read{Read: &t.spec.Scenario.Reads[i], index: i})
	}
	return r
}

// start is shown one round of every read.
func (r *reader) start(like []feed.Queries) {
	for _, queries := range like {
		r.reads[queries.Read].latest = queries.List
	}
}

func (r *reader) revealed(b feed.Batch) { r.position, r.probed = b.Position, false }

// run counts and checks a round of reads.
func (r *reader) run(at time.Duration, round []feed.Queries) error {
	for _, queries := range round {
		read := r.reads[queries.Read]
		cost, err := r.runOne(read, queries)
		if err != nil {
			return fmt.Errorf("read %q: %w", read.Name, err)
		}
		read.total.add(cost)
		read.latest = queries.List
		read.series.At(at, r.t.spec.Timeline.End)
		figures := cost.figures()
		for _, suffix := range slices.Sorted(maps.Keys(figures)) {
			read.series.Add(read.Name+suffix, figures[suffix])
		}
	}
	return nil
}

func (r *reader) runOne(read *read, queries feed.Queries) (cost readCost, err error) {
	t, isIncremental := r.t, r.t.spec.IsIncremental(read.index)
	var changed float64
	follows := isIncremental && !r.lostHistory(read.commits)
	if isIncremental {
		changed = t.files.takeChanged(read)
		defer read.endRound(r.position, follows)
	}
	for i, q := range queries.List {
		var task ledger.Task
		var returned float64
		if follows {
			err = r.follow(&task, read, q)
		} else {
			t.Layout.ChargePlanning(&task, layout.PartitionsOf(t.spec.Schema, q))
			returned, err = t.files.query(&task, queries, i)
		}
		if err != nil {
			return cost, err
		}
		if isIncremental {
			returned = changed
		}
		took := r.execute(read, &task)
		work := task.Total()
		cost.add(readCost{1, work, returned * t.spec.Sizes.Of(q.Columns), took, 1000 * t.Parts.Engine.CPUSeconds(work)})
		if read.Kind == "scan" {
			if err := t.trace(runtrace.Step{Kind: runtrace.Scan, Work: work, Read: read.Name, Columns: q.Columns}); err != nil {
				return cost, err
			}
		}
	}
	return cost, nil
}

// execute has the engine run a query of a read, gives the milliseconds that it takes, and notes the worst.
func (r *reader) execute(read *read, task *ledger.Task) float64 {
	e := r.t.Parts.Engine
	e.Execute(engine.Query, task, e.Workers(engine.Readers))
	took := millis(e.Duration(task, e.Workers(engine.Readers)))
	read.worstMillis = max(read.worstMillis, took)
	return took
}

// estimate charges a task for the files that a query would read, without running it.
func (r *reader) estimate(task *ledger.Task, q rows.Query) error {
	t := r.t
	return t.files.Estimate(t.ctx, task, t.Parts.Encoding.Plan(t.spec.Schema, t.Parts.Strategy, t.Current(), q, t.files.Bounds), q)
}

// measureLatency repeats the round that was just counted on real files, against the wall clock.
func (r *reader) measureLatency(round []feed.Queries) error {
	t := r.t
	for _, queries := range round {
		read := r.reads[queries.Read]
		var samples []float64
		for _, q := range queries.List {
			var err error
			start := time.Now()
			if read.followed {
				_, err = t.Checker.Follow(t.ctx, new(ledger.Task), read.lastCommits, q, func([]rows.Column, bool) {})
			} else {
				err = t.Checker.Query(t.ctx, new(ledger.Task), q, func([]rows.Column) {})
			}
			if err != nil {
				return err
			}
			samples = append(samples, millis(time.Since(start)))
		}
		read.latency = append(read.latency, samples...)
		read.series.Add(read.Name+"_p50_ms", series.Quantile(0.5, samples))
	}
	return nil
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
