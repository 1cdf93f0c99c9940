package lsm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/formatstest"
)

// TestDataDriven runs the files in testdata; -rewrite regenerates their results. Trees are in the
// notation of package formatstest. A command without a tree goes on with the last one and its memo.
//
//	universal, leveled, strategy   set options: Field=value, over the defaults below
//	pick [time=]                   the job that is due
//	compact [time=]                pick, run and commit it
//	run level=                     run and commit a job of the files that are not named "other"
//	place runs=                    where a universal merge of the newest runs goes
//	commits n= size= [every=]      add a level 0 file and compact, n times
//	stalls, splits, load-level size=
//	load, ingest                   rows=(one count to a bucket) [row-bytes=]
func TestDataDriven(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var s script
		datadriven.RunTest(t, path, s.do)
	})
}

var (
	defaultUniversal = Universal{
		Trigger: 5, StopTrigger: 8, Levels: 6, SizeRatio: 1, MaxSizeAmpPercent: 200,
		TargetFileBytes: 128 << 20, SmallFileRatio: 0.7,
	}
	defaultLeveled  = Leveled{L0Trigger: 4, L0Stop: 36, Levels: 7, BaseLevelBytes: 400, Multiplier: 10, TargetFileBytes: 100}
	defaultStrategy = Strategy{BucketCount: 4, TargetFileBytes: 1000, SplitBytes: 128 << 20}

	shard formats.Shard
)

type compactor interface {
	formats.Compactor
	LoadLevel(int64) int
}

type script struct {
	strategy  Strategy
	compactor compactor
	table     formatstest.Table
	plane     formatstest.Plane
	memo      any
}

func (s *script) do(t *testing.T, d *datadriven.TestData) string {
	if d.Input != "" {
		s.table, s.plane, s.memo = formatstest.ParseTable(t, d.Input), formatstest.Plane{}, nil
	}
	number := func(name string) (n int) {
		d.ScanArgs(t, name, &n)
		return n
	}
	switch d.Cmd {
	case "universal":
		u := defaultUniversal
		formatstest.Configure(t, d, &u)
		s.compactor = u
	case "leveled":
		l := defaultLeveled
		formatstest.Configure(t, d, &l)
		s.compactor = l
	case "strategy":
		s.strategy = defaultStrategy
		formatstest.Configure(t, d, &s.strategy)
	case "pick", "compact":
		job, due := s.pick(t, d)
		if !due {
			return "nothing"
		}
		picked := fmt.Sprintf("%s to L%d\n", formatstest.Names(job.Inputs), job.Level)
		if d.Cmd == "pick" {
			return picked
		}
		return picked + s.run(t, job)
	case "run":
		inputs := slices.DeleteFunc(s.table.Files(shard), func(f *formats.File) bool { return f.Path == "other" })
		return s.run(t, formats.Job{Inputs: inputs, Level: number("level")})
	case "place":
		count, level := place(sortedRuns(s.table.Files(shard)), number("runs"), s.compactor.LoadLevel(0))
		return fmt.Sprintf("%d runs to L%d", count, level)
	case "commits":
		return s.commits(t, d, number("n"), int64(number("size")))
	case "stalls":
		return fmt.Sprint(s.compactor.Stalls(s.table, shard))
	case "load-level":
		return fmt.Sprint("L", s.compactor.LoadLevel(int64(number("size"))))
	case "splits":
		var b strings.Builder
		for _, split := range s.strategy.Splits(s.table, shard) {
			fmt.Fprintln(&b, formatstest.DescribeSplit(split))
		}
		return b.String()
	case "load":
		s.route(t, d)
		s.strategy.LoadLevel = s.compactor.LoadLevel
		edit, err := s.strategy.Load(&s.plane, nil)
		s.commit(t, edit, err)
		return s.plane.Log() + formatstest.DescribeEdit(edit)
	case "ingest":
		s.route(t, d)
		edit, err := s.strategy.Ingest(&s.plane, s.table, nil)
		s.commit(t, edit, err)
		return s.plane.Log() + fmt.Sprintf("%d files in L%d", len(edit.Add), deepestLevel(edit.Add))
	default:
		d.Fatalf(t, "unknown command %q", d.Cmd)
	}
	return ""
}

func (s *script) pick(t *testing.T, d *datadriven.TestData) (job formats.Job, due bool) {
	text := "0s"
	d.MaybeScanArgs(t, "time", &text)
	now, err := time.ParseDuration(text)
	if err != nil {
		t.Fatal(err)
	}
	jobs := s.compactor.Pick(s.table, shard, formats.Tick{Time: now, Memo: s.memo})
	if len(jobs) == 0 {
		return job, false
	}
	return jobs[0], true
}

func (s *script) run(t *testing.T, job formats.Job) string {
	edit, err := s.compactor.Run(&s.plane, s.table, job)
	s.commit(t, edit, err)
	s.memo = job.Memo
	return s.plane.Log() + formatstest.DescribeEdit(edit)
}

func (s *script) commit(t *testing.T, edit formats.Edit, err error) {
	if err == nil {
		s.table, err = s.table.Apply(edit)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// commits prints the run that each commit's compaction makes.
func (s *script) commits(t *testing.T, d *datadriven.TestData, n int, sizeBytes int64) string {
	var every time.Duration
	d.MaybeScanArgs(t, "every", &every)
	var b strings.Builder
	for i := 1; i <= n; i++ {
		flushed := formats.File{
			ID: formats.FileID(100 + i), SizeBytes: sizeBytes, MaxSeq: nextSeq(s.table.Files(shard)),
			MinKey: formatstest.Key(0), MaxKey: formatstest.Key(999),
		}
		s.commit(t, formats.Edit{Add: []*formats.File{&flushed}}, nil)
		for _, job := range s.compactor.Pick(s.table, shard, formats.Tick{Time: time.Duration(i) * every, Memo: s.memo}) {
			s.run(t, job)
			fmt.Fprintf(&b, "commit %d makes %d:%d\n", i, job.Level, totalBytes(byLevel(s.table.Files(shard))[job.Level]))
		}
	}
	return b.String()
}

func (s *script) route(t *testing.T, d *datadriven.TestData) {
	var rows []int
	var rowBytes int64 = 1
	d.ScanArgs(t, "rows", &rows)
	d.MaybeScanArgs(t, "row-bytes", &rowBytes)
	s.plane.Parts = nil
	for bucket, n := range rows {
		if n > 0 {
			changes := formatstest.Changes{To: int64(n), RowBytes: rowBytes}
			s.plane.Parts = append(s.plane.Parts, formats.Part{Shard: formats.Shard{Bucket: bucket}, Changes: changes})
		}
	}
}

func TestWriteErrorsReachTheCaller(t *testing.T) {
	errFull := errors.New("disk full")
	plane := &formatstest.Plane{WriteErr: errFull, Parts: []formats.Part{{Changes: formatstest.Changes{To: 1}}}}
	table := formatstest.ParseTable(t, "0:1, 0:1")
	job := formats.Job{Inputs: table.Files(shard), Level: 1}
	for name, call := range map[string]func() (formats.Edit, error){
		"load":      func() (formats.Edit, error) { return Strategy{}.Load(plane, nil) },
		"ingest":    func() (formats.Edit, error) { return Strategy{}.Ingest(plane, table, nil) },
		"universal": func() (formats.Edit, error) { return Universal{}.Run(plane, table, job) },
		"leveled":   func() (formats.Edit, error) { return Leveled{}.Run(plane, table, job) },
	} {
		if edit, err := call(); !errors.Is(err, errFull) || len(edit.Add)+len(edit.Remove) > 0 {
			t.Errorf("%s: got %+v and error %v, want no edit and %v", name, edit, err, errFull)
		}
	}
}

func BenchmarkSplits(b *testing.B) {
	var edit formats.Edit
	for i := range int64(5000) {
		// Five runs of narrow files, staggered so that they chain into one section.
		from := i/5*100 + i%5*10
		edit.Add = append(edit.Add, &formats.File{
			ID: formats.FileID(i + 1), Level: int(i%5 + 1), MinKey: formatstest.Key(from), MaxKey: formatstest.Key(from + 99),
		})
	}
	table, err := formatstest.Table{}.Apply(edit)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		defaultStrategy.Splits(table, shard)
	}
}
