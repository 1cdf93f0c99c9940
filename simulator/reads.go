package simulator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

// readQueries is one round of one read. Every system gets the same.
type readQueries struct {
	read    int
	queries []rows.Query
	// expectedRows stand beside the queries where no rows are there to be counted.
	expectedRows []float64
}

// readCost adds up queries.
type readCost struct {
	queries float64
	work    ledger.Work
	// cleanBytes is what the returned values take in a clean file.
	cleanBytes, estimatedMillis float64
}

func (c *readCost) add(o readCost) {
	c.queries += o.queries
	c.work.Add(o.work)
	c.cleanBytes += o.cleanBytes
	c.estimatedMillis += o.estimatedMillis
}

// readTally is one read's history on one table.
type readTally struct {
	total       readCost
	worstMillis float64
	// latest holds the queries of the last round, which stand in for the read between rounds.
	latest  []rows.Query
	series  recorder
	latency []float64
	// An incremental read's last round went from one snapshot to another. It has restarts rounds
	// behind it in which that history had expired.
	since, until int64
	restarts     int
	// pending is the reading of the commits since then, in a simulated table. plansOlder says that
	// it has to look up data files that they delete from.
	pending    ledger.Task
	plansOlder bool
}

// read counts and checks a round of reads.
func (t *table) read(ctx context.Context, at time.Duration, round []readQueries) error {
	if _, err := t.reach(ctx, at); err != nil {
		return err
	}
	for _, read := range round {
		tally, name := &t.reads[read.read], t.lab.scenario.Reads[read.read].Name
		tally.since, tally.until = tally.until, t.layout.Current().Number
		if t.lab.isIncremental(read.read) && !t.follows(read) {
			tally.restarts++
		}
		var cost readCost
		for i, q := range read.queries {
			var task ledger.Task
			returned, err := t.feed.answer(ctx, t, &task, read, i)
			if err != nil {
				return fmt.Errorf("read %q: %w", name, err)
			}
			estimate := millis(task.Elapsed(t.env, t.env.Readers))
			cost.add(readCost{1, task.Total(), returned * t.lab.sizes.Of(q.Columns), estimate})
			tally.worstMillis = max(tally.worstMillis, estimate)
			if t.lab.scenario.Reads[read.read].Kind == "scan" {
				if err := t.trace(runtrace.Step{Kind: runtrace.Scan, Work: task.Total(), Read: name, Columns: q.Columns}); err != nil {
					return err
				}
			}
		}
		tally.total.add(cost)
		tally.latest, tally.pending, tally.plansOlder = read.queries, ledger.Task{}, false
		tally.series.at(at, t.lab.timeline.End)
		figures := cost.figures()
		for _, suffix := range slices.Sorted(maps.Keys(figures)) {
			tally.series.add(name+suffix, figures[suffix])
		}
	}
	return nil
}

// follows reports whether a round reads changes. A consumer whose place in the history has
// expired has to start again from a scan.
func (t *table) follows(read readQueries) bool {
	return t.lab.isIncremental(read.read) && !t.lostHistory(t.reads[read.read].since)
}

func (l *Lab) isIncremental(read int) bool { return l.scenario.Reads[read].Kind == "incremental" }

func (t *table) readWarnings() (warnings []string) {
	for i, tally := range t.reads {
		if tally.restarts > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: read %q scanned the whole table in %d of its rounds, because the commits since its last one had expired; retain them longer or read more often",
				t.Label, t.lab.scenario.Reads[i].Name, tally.restarts))
		}
	}
	return warnings
}

// figures gives the metrics of some queries, by what follows the read's name.
func (c readCost) figures() map[string]float64 {
	return map[string]float64{
		"_read_amp": ratio(float64(c.work.ReadBytes), c.cleanBytes),
		"_bytes":    ratio(float64(c.work.ReadBytes), c.queries),
		"_files":    ratio(float64(c.work.Opens), c.queries),
		"_requests": ratio(float64(c.work.Gets+c.work.Lists), c.queries),
		"_est_ms":   ratio(c.estimatedMillis, c.queries),
	}
}

// probeReads estimates every read just before a compaction commits, which is when it is slowest.
// Later compactions before the next commit start from a better table, and are passed over.
func (t *table) probeReads(ctx context.Context) error {
	if t.probed || !t.nearsWorst() {
		return nil
	}
	t.probed = true
	for i, read := range t.lab.scenario.Reads {
		if read.Kind == "incremental" {
			continue // its cost follows the commits that it reads, not the table's state
		}
		tally := &t.reads[i]
		for _, q := range tally.latest {
			var task ledger.Task
			if err := t.estimate(ctx, &task, q); err != nil {
				return err
			}
			tally.worstMillis = max(tally.worstMillis, millis(task.Elapsed(t.env, t.env.Readers)))
		}
	}
	return nil
}

// nearsWorst spares a table of many files most of its probes, each of which walks them all. It is
// probed when something that makes reads slow is 2% above what it was at any probe so far.
func (t *table) nearsWorst() (worse bool) {
	const fewFiles, step = 500, 1.02
	snap, all := t.layout.Current(), t.levels.shards.Total()
	files := snap.DataFiles + snap.DeleteFiles
	now := [...]int64{files, t.layout.LiveBytes(), all.UncleanRows, all.MergeWidth, all.DeleteMemoryBytes}
	for i, level := range now {
		worse = worse || files <= fewFiles || float64(level) > step*float64(t.worstProbed[i])
	}
	for i := 0; worse && i < len(now); i++ {
		t.worstProbed[i] = max(t.worstProbed[i], now[i])
	}
	return worse
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
