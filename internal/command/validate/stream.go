package validate

import (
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

// streamPlan is what drivers/stream.py takes.
type streamPlan struct {
	Folder        string       `json:"folder"`
	Key           string       `json:"key"`
	Merge         string       `json:"merge"`
	TriggerMillis int64        `json:"trigger_ms"`
	Files         []streamFile `json:"files"`
}

type streamFile struct {
	Path    string  `json:"path"`
	Seconds float64 `json:"at_s"`
}

// Stream runs the first system's MERGE as a Structured Streaming query with a trigger. Each of the
// scenario's batches is a file that arrives at its time, by the wall clock, and the last rows must be the
// oracle's. The system must be one of Spark's, on a local disk and without partitions or maintenance.
func (v *Validation) Stream(ctx context.Context, trigger time.Duration) (batches []MicroBatch, err error) {
	w, err := openWarehouse(ctx, v.options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	_, plays, err := v.record(ctx, w.uri, &inputs{backend: w.backend, uri: w.uri})
	if err != nil {
		return nil, err
	}
	session, err := v.engines[0].Start(ctx, v.engineOptions(w))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	r := &replay{play: plays[0], session: session, warehouse: w, conf: v.options.Conf}
	if err := r.create(ctx); err != nil {
		return nil, err
	}
	if err := r.take(r.steps[0]); err != nil {
		return nil, err
	}
	plan := streamPlan{Folder: systems.LocalPath(w.uri + "/" + inputFolder), Key: r.Schema.Fields[rows.KeyColumn].Name, TriggerMillis: trigger.Milliseconds()}
	for _, s := range r.steps {
		if s.Kind == runtrace.Commit {
			statements := r.statements.Commit(s.batch)
			plan.Merge, r.rows = statements[len(statements)-1].Text, s.After
			plan.Files = append(plan.Files, streamFile{systems.LocalPath(s.batch.URI), s.Time.Seconds()})
		}
	}
	data, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	if _, err := session.Run(systems.Statement{Text: fmt.Sprintf("stream(%q)", data), Python: true}); err != nil {
		return nil, err
	}
	if data, err = os.ReadFile(filepath.Join(plan.Folder, "micro-batches.json")); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &batches); err != nil {
		return nil, err
	}
	return batches, r.checkRows()
}
