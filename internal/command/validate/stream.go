package validate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/systems"
)

// MicroBatch is one commit of a live stream, in seconds since the stream started.
type MicroBatch struct {
	Start float64 `json:"start_s"`
	End   float64 `json:"end_s"`
}

// Backpressure is how a Flink job coped with a live stream.
type Backpressure struct {
	// StallSeconds is how long a writer waited for a compaction while changes came.
	StallSeconds float64 `json:"stall_s"`
	// LagSeconds gives, for each file of changes, how long after its arrival the job had taken it.
	LagSeconds []float64 `json:"lag_s"`
}

// streamPlan is what the drivers take.
type streamPlan struct {
	Folder        string       `json:"folder"`
	Table         string       `json:"table"`
	Key           string       `json:"key"`
	Statement     string       `json:"statement"`
	TriggerMillis int64        `json:"trigger_ms"`
	Files         []streamFile `json:"files"`
}

type streamFile struct {
	Path    string  `json:"path"`
	Seconds float64 `json:"at_s"`
}

// Stream feeds the first system by the wall clock, with a commit at each interval. Each of the scenario's
// batches is a file that arrives at its time, and the last rows must be the oracle's. The table must be on
// a local disk, and without partitions or maintenance.
//
// One of Spark's runs its MERGE as a Structured Streaming query, and reads a slice of [MicroBatch] into seen.
// Paimon runs on a Flink mini-cluster, and gives a [Backpressure].
func (v *Validation) Stream(ctx context.Context, trigger time.Duration, seen any) (err error) {
	w, err := openWarehouse(ctx, v.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	_, plays, err := v.record(ctx, w.uri, &inputs{backend: w.backend, uri: w.uri})
	if err != nil {
		return err
	}
	session, err := v.engines[0].Start(ctx, v.engineOptions(w))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	r := &replay{play: plays[0], session: session, warehouse: w, conf: v.options.Conf}
	if r.site.Live = v.engines[0].IsFlink(); r.site.Live {
		if err := r.warmUp(true); err != nil {
			return err
		}
	}
	if err := r.create(ctx); err != nil {
		return err
	}
	if err := r.take(r.steps[0]); err != nil {
		return err
	}
	plan := streamPlan{
		Folder: systems.LocalPath(w.uri + "/" + inputFolder), Table: r.statements.Table,
		Key: r.Schema.Fields[rows.KeyColumn].Name, TriggerMillis: trigger.Milliseconds(),
	}
	for _, s := range r.steps {
		if s.Kind == runtrace.Commit {
			statements := r.statements.Commit(s.batch)
			plan.Statement, r.rows = cmp.Or(r.statements.Insert, statements[len(statements)-1].Text), s.After
			plan.Files = append(plan.Files, streamFile{systems.LocalPath(s.batch.URI), s.Time.Seconds()})
		}
	}
	data, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	if _, err := session.Run(systems.Statement{Text: fmt.Sprintf("stream(%q)", data), Python: true}); err != nil {
		return err
	}
	if data, err = os.ReadFile(filepath.Join(plan.Folder, "stream.json")); err != nil {
		return err
	}
	if err := json.Unmarshal(data, seen); err != nil {
		return err
	}
	return r.checkRows()
}
