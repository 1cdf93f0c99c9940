package lsm

import (
	"fmt"
	"slices"

	"github.com/wabench/wabench/formats"
)

// Lookup is what a compaction does with the old rows of the keys that leave level 0 (Paimon's
// LookupMergeTreeCompactRewriter).
type Lookup struct {
	// Vectors marks them as deleted (deletion-vectors.enabled).
	Vectors bool
	// Distinct is as in [Strategy].
	Distinct bool
	// Logs writes them to a changelog, beside the new ones (changelog-producer = lookup).
	Logs bool
	// Combines says that the table has a merge rule, so that a new row needs its old one.
	Combines bool
}

// find prepares a task, and returns its hits in the levels that it leaves alone.
func (l *Lookup) find(t *task, snap formats.Snapshot, job formats.Job) ([]formats.Hit, error) {
	level0, _ := splitAt(job.Inputs, 1)
	_, older := splitAt(snap.Files(job.Shard), 1)
	if l.Vectors {
		t.vectors, t.out.KeepTombstones = snap, false
	}
	var in []formats.Split
	if l.Distinct {
		in = oneByOne(snap, older)
	} else {
		in = mergedSections(older)
	}
	found, err := t.compare(level0, in, formats.Probe{By: formats.Lookup, BelowLevel: job.Level}, l.Logs)
	if l.Combines {
		t.resolved = found.Rows
	}
	return slices.DeleteFunc(found.Hits, func(hit formats.Hit) bool { return hit.File.Level <= job.Level }), err
}

// rewrites reports whether a file that overlaps no other input still cannot be moved.
func (l *Lookup) rewrites(f *formats.File, toMaxLevel bool) bool {
	return l != nil && f.Level == 0 && (l.Vectors && f.Tombstones > 0 || l.Combines && !toMaxLevel)
}

// compare finds the old rows of the keys in some newer files, and may log what changed.
func (t *task) compare(newer []*formats.File, older []formats.Split, how formats.Probe, logs bool) (found formats.Found, err error) {
	if len(newer) == 0 {
		return found, nil
	}
	changes, err := t.plane.Read(mergedSections(newer))
	if err == nil {
		found, err = t.plane.Locate(changes, older, how)
	}
	if err == nil && logs {
		out := formats.Output{Kind: formats.Changelog, Shard: t.out.Shard, RollBytes: t.out.RollBytes, EmitUpdateBefore: true}
		err = write(t.plane, formats.Source{Hits: found.Hits, Changes: found.Rows}, out, &t.edit)
	}
	if err != nil {
		err = fmt.Errorf("look up %s: %w", shardName(t.out.Shard), err)
	}
	return found, err
}

// deletesOf takes the vectors of some files together.
func deletesOf(snap formats.Snapshot, files []*formats.File) (all formats.Deletes) {
	var list []*formats.File
	for _, f := range files {
		if d := snap.Deletes(f); d.Files > 0 {
			all.Files, all.OwnPositions, all.SizeBytes = all.Files+d.Files, all.OwnPositions+d.OwnPositions, all.SizeBytes+d.SizeBytes
			list, all.List = append(list, d.List()...), func() []*formats.File { return list }
		}
	}
	return all
}

// rewriteVectors replaces the bucket's one file of vectors, if any of them has changed or gone
// (BucketedDvMaintainer).
func (t *task) rewriteVectors(hits []formats.Hit) error {
	gone, isHit := map[formats.FileID]bool{}, map[formats.FileID]bool{}
	for _, f := range t.edit.Remove {
		gone[f.ID] = true
	}
	for _, f := range t.edit.Add {
		delete(gone, f.ID)
	}
	for _, hit := range hits {
		isHit[hit.File.ID] = true
	}
	changed := len(hits) > 0
	var old, carry []*formats.File
	for _, f := range t.vectors.Files(t.out.Shard) {
		d := t.vectors.Deletes(f)
		if d.Files == 0 {
			continue
		}
		if old = append(old, d.List()...); gone[f.ID] {
			changed = true
		} else if carry = append(carry, d.List()...); !isHit[f.ID] {
			hits = append(hits, formats.Hit{File: f})
		}
	}
	if !changed {
		return nil
	}
	vectors, err := t.plane.Mark(hits, carry, formats.Output{Kind: formats.Vector, Shard: t.out.Shard})
	t.edit.Add, t.edit.Remove = append(t.edit.Add, vectors...), append(t.edit.Remove, old...)
	return err
}
