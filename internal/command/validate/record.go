package validate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/simulator"
)

// play is one system's steps, as the lab took them.
type play struct {
	runtrace.Table
	site  systems.Site
	steps []step
}

// step has its rows in input files instead of in memory.
type step struct {
	runtrace.Step
	batch systems.Batch
	// A load is some files in a folder.
	folder string
	files  []string
}

// record runs the lab. Without inputs it writes no Parquet for the engines.
func (v *Validation) record(ctx context.Context, warehouse string, in *inputs) (*simulator.Result, []*play, error) {
	var plays []*play
	names := tableNames(v.preview)
	result, err := v.Lab.Run(runtrace.With(ctx, func(t runtrace.Table) (string, func(runtrace.Step) error) {
		p := &play{Table: t, site: systems.Site{Warehouse: warehouse, Database: database, Table: names[len(plays)]}}
		every := v.preview.Scenario.Systems[len(plays)].CommitEvery
		plays = append(plays, p)
		commits := 0
		return p.site.Location(), func(taken runtrace.Step) (err error) {
			s := step{Step: taken}
			if s.Kind == runtrace.Expire && t.Parts.ExpiresItself && s.Time < s.Retain {
				return nil // nothing is old enough, and the engine is spared a call after each commit
			}
			switch bucketed := formats.BucketsOf(t.Parts.Strategy) > 0 || t.Parts.HasLevels; {
			case in == nil || t.System.ValidatedAs(t.Parts) == "":
			case s.Kind == runtrace.Load && bucketed:
				s.folder, s.files, err = in.load(t.Schema, s.Changes, nil)
			case s.Kind == runtrace.Load:
				s.folder, s.files, err = in.load(t.Schema, s.Changes, s.Loaded)
			case s.Kind == runtrace.Commit:
				commits++
				s.batch, err = in.batch(t.Schema, s.Changes, every, commits)
			}
			s.Changes, s.Loaded = rows.Changes{}, nil
			p.steps = append(p.steps, s)
			return err
		}
	}))
	if err != nil {
		return nil, nil, err
	}
	result.Kind, result.Mode = simulator.KindValidation, "validate"
	result.Notes = slices.Concat(v.preview.Notes, v.notes())
	for _, name := range []string{"commit_p95_s", "commit_max_s"} {
		d := result.Definitions[name]
		d.Basis, d.Description = metrics.Timed, d.Description+"; timed on a real engine, and estimated in the lab"
		result.Definitions[name] = d
	}
	for i, run := range result.Runs {
		maps.Copy(run.Metrics, plays[i].effortMetrics(plays[i].labEfforts()))
		maps.DeleteFunc(run.Metrics, func(name string, _ float64) bool { return needsTheClock(name) })
		maps.DeleteFunc(run.Series, func(name string, _ simulator.Series) bool { return needsTheClock(name) })
		for _, phase := range run.Phases {
			maps.DeleteFunc(phase.Metrics, func(name string, _ float64) bool { return needsTheClock(name) })
		}
	}
	return result, plays, nil
}

// needsTheClock tells the metrics that mean nothing in lockstep.
func needsTheClock(metric string) bool {
	return slices.ContainsFunc([]string{"lag_s", "freshness_s", "stall_s", "conflicts", "bytes_aborted"}, func(prefix string) bool {
		return strings.HasPrefix(metric, prefix)
	})
}

func (v *Validation) notes() []string {
	notes := []string{"Both sides finish each compaction before the next commit. Lag, stalls and conflicts are not validated, nor are requests, cost, and reads other than scans"}
	if slices.ContainsFunc(v.engines, (*engines.Engine).IsSpark) {
		notes = append(notes, "Spark's CPU time is that of its JVM without the JIT compiler")
		if v.options.Master != "" || v.slots() < v.preview.Scenario.Environment.Writers {
			notes = append(notes, "Spark cuts a shuffle into a task for each of its cores, so give the lab as many writers")
		}
	}
	if slices.Contains(v.engines, engines.DeltaRS) {
		notes = append(notes, "delta-rs merges in one stream, as the lab does: on Linux it is given one core")
	}
	if slices.Contains(v.engines, engines.DuckDB) {
		notes = append(notes, "DuckDB runs on one thread, and the bytes of its catalog are the same estimate on both sides, from each side's rows")
	}
	if v.options.Store == "" && v.preview.Scenario.Environment.IsS3() {
		notes = append(notes, "The real tables are on a local disk, and the lab's estimates are not; --set environment.profile=local makes the times comparable")
	}
	return notes
}
