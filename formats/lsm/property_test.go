package lsm

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane/formatstest"
)

// A version is one change to a key. Its value is unique and grows with time.
type version struct {
	key        formats.Key
	value, seq int64
	tombstone  bool
}

type batch []version

func (b batch) Len() int64                           { return int64(len(b)) }
func (b batch) MemoryBytes() int64                   { return b.Len() }
func (b batch) Slice(from, to int64) formats.Changes { return b[from:to] }

// rowPlane keeps real rows of one byte each, in one shard.
type rowPlane struct {
	formats.Plane
	t    *rapid.T
	rows map[formats.FileID][]version
}

func (p *rowPlane) Route(changes formats.Changes, _ int) ([]formats.Part, error) {
	if changes.Len() == 0 {
		return nil, nil
	}
	return []formats.Part{{Changes: changes}}, nil
}

func (p *rowPlane) Write(src formats.Source, out formats.Output) ([]*formats.File, error) {
	rows := p.read(src.Splits)
	if changes, ok := src.Changes.(batch); ok {
		numbered := slices.Clone(changes)
		for i := range numbered {
			numbered[i].seq = out.FirstSeq + int64(i)
		}
		rows = append(rows, newest(numbered)...)
	}
	rows = slices.DeleteFunc(rows, func(v version) bool { return v.tombstone && !out.KeepTombstones })
	var files []*formats.File
	if out.RollBytes == 0 {
		out.RollBytes = int64(len(rows)) + 1
	}
	for chunk := range slices.Chunk(rows, int(out.RollBytes)) {
		f := &formats.File{
			ID: formats.FileID(len(p.rows) + 1), Level: out.Level, SizeBytes: int64(len(chunk)),
			MinKey: chunk[0].key, MaxKey: chunk[len(chunk)-1].key, MinSeq: chunk[0].seq,
		}
		for _, v := range chunk {
			f.MinSeq, f.MaxSeq = min(f.MinSeq, v.seq), max(f.MaxSeq, v.seq)
			if v.tombstone {
				f.Tombstones++
			}
		}
		p.rows[f.ID], files = chunk, append(files, f)
	}
	return files, nil
}

// read returns what a reader of the splits sees, with the winning tombstones still in.
func (p *rowPlane) read(splits []formats.Split) []version {
	var all []version
	for _, split := range splits {
		var rows []version
		for _, run := range split.Runs {
			if !isSortedRun(run) {
				p.t.Fatalf("a run of a split is out of order or overlaps itself: %v", describe(run))
			}
			for _, f := range run {
				if f.Tombstones > 0 && !split.Merge {
					p.t.Fatalf("%s is read without a merge", formatstest.Describe(f))
				}
				rows = append(rows, p.rows[f.ID]...)
			}
		}
		if split.Merge {
			rows = newest(rows)
		}
		all = append(all, rows...)
	}
	return all
}

// newest keeps the version of each key with the highest sequence number, in key order.
func newest(rows []version) []version {
	byKey := map[formats.Key]version{}
	for _, v := range rows {
		if old, ok := byKey[v.key]; !ok || v.seq > old.seq {
			byKey[v.key] = v
		}
	}
	var winners []version
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		winners = append(winners, byKey[key])
	}
	return winners
}

func isSortedRun(files []*formats.File) bool {
	for i := 1; i < len(files); i++ {
		if files[i-1].MaxKey >= files[i].MinKey {
			return false
		}
	}
	return true
}

func describe(files []*formats.File) (lines []string) {
	for _, f := range files {
		lines = append(lines, formatstest.Describe(f))
	}
	return lines
}

// A machine drives one tree with commits and with jobs that end at any later time.
type machine struct {
	strategy  Strategy
	compactor compactor
	plane     *rowPlane
	table     formatstest.Table
	tick      formats.Tick
	running   *formats.Edit
	lastValue int64
	want      map[formats.Key]int64
}

func newMachine(t *rapid.T, c compactor, targetBytes int64) *machine {
	m := &machine{compactor: c, plane: &rowPlane{t: t, rows: map[formats.FileID][]version{}}, want: map[formats.Key]int64{}}
	m.strategy = Strategy{
		TargetFileBytes: targetBytes, LoadLevel: c.LoadLevel,
		SplitBytes:  rapid.SampledFrom([]int64{0, 8 << 20, 128 << 20}).Draw(t, "split bytes"),
		BufferBytes: rapid.Int64Range(0, 10).Draw(t, "buffer bytes"),
	}
	var rows batch
	for key := range rapid.Int64Range(0, 40).Draw(t, "loaded rows") {
		rows = append(rows, m.change(key, false))
	}
	edit, err := m.strategy.Load(m.plane, rows)
	m.commit(t, edit, err)
	if jobs := c.Pick(m.table, shard, m.tick); len(jobs) > 0 {
		t.Fatalf("the load needs compaction: %v", describe(jobs[0].Inputs))
	}
	return m
}

func (m *machine) change(n int64, tombstone bool) version {
	m.lastValue++
	key := formatstest.Key(n)
	m.want[key] = m.lastValue
	if tombstone {
		delete(m.want, key)
	}
	return version{key: key, value: m.lastValue, tombstone: tombstone}
}

func (m *machine) commit(t *rapid.T, edit formats.Edit, err error) {
	if err == nil {
		m.table, err = m.table.Apply(edit)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) ingest(t *rapid.T) {
	// Narrow batches leave files that overlap nothing, which are the ones that get moved.
	from := rapid.Int64Range(0, 50).Draw(t, "first key")
	keys := rapid.Int64Range(from, from+rapid.Int64Range(0, 30).Draw(t, "width"))
	var changes batch
	for _, key := range rapid.SliceOfN(keys, 1, 12).Draw(t, "keys") {
		changes = append(changes, m.change(key, rapid.Bool().Draw(t, "delete")))
	}
	edit, err := m.strategy.Ingest(m.plane, m.table, changes)
	m.commit(t, edit, err)
	m.tick.Time += time.Minute
}

// step ends the running job, or else starts the one that is due. It is false if there is neither.
func (m *machine) step(t *rapid.T) bool {
	if m.running != nil {
		m.commit(t, *m.running, nil)
		m.running = nil
		return true
	}
	jobs := m.compactor.Pick(m.table, shard, m.tick)
	if again := m.compactor.Pick(m.table, shard, m.tick); len(jobs) > 1 || !reflect.DeepEqual(jobs, again) {
		t.Fatalf("picked %v and then %v, want the same single job", jobs, again)
	}
	if len(jobs) == 0 {
		return false
	}
	edit, err := m.compactor.Run(m.plane, m.table, jobs[0])
	if err != nil || len(edit.Remove) == 0 {
		t.Fatalf("the job on %v changed nothing: error %v", describe(jobs[0].Inputs), err)
	}
	m.running, m.tick.Memo = &edit, jobs[0].Memo
	return true
}

func (m *machine) check(t *rapid.T) {
	shallower := map[formats.Key]int64{}
	for _, run := range sortedRuns(m.table.Files(shard)) {
		if !isSortedRun(slices.SortedFunc(slices.Values(run.files), compareKeys)) {
			t.Fatalf("level %d overlaps itself: %v", run.level, describe(run.files))
		}
		for _, f := range run.files {
			for _, v := range m.plane.rows[f.ID] {
				if above, ok := shallower[v.key]; ok && above < v.value {
					t.Fatalf("key %s is newer in level %d than in the run above", v.key, run.level)
				}
				shallower[v.key] = v.value
			}
		}
	}
	got := map[formats.Key]int64{}
	for _, v := range m.plane.read(m.strategy.Splits(m.table, shard)) {
		if _, twice := got[v.key]; twice {
			t.Fatalf("key %s is read twice", v.key)
		}
		if !v.tombstone {
			got[v.key] = v.value
		}
	}
	if !maps.Equal(got, m.want) {
		t.Fatalf("read %v, want %v", got, m.want)
	}
}

// exercise checks the invariants after every event, and that picking ends once commits do.
func (m *machine) exercise(t *rapid.T) {
	t.Repeat(map[string]func(*rapid.T){"": m.check, "ingest": m.ingest, "step": func(t *rapid.T) { m.step(t) }})
	for steps := 0; m.step(t); steps++ {
		m.check(t)
		if steps > 2000 {
			t.Fatalf("compaction does not end: %v", describe(m.table.Files(shard)))
		}
	}
}

// Every option ranges down to zero, which must neither hang nor lose a row.
func TestUniversalKeepsTheInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u := Universal{
			Trigger:                   rapid.IntRange(0, 6).Draw(t, "trigger"),
			Levels:                    rapid.IntRange(0, 7).Draw(t, "levels"),
			SizeRatio:                 rapid.IntRange(0, 50).Draw(t, "size ratio"),
			MaxSizeAmpPercent:         rapid.SampledFrom([]int{200, 25, 0, 10000}).Draw(t, "amplification"),
			TargetFileBytes:           rapid.Int64Range(0, 8).Draw(t, "target"),
			SmallFileRatio:            rapid.SampledFrom([]float64{0.7, 0}).Draw(t, "small ratio"),
			ForceUpLevel0:             rapid.Bool().Draw(t, "force"),
			FullEvery:                 rapid.SampledFrom([]time.Duration{0, 0, 5 * time.Minute}).Draw(t, "full every"),
			FullBelowBytes:            rapid.SampledFrom([]int64{0, 0, 10}).Draw(t, "full below"),
			FullAboveIncrementalBytes: rapid.SampledFrom([]int64{0, 0, 30}).Draw(t, "full above"),
		}
		m := newMachine(t, u, u.TargetFileBytes)
		m.exercise(t)
		runs := sortedRuns(m.table.Files(shard))
		if len(runs) > max(u.Trigger, 1) || u.ForceUpLevel0 && len(runs) > 0 && runs[0].level == 0 {
			t.Fatalf("compaction ended early: %v", describe(m.table.Files(shard)))
		}
	})
}

func TestLeveledKeepsTheInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := Leveled{
			L0Trigger:       rapid.IntRange(0, 4).Draw(t, "trigger"),
			Levels:          rapid.SampledFrom([]int{5, 4, 3, 2, 0}).Draw(t, "levels"),
			BaseLevelBytes:  rapid.Int64Range(0, 12).Draw(t, "base"),
			Multiplier:      rapid.SampledFrom([]float64{2, 10, 1, 0}).Draw(t, "multiplier"),
			TargetFileBytes: rapid.Int64Range(0, 8).Draw(t, "target"),
			DynamicLevels:   rapid.Bool().Draw(t, "dynamic"),
			LeastOverlap:    rapid.Bool().Draw(t, "least overlap"),
			IntraL0:         rapid.Bool().Draw(t, "intra-L0"),
		}
		m := newMachine(t, l, l.TargetFileBytes)
		m.exercise(t)
		levels := byLevel(m.table.Files(shard))
		var comingBytes float64
		for _, level := range slices.Sorted(maps.Keys(levels)) {
			files, capacityBytes := levels[level], l.targets(levels).capacityBytes(level)
			sizeBytes := float64(totalBytes(files))
			// A dynamic level waits while ten times its bytes are on their way to it.
			waits := l.DynamicLevels && 10*sizeBytes < capacityBytes+comingBytes
			comingBytes += sizeBytes
			if level == 0 && len(files) >= l.L0Trigger || level > 0 && level < l.lastLevel() && sizeBytes >= capacityBytes && !waits {
				t.Fatalf("compaction ended with level %d full: %v", level, describe(files))
			}
		}
	})
}

// The fewest runs that can hold some files is the most of them that share one key.
func TestSectionsUseTheFewestRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var files []*formats.File
		for _, from := range rapid.SliceOf(rapid.Int64Range(0, 100)).Draw(t, "first keys") {
			to := from + rapid.Int64Range(0, 20).Draw(t, "width")
			files = append(files, &formats.File{MinKey: formatstest.Key(from), MaxKey: formatstest.Key(to)})
		}
		for _, sec := range sections(files) {
			most := 0
			for _, f := range sec {
				at := keyRange{f.MinKey, f.MinKey}
				most = max(most, len(slices.DeleteFunc(slices.Clone(files), func(g *formats.File) bool { return !at.overlaps(g) })))
			}
			if runs := sec.merged().Runs; len(runs) != most || len(slices.Concat(runs...)) != len(sec) {
				t.Fatalf("%v became %d runs, want %d", describe(sec), len(runs), most)
			}
		}
	})
}

func TestFlushesHoldEveryChangeOnceAndFitTheBuffer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Strategy{BufferBytes: rapid.Int64Range(1, 5000).Draw(t, "buffer"), SharedBy: rapid.IntRange(0, 3).Draw(t, "writers")}
		var parts []formats.Part
		for bucket, rows := range rapid.SliceOfN(rapid.Int64Range(1, 300), 1, 6).Draw(t, "rows") {
			changes := formatstest.Changes{To: rows, RowBytes: rapid.Int64Range(0, 100).Draw(t, "row bytes")}
			parts = append(parts, formats.Part{Shard: formats.Shard{Bucket: bucket}, Changes: changes})
		}
		for i, pieces := range s.flushes(parts) {
			var next int64
			for _, piece := range pieces {
				c := piece.(formatstest.Changes)
				// A shard may borrow the room of a change that has only partly arrived in each other one.
				if c.From != next || c.MemoryBytes() > s.BufferBytes+100*int64(len(parts)) {
					t.Fatalf("bucket %d flushes %v with a buffer of %d", i, pieces, s.BufferBytes)
				}
				next = c.To
			}
			if next != parts[i].Changes.Len() {
				t.Fatalf("bucket %d flushes %v of %d changes", i, pieces, parts[i].Changes.Len())
			}
		}
	})
}
