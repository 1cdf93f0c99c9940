package formatstest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wabench/wabench/formats"
)

var (
	kindNames = map[formats.Kind]string{
		formats.Data: "data", formats.Log: "log", formats.Changelog: "changelog",
		formats.Vector: "vector", formats.PositionDeletes: "positions", formats.EqualityDeletes: "equality deletes",
	}
	methodNames = map[formats.Method]string{formats.KeyScan: "key scan", formats.Bloom: "bloom", formats.Lookup: "lookup", formats.Known: "index"}
)

func (s *script) Route(changes formats.Changes, buckets int) (parts []formats.Part, _ error) {
	for bucket := range buckets {
		parts = append(parts, formats.Part{Shard: formats.Shard{Bucket: bucket}, Changes: count(changes.Len() / int64(buckets))})
	}
	return parts, nil
}

func (s *script) Locate(changes formats.Changes, in []formats.Split, how formats.Probe) (found formats.Found, _ error) {
	fmt.Fprintf(&s.out, "locate by %s in %s%s\n", methodNames[how.By], describeAll(in), word(how.HasRows, ", for a copy"))
	var updates int64
	for _, split := range in {
		for _, f := range slices.Concat(split.Runs...) {
			if rows := s.hits[f.Path]; rows > 0 {
				found.Hits = append(found.Hits, formats.Hit{File: f, Rows: rows})
				updates += rows
			}
		}
	}
	found.Rows, found.Updated, found.Missed = changes, count(updates), count(changes.Len()-updates)
	return found, nil
}

func word(present bool, text string) string {
	if present {
		return text
	}
	return ""
}

func (s *script) newFile(out formats.Output, rows int64) *formats.File {
	s.lastID++
	return &formats.File{
		ID: s.lastID, Path: string(rune('a' + s.lastID - 1)), Kind: out.Kind, Shard: out.Shard, Place: out.Place,
		Rows: rows, SizeBytes: rows, MaxSeq: s.commits,
	}
}

func (s *script) Write(source formats.Source, out formats.Output) (files []*formats.File, _ error) {
	var rows int64
	for _, f := range source.Splits {
		for _, file := range slices.Concat(f.Runs...) {
			rows += file.Rows - f.Deletes.OwnPositions
		}
	}
	if source.Changes != nil {
		rows += source.Changes.Len()
	}
	for _, hit := range source.Hits {
		if len(source.Splits) == 0 && (source.Changes == nil || out.Kind == formats.Changelog) {
			rows += hit.Rows
		}
	}
	for at := out; rows > 0; rows -= files[len(files)-1].Rows {
		n := rows
		if out.RollBytes > 0 {
			n = min(n, out.RollBytes)
		}
		files = append(files, s.newFile(at, n))
		if out.BucketPerFile {
			at.Shard.Bucket++
		}
	}
	s.wrote(files, out, word(len(source.Splits) > 0, ", copying "+describeAll(source.Splits))+
		word(out.FromJoin, ", from the join")+word(out.Order == formats.ByArrival, ", in arrival order"))
	return files, nil
}

func (s *script) wrote(files []*formats.File, out formats.Output, how string) {
	var texts []string
	for _, f := range files {
		texts = append(texts, fmt.Sprintf("%s=%d%s", f.Path, f.Rows, word(f.Shard.Bucket > 0, fmt.Sprint("@", f.Shard.Bucket))))
	}
	if len(files) > 0 {
		fmt.Fprintf(&s.out, "write %s %s%s%s\n", kindNames[out.Kind], strings.Join(texts, " "), word(out.Place == formats.InCatalog, ", inlined"), how)
	}
}

func (s *script) Repeats(_ formats.Changes, written []*formats.File) ([]formats.Hit, error) {
	if s.repeats == 0 {
		return nil, nil
	}
	return []formats.Hit{{File: written[0], Rows: s.repeats}}, nil
}

func (s *script) Mark(hits []formats.Hit, carry []*formats.File, out formats.Output) (files []*formats.File, _ error) {
	for _, hit := range hits {
		if out.PerTarget || files == nil {
			files = append(files, s.newFile(out, 0))
		}
		f := files[len(files)-1]
		f.Rows += hit.Rows
		if out.PerTarget {
			f.Target = hit.File.ID
		}
		for _, old := range carry {
			if old.Target == hit.File.ID {
				f.Rows += old.Rows
			}
		}
	}
	s.wrote(files, out, word(len(carry) > 0, ", carrying ["+Names(carry)+"]"))
	return files, nil
}
