package layout

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
)

func notNewer(deletes, data *formats.File) bool {
	return data.MaxSeq <= deletes.MaxSeq && (data.ID+deletes.ID)%3 != 0
}

// version is a snapshot, and its files as a plain list.
type version struct {
	*Snapshot
	files []*formats.File
}

func (v version) where(keep func(*formats.File) bool) []*formats.File {
	return slices.DeleteFunc(slices.Clone(v.files), func(f *formats.File) bool { return !keep(f) })
}

func (v version) in(shard formats.Shard) []*formats.File {
	return v.where(func(f *formats.File) bool { return f.Shard == shard })
}

// next moves, removes and adds files. A delete file's target may be live, gone or yet to come.
func (v version) next(t *rapid.T, ids *[]formats.FileID) version {
	var add, remove, rest []*formats.File
	for _, f := range v.files {
		switch fate := rapid.IntRange(0, 9).Draw(t, "fate"); {
		case fate == 9 && f.Kind == formats.Data:
			moved := *f
			moved.Level++
			add, remove = append(add, &moved), append(remove, f)
		case fate >= 8:
			remove = append(remove, f)
		default:
			rest = append(rest, f)
		}
	}
	for range rapid.IntRange(0, 8).Draw(t, "new") {
		f := &formats.File{ID: (*ids)[0], MaxSeq: v.Number + rapid.Int64Range(-1, 1).Draw(t, "age"), Rows: 3, SizeBytes: int64((*ids)[0])}
		f.Shard.Partition, *ids = rapid.SampledFrom([]int{0, 1, -4, 50, 51}).Draw(t, "partition"), (*ids)[1:]
		f.Kind = rapid.SampledFrom([]formats.Kind{formats.Data, formats.EqualityDeletes, formats.Vector}).Draw(t, "kind")
		if f.Kind == formats.Vector {
			f.Target = formats.FileID(rapid.IntRange(1, 20).Draw(t, "target"))
		}
		add = append(add, f)
	}
	next, err := v.With(add, remove)
	if err != nil {
		t.Fatal(err)
	}
	return version{next, append(rest, add...)}
}

func sameSet(a, b []*formats.File) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(f *formats.File) bool { return !slices.Contains(b, f) })
}

func (v version) check(t *rapid.T, earlier version) {
	var shards []formats.Shard
	for _, f := range v.files {
		if shards = append(shards, f.Shard); !v.Has(f) {
			t.Fatalf("%+v is missing", f)
		}
	}
	if slices.SortFunc(shards, formats.Shard.Compare); !slices.Equal(v.Shards(), slices.Compact(shards)) {
		t.Fatalf("the shards are %v", v.Shards())
	}
	changed := v.Changed(earlier.Snapshot)
	for _, f := range slices.Concat(earlier.files, v.files) {
		listed := slices.ContainsFunc(v.files, func(g *formats.File) bool { return g.ID == f.ID && g.Level == f.Level })
		if v.Has(f) != earlier.Has(f) && !slices.Contains(changed, f.Shard) || v.Has(f) != listed {
			t.Fatalf("%+v is live: %t, and %v have changed", f, v.Has(f), changed)
		}
	}
	for _, shard := range v.Shards() {
		data := slices.DeleteFunc(v.in(shard), func(f *formats.File) bool { return f.Kind != formats.Data })
		if !slices.Equal(v.Files(shard), data) || !sameSet(append(v.AllDeletes(shard), data...), v.in(shard)) {
			t.Fatalf("the files of %v are wrong", shard)
		}
		for _, f := range data {
			v.checkDeletes(t, f, v.Deletes(f))
		}
		v.checkSplits(t, data, v.FileSplits(shard))
		v.Lend(shard, func(view formats.Snapshot) {
			lent := view.(*loan).FileSplits(shard)
			first := v.Shards()[0]
			v.checkSplits(t, v.Files(first), view.(*loan).FileSplits(first))
			v.checkSplits(t, data, lent)
		})
	}
}

func (v version) checkSplits(t *rapid.T, data []*formats.File, splits []formats.Split) {
	if len(splits) != len(data) {
		t.Fatalf("%d splits for %d files", len(splits), len(data))
	}
	for i, split := range splits {
		if !slices.Equal(slices.Concat(split.Runs...), data[i:i+1]) {
			t.Fatalf("split %d reads %v", i, split.Runs)
		}
		v.checkDeletes(t, data[i], split.Deletes)
	}
}

func (v version) checkDeletes(t *rapid.T, f *formats.File, got formats.Deletes) {
	want := v.where(func(d *formats.File) bool {
		return d.Shard == f.Shard && (d.Target == f.ID || d.Kind == formats.EqualityDeletes && notNewer(d, f))
	})
	if got.Files != len(want) || (got.List == nil) != (got.Files == 0) || got.List != nil && !sameSet(got.List(), want) {
		t.Fatalf("%+v has %d delete files, want %d", f, got.Files, len(want))
	}
	for _, d := range want {
		if got.SizeBytes -= d.SizeBytes; d.Target == 0 {
			got.Keys -= d.Rows
		} else {
			got.OwnPositions -= d.Rows
		}
	}
	if got.SizeBytes != 0 || got.Keys != 0 || got.OwnPositions != 0 {
		t.Fatalf("the totals of %+v are off by %+v", f, got)
	}
	late := slices.ContainsFunc(want, func(d *formats.File) bool { return d.MaxSeq > v.Number-2 })
	if v.DeletedAfter(f, v.Number-2, true) != late {
		t.Fatalf("%+v has late deletes: want %t", f, late)
	}
}

// Snapshots share their lists, so each is checked after all others have been made from them.
func TestSnapshotsAgreeWithPlainLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ids []formats.FileID
		var first version
		for i := range 100 {
			ids = append(ids, formats.FileID(1+(i^5)))
		}
		for i := range rapid.SampledFrom([]int{0, pageShards + 3}).Draw(t, "shards") {
			first.files = append(first.files, &formats.File{ID: formats.FileID(1000 + i), Shard: formats.Shard{Partition: i}})
		}
		first.Snapshot, _ = NewSnapshot(1, first.files, notNewer)
		versions := []version{first}
		for range 10 {
			parent := len(versions) - 1 - rapid.IntRange(0, min(len(versions)-1, 1)).Draw(t, "branch")
			versions = append(versions, versions[parent].next(t, &ids))
		}
		for i, v := range versions {
			v.check(t, versions[max(i-1, 0)])
		}
	})
}

func TestIndexAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var index Index[int]
		want := map[formats.FileID]*int{}
		for range 60 {
			id := formats.FileID(rapid.SampledFrom([]int{0, 1, 31, 32, 512, 513, 1024}).Draw(t, "id"))
			if index.Get(id) != want[id] || index.Len() != len(want) {
				t.Fatalf("file %d or the count of %d is wrong", id, index.Len())
			}
			if rapid.Bool().Draw(t, "set") {
				want[id] = new(int)
				index.Set(id, want[id])
			} else {
				delete(want, id)
				index.Delete(id)
			}
		}
	})
}
