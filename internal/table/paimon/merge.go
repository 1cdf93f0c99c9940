package paimon

import "slices"

// mergeManifests returns the base of the next snapshot, by the rules of ManifestFileMerger.
func (c *committer) mergeManifests(manifests []*manifest) ([]*manifest, error) {
	if merged, done, err := c.mergeFully(manifests); done || err != nil {
		return merged, err
	}
	var merged []*manifest
	start, groupBytes := 0, int64(0)
	for i, m := range manifests {
		groupBytes += m.sizeBytes
		group, isLast := manifests[start:i+1], i == len(manifests)-1
		if groupBytes < c.options.ManifestTargetBytes && (!isLast || len(group) < c.options.ManifestMergeMinCount) {
			continue
		}
		group, err := c.mergeGroup(group)
		if err != nil {
			return nil, err
		}
		merged, start, groupBytes = append(merged, group...), i+1, 0
	}
	if start == 0 {
		return manifests, nil
	}
	return append(merged, manifests[start:]...), nil
}

// mergeGroup cancels the ADD and DELETE entries that meet within a group of manifests.
func (c *committer) mergeGroup(group []*manifest) ([]*manifest, error) {
	if len(group) == 1 {
		return group, nil
	}
	count, pass := 0, c.newPass()
	for _, m := range group {
		count += len(m.entries)
	}
	entries := make([]entry, 0, count)
	for _, m := range group {
		c.readAside(m.stored)
		entries = append(entries, m.entries...)
		for _, e := range m.entries {
			if e.seenIn == pass {
				e.goneIn = pass
			}
			e.seenIn = pass
		}
	}
	return c.writeManifests(slices.DeleteFunc(entries, func(e entry) bool { return e.goneIn == pass }), mergedManifest)
}

func (t *Table) newPass() int64 {
	t.passes++
	return t.passes
}

// mergeFully rewrites the manifests that are small or hold DELETE entries, and those with an ADD
// that they cancel, once the former are large enough together.
func (c *committer) mergeFully(manifests []*manifest) (merged []*manifest, done bool, err error) {
	mustChange := func(m *manifest) bool { return m.record.Deleted > 0 || m.sizeBytes < c.options.ManifestTargetBytes }
	var changingBytes int64
	for _, m := range manifests {
		if mustChange(m) {
			changingBytes += m.sizeBytes
		}
	}
	if changingBytes < c.options.ManifestFullMergeBytes {
		return nil, false, nil
	}
	pass := c.newPass()
	partitions := c.readDeleted(manifests, pass)
	var candidates []*manifest
	for _, m := range manifests {
		if mustChange(m) || m.mayHold(partitions) {
			candidates = append(candidates, m)
		} else {
			merged = append(merged, m)
		}
	}
	if len(candidates) <= 1 {
		return nil, false, nil
	}
	var entries []entry
	isGone := func(e entry) bool { return e.goneIn == pass }
	for _, m := range candidates {
		c.readAside(m.stored)
		if mustChange(m) || slices.ContainsFunc(m.entries, isGone) {
			entries = append(entries, m.entries...)
		} else {
			merged = append(merged, m)
		}
	}
	written, err := c.writeManifests(slices.DeleteFunc(entries, isGone), mergedManifest)
	return append(merged, written...), true, err
}

// readDeleted marks the files that have a DELETE entry as gone, and returns their partitions.
func (c *committer) readDeleted(manifests []*manifest, pass int64) []int {
	var entries []entry
	for _, m := range manifests {
		if m.record.Deleted == 0 {
			continue
		}
		c.readAside(m.stored)
		for _, e := range m.entries {
			if e.deleted {
				e.goneIn, entries = pass, append(entries, e)
			}
		}
	}
	return partitionsOf(entries)
}
