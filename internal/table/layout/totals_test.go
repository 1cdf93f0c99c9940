package layout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wabench/wabench/formats"
)

func olderAndOverlapping(d, f *formats.File) bool {
	return f.MaxSeq < d.MaxSeq && d.MinKey <= f.MaxKey && f.MinKey <= d.MaxKey
}

// Most commits only add, so their deletes are counted late and many at once. Earlier snapshots must not see them.
func TestTotalsOfPiledUpEqualityDeletes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lastID formats.FileID
	file := func(kind formats.Kind, sequence int64) *formats.File {
		lastID++
		low := random.IntN(100)
		key := func(n int) formats.Key { return formats.Key(fmt.Sprintf("%03d", n)) }
		return &formats.File{ID: lastID, Kind: kind, MaxSeq: sequence, MinKey: key(low), MaxKey: key(low + random.IntN(30)), Rows: 1 + random.Int64N(9), SizeBytes: random.Int64N(99)}
	}
	snap, _ := NewSnapshot(0, nil, olderAndOverlapping)
	var kept []*Snapshot
	for sequence := range int64(1500) {
		add, remove := []*formats.File{file(formats.Data, sequence), file(formats.EqualityDeletes, sequence)}, []*formats.File(nil)
		if sequence%400 == 399 {
			remove, add = slices.Concat(snap.Files(formats.Shard{})[10:50], snap.AllDeletes(formats.Shard{})[:60]), nil
			for range 20 {
				add = append(add, file(formats.Data, sequence-100))
			}
		}
		if sequence%97 == 0 {
			rival, _ := snap.With([]*formats.File{file(formats.Data, sequence), file(formats.EqualityDeletes, sequence)}, nil)
			kept = append(kept, snap, rival)
		}
		if sequence%290 == 0 {
			snap.FileSplits(formats.Shard{})
		}
		var err error
		if snap, err = snap.With(add, remove); err != nil {
			t.Fatal(err)
		}
	}
	for _, s := range append(kept, snap) {
		deletes := s.AllDeletes(formats.Shard{})
		for _, f := range s.Files(formats.Shard{}) {
			var want totals
			for _, d := range deletes {
				if olderAndOverlapping(d, f) {
					want.count(d, 1)
				}
			}
			if got := s.Deletes(f); got.Files != int(want.files) || got.Keys != want.keys || got.SizeBytes != want.sizeBytes {
				t.Fatalf("snapshot %d, file %d has %+v, want %+v", s.Number, f.ID, got, want)
			}
		}
	}
}
