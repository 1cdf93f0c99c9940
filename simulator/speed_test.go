package simulator

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/sim"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
)

// ordersTable has a dozen files, which uniform updates all reach.
const ordersTable = `
reads = []
[table]
rows = "500k"
file_size = "2 MB"
[[phases]]
name = "steady"
commits = 5
batch = 1200
`

// race adds up the lab's time and the floor's, which take turns on one core.
type race struct {
	floor
	lab, least time.Duration
	rows       int64
}

func newRace(b *testing.B) *race {
	cores := runtime.GOMAXPROCS(1)
	b.Cleanup(func() { runtime.GOMAXPROCS(cores) })
	return &race{floor: floor{b: b}}
}

// run runs a lab's only system.
func (r *race) run(lab *Lab) *sim.Table {
	r.files, r.written = store.Memory{}, store.Memory{}
	o, err := runOn(r.b.Context(), lab, r.files)
	r.must(err)
	return o.Tables[0]
}

// add gives the floor the files that the lab has just been through.
func (r *race) add(took time.Duration, files []*formats.File) {
	r.lab, r.least = r.lab+took, r.least+r.time(files)
	for _, f := range files {
		r.rows += f.Rows
	}
}

// rewrite times work that replaces files. Those that only move are not the floor's.
func (r *race) rewrite(work func() (formats.Edit, error)) (formats.Edit, error) {
	start := time.Now()
	edit, err := work()
	r.add(time.Since(start), slices.DeleteFunc(slices.Clone(edit.Remove), func(old *formats.File) bool {
		return slices.ContainsFunc(edit.Add, func(f *formats.File) bool { return f.ID == old.ID })
	}))
	return edit, err
}

func (r *race) report(ratio float64, unit string) {
	if r.rows == 0 {
		r.b.Fatal("no file was raced")
	}
	r.b.ReportMetric(0, "ns/op")
	r.b.ReportMetric(float64(r.lab)/float64(r.rows), "ns/row")
	r.b.ReportMetric(float64(r.least)/float64(r.rows), "floor-ns/row")
	r.b.ReportMetric(ratio, unit)
}

type racedStrategy struct {
	formats.Strategy
	*race
}

func (s racedStrategy) Ingest(p formats.Plane, snap formats.Snapshot, batch formats.Changes) (formats.Edit, error) {
	return s.rewrite(func() (formats.Edit, error) { return s.Strategy.Ingest(p, snap, batch) })
}

type racedCompactor struct {
	formats.Compactor
	*race
}

func (c racedCompactor) Run(p formats.Plane, snap formats.Snapshot, job formats.Job) (formats.Edit, error) {
	return c.rewrite(func() (formats.Edit, error) { return c.Compactor.Run(p, snap, job) })
}

// A commit includes the search for its rows, and on Spark's systems the shuffle. The aim is 70% of the floor's speed.
func BenchmarkRewrite(b *testing.B) {
	for _, system := range []string{"iceberg-cow", "delta-cow", "delta-rs"} {
		b.Run(system, func(b *testing.B) {
			r := newRace(b)
			for r.encodes = true; b.Loop(); {
				lab := mustLab(b, ordersTable+use(system), Options{})
				lab.entries[0].parts.Strategy = racedStrategy{lab.entries[0].parts.Strategy, r}
				r.run(lab)
			}
			r.report(100*r.least.Seconds()/r.lab.Seconds(), "%-of-floor")
		})
	}
}

// The batches are large enough for both trees to merge into their first load. The aim is 70% of the floor's speed.
func BenchmarkCompaction(b *testing.B) {
	for _, system := range []string{"paimon", "lsm-leveled"} {
		b.Run(system, func(b *testing.B) {
			r := newRace(b)
			for r.encodes = true; b.Loop(); {
				lab := mustLab(b, ordersTable+use(system), Options{}, "phases.steady.commits=20", "phases.steady.batch=50k")
				lab.entries[0].parts.Compactions[0].Compactor = racedCompactor{lab.entries[0].parts.Compactions[0].Compactor, r}
				r.run(lab)
			}
			r.report(100*r.least.Seconds()/r.lab.Seconds(), "%-of-floor")
		})
	}
}

// A scan is timed as a run times it, with the reading of the metadata. The aim is 1.3 times the floor's time.
func BenchmarkCleanScan(b *testing.B) {
	for _, system := range []string{"iceberg-cow", "delta-cow", "paimon"} {
		b.Run(system, func(b *testing.B) {
			r := newRace(b)
			t := r.run(mustLab(b, ordersTable+use(system), Options{}, `phases=[{ duration = "1 min", rate = 0 }]`))
			snap := t.Layout.Current()
			var files []*formats.File
			for _, shard := range snap.Shards() {
				files = append(files, snap.Files(shard)...)
			}
			for _, field := range t.Checker.Files.Schema.Fields {
				r.columns = append(r.columns, field.Name)
			}
			for b.Loop() {
				start := time.Now()
				r.must(t.Checker.Query(b.Context(), new(ledger.Task), rows.Query{Columns: t.Checker.Files.Schema.All()}, func([]rows.Column) {}))
				r.add(time.Since(start), files)
			}
			r.report(r.lab.Seconds()/r.least.Seconds(), "times-floor")
		})
	}
}
