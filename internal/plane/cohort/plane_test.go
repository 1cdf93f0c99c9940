package cohort

import (
	"math"
	"testing"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/formats/cow"
	"github.com/wabench/wabench/formats/dv"
	"github.com/wabench/wabench/formats/mor"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/plane/parquet"
	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/iceberg"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/table/paimon"
	"github.com/wabench/wabench/internal/workload/cohorts"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// With updates all over four files, both planes touch every file in every commit. So their requests
// must be the same, and not only near.
var (
	testTable = scenarios.Table{
		Rows: 8000, Keys: "ordered", Codec: "zstd",
		Columns: []scenarios.Column{{Name: "n", Type: "bigint"}, {Name: "text", Type: "string", Length: 20}},
	}
	testPhases = []scenarios.Phase{{Commits: 3, CommitEvery: time.Minute, Batch: 500, Mix: scenarios.Mix{Update: 1}, Locality: scenarios.Locality{Kind: "uniform"}}}
	testSample = sizing.NewSample(testTable, testPhases, 8000)
)

// side is one plane with its table.
type side struct {
	t     *testing.T
	plane func(*ledger.Task) formats.Plane
	next  func(timeline.Commit) formats.Changes
	load  formats.Changes
	// query charges for a scan, and published is told of each edit.
	query     func(*ledger.Task, []formats.Split, rows.Query) error
	published func(formats.Edit)
	snapshot  *layout.Snapshot
	commits   int64
}

func bothSides(t *testing.T, encoding plane.Encoding) (counted, actual *side) {
	config := plane.Config{Schema: testSample.Schema, Encoding: encoding, Writer: plane.Writer{Rolling: plane.Rolling{GroupRows: 1000}}, Location: "s3://t", Store: store.Totals()}
	counts := cohorts.New(testTable, testPhases, 1)
	countedFiles := NewTable(config, testSample, counts)
	counted = &side{
		t: t, load: Changes(testSample, counts.Load(), 0), published: countedFiles.Committed,
		plane: func(task *ledger.Task) formats.Plane { return countedFiles.Plane(t.Context(), task, false) },
		next: func(c timeline.Commit) formats.Changes {
			b, _ := counts.Next(c)
			return Changes(testSample, b, 0)
		},
		query: func(task *ledger.Task, plan []formats.Split, q rows.Query) error {
			return countedFiles.Estimate(t.Context(), task, plan, q)
		},
	}
	config.Store = store.New(store.Memory{})
	stream, realFiles := workloads.NewStream(testTable, testPhases, 1), parquet.NewTable(config)
	actual = &side{
		t: t, load: parquet.Changes(config.Schema, stream.Load()), published: func(formats.Edit) {},
		plane: func(task *ledger.Task) formats.Plane { return realFiles.Plane(t.Context(), task, false) },
		next:  func(c timeline.Commit) formats.Changes { return parquet.Changes(config.Schema, stream.Next(c).Changes) },
		query: func(task *ledger.Task, plan []formats.Split, q rows.Query) error {
			return realFiles.Read(t.Context(), task, plan, q, func([]rows.Column) {})
		},
	}
	for _, s := range []*side{counted, actual} {
		empty, err := layout.NewSnapshot(0, nil, func(deletes, data *formats.File) bool { return deletes.MaxSeq > data.MaxSeq })
		s.must(err)
		s.snapshot = empty
	}
	return counted, actual
}

func (s *side) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// commit applies what a step makes, and returns its ledger.
func (s *side) commit(step func(formats.Plane) (formats.Edit, error)) *ledger.Task {
	task := new(ledger.Task)
	edit, err := step(s.plane(task))
	s.must(err)
	s.commits++
	for _, f := range edit.Add {
		f.MinSeq, f.MaxSeq = s.commits, s.commits
	}
	s.snapshot, err = s.snapshot.With(edit.Add, edit.Remove)
	s.must(err)
	s.published(edit)
	return task
}

func (s *side) scan(splits []formats.Split) *ledger.Task {
	task := new(ledger.Task)
	s.must(s.query(task, splits, rows.Query{Columns: testSample.Schema.All()}))
	return task
}

func wantAlike(t *testing.T, step string, counted, actual *ledger.Task) {
	t.Helper()
	got, want := counted.Total(), actual.Total()
	if got.Gets != want.Gets || got.Puts != want.Puts || got.Opens != want.Opens || counted.DataFiles != actual.DataFiles {
		t.Errorf("%s: %+v on counts, and %+v on rows", step, got, want)
	}
	for name, pair := range map[string][2]int64{
		"rows written": {counted.DataRows, actual.DataRows}, "rows merged": {got.MergeRows, want.MergeRows},
		"bytes written": {got.WriteBytes, want.WriteBytes}, "bytes read": {got.ReadBytes, want.ReadBytes},
		"bytes encoded": {got.EncodeBytes, want.EncodeBytes}, "bytes decoded": {got.DecodeBytes, want.DecodeBytes},
	} {
		if math.Abs(float64(pair[0]-pair[1])) > 0.1*float64(pair[1]) {
			t.Errorf("%s: %d %s on counts, and %d on rows", step, pair[0], name, pair[1])
		}
	}
}

// fileBytes is reached after two row groups of 1,000 rows, with room on both sides.
const fileBytes = 36 << 10

func TestCommitsAndScansCostWhatTheyDoOnRows(t *testing.T) {
	for name, c := range map[string]struct {
		version  int
		strategy formats.Strategy
	}{
		"copy-on-write":    {2, cow.Strategy{TargetFileBytes: fileBytes}},
		"vectors":          {3, dv.Strategy{TargetFileBytes: fileBytes}},
		"positions":        {2, mor.Position{TargetFileBytes: fileBytes}},
		"shared positions": {2, mor.Position{TargetFileBytes: fileBytes, PerPartition: true}},
		"equality deletes": {2, mor.Equality{TargetFileBytes: fileBytes, Writers: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			counted, actual := bothSides(t, iceberg.Encoding(testSample.Schema, c.version, parquetfile.Options{Codec: "zstd"}))
			both := func(step string, do func(*side) *ledger.Task) { wantAlike(t, step, do(counted), do(actual)) }
			both("load", func(s *side) *ledger.Task {
				return s.commit(func(p formats.Plane) (formats.Edit, error) { return c.strategy.Load(p, s.load) })
			})
			if files := counted.snapshot.DataFiles; files != 4 {
				t.Fatalf("the load has %d files", files)
			}
			for _, commit := range timeline.New(testPhases, 1).Commits {
				both("commit", func(s *side) *ledger.Task {
					return s.commit(func(p formats.Plane) (formats.Edit, error) { return c.strategy.Ingest(p, s.snapshot, s.next(commit)) })
				})
				both("scan", func(s *side) *ledger.Task { return s.scan(c.strategy.Splits(s.snapshot, formats.Shard{})) })
			}
		})
	}
}

func TestAMergeOfRunsKeepsEachKeyOnce(t *testing.T) {
	counted, actual := bothSides(t, paimon.Encoding(testSample.Schema, parquetfile.Options{Codec: "zstd"}, false))
	merge := func(s *side) *ledger.Task {
		batches, split := []formats.Changes{s.load}, formats.Split{Merge: true}
		for _, commit := range timeline.New(testPhases, 1).Commits {
			batches = append(batches, s.next(commit))
		}
		for i, batch := range batches {
			run, err := s.plane(new(ledger.Task)).Write(formats.Source{Changes: batch}, formats.Output{FirstSeq: int64(i) * testTable.Rows})
			s.must(err)
			split.Runs = append([][]*formats.File{run}, split.Runs...)
		}
		return s.commit(func(p formats.Plane) (edit formats.Edit, err error) {
			edit.Add, err = p.Write(formats.Source{Splits: []formats.Split{split}}, formats.Output{Level: 1})
			return edit, err
		})
	}
	got := merge(counted)
	wantAlike(t, "merge", got, merge(actual))
	if math.Abs(float64(got.DataRows-testTable.Rows)) > 40 {
		t.Errorf("the merge leaves %d of %d rows", got.DataRows, testTable.Rows)
	}
}
