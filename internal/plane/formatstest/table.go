// Package formatstest holds fakes of the formats contract for data-driven tests of strategies and
// compactors: a table that is written down as text, and a plane that only counts.
//
// A table is a list of files, separated by commas or new lines. Each word of a file is optional:
//
//	name            default a, b, c, ... by position
//	2:100           level and size; sizes take K or M
//	size=100        the size alone
//	keys=10-19      default 0-999
//	rows=100        default one to a byte
//	tombstones=5
//	seq=7           the highest sequence number; by default, files are listed newest first
//	bucket=1
//	deletes=2       delete files that apply, with own=, shared= and equality= for their rows,
//	                and delete-bytes=
//	x12             that many such files
package formatstest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wabench/wabench/formats"
)

// Table is a [formats.Snapshot]. The zero value is empty.
type Table struct {
	files   []*formats.File
	deletes map[formats.FileID]formats.Deletes
}

// Shards lists the shards that hold a file.
func (t Table) Shards() []formats.Shard {
	var shards []formats.Shard
	for _, f := range t.files {
		shards = append(shards, f.Shard)
	}
	slices.SortFunc(shards, func(a, b formats.Shard) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Bucket, b.Bucket))
	})
	return slices.Compact(shards)
}

// Files lists a shard's files.
func (t Table) Files(shard formats.Shard) []*formats.File {
	return slices.DeleteFunc(slices.Clone(t.files), func(f *formats.File) bool { return f.Shard != shard })
}

// Deletes returns only totals, so that a caller of List panics.
func (t Table) Deletes(f *formats.File) formats.Deletes { return t.deletes[f.ID] }

// Apply returns the table after an edit, which may remove only the table's own descriptors.
func (t Table) Apply(edit formats.Edit) (Table, error) {
	files := slices.Clone(t.files)
	for _, f := range edit.Remove {
		i := slices.Index(files, f)
		if i < 0 {
			return t, fmt.Errorf("the edit removes %s, which is not in the table", Describe(f))
		}
		files = slices.Delete(files, i, i+1)
	}
	return Table{append(files, edit.Add...), t.deletes}, nil
}

// ParseTable reads a table in the notation of the package comment.
func ParseTable(tb testing.TB, text string) Table {
	tb.Helper()
	t := Table{deletes: map[formats.FileID]formats.Deletes{}}
	for _, entry := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		file, deletes, copies := parseFile(tb, entry)
		for range copies {
			f, n := file, len(t.files)
			f.ID = formats.FileID(n + 1)
			f.Path = cmp.Or(f.Path, string(rune('a'+n)))
			f.Rows = cmp.Or(f.Rows, f.SizeBytes)
			f.MaxSeq = cmp.Or(f.MaxSeq, int64(100-n))
			t.files, t.deletes[f.ID] = append(t.files, &f), deletes
		}
	}
	return t
}

func parseFile(tb testing.TB, entry string) (f formats.File, deletes formats.Deletes, copies int64) {
	tb.Helper()
	f.MinKey, f.MaxKey, copies = Key(0), Key(999), 1
	var bucket, deleteFiles int64
	numbers := map[string]*int64{
		"size": &f.SizeBytes, "rows": &f.Rows, "tombstones": &f.Tombstones, "seq": &f.MaxSeq, "bucket": &bucket,
		"deletes": &deleteFiles, "own": &deletes.OwnPositions, "shared": &deletes.SharedPositions,
		"equality": &deletes.Keys, "delete-bytes": &deletes.SizeBytes,
	}
	for _, word := range strings.Fields(entry) {
		name, value, assigns := strings.Cut(word, "=")
		level, size, placed := strings.Cut(word, ":")
		switch {
		case name == "keys":
			lo, hi, _ := strings.Cut(value, "-")
			f.MinKey, f.MaxKey = Key(Number(tb, lo)), Key(Number(tb, hi))
		case assigns && numbers[name] != nil:
			*numbers[name] = Number(tb, value)
		case assigns:
			tb.Fatalf("unknown property %q in %q", name, entry)
		case placed:
			f.Level, f.SizeBytes = int(Number(tb, level)), Number(tb, size)
		case len(word) > 1 && word[0] == 'x':
			copies = Number(tb, word[1:])
		default:
			f.Path = word
		}
	}
	f.Shard.Bucket, deletes.Files = int(bucket), int(deleteFiles)
	return f, deletes, copies
}

// Key encodes a number from 0 to 999,999 so that keys sort as numbers do.
func Key(n int64) formats.Key { return formats.Key(fmt.Sprintf("%06d", n)) }

func keyNumber(k formats.Key) int64 {
	n, _ := strconv.ParseInt(string(k), 10, 64) // every key here comes from Key
	return n
}

// Describe prints a file in the notation that [ParseTable] reads.
func Describe(f *formats.File) string {
	s := fmt.Sprintf("%s %d:%d keys=%d-%d", f.Path, f.Level, f.SizeBytes, keyNumber(f.MinKey), keyNumber(f.MaxKey))
	if f.Tombstones > 0 {
		s += fmt.Sprintf(" tombstones=%d", f.Tombstones)
	}
	if f.Shard.Bucket > 0 {
		s += fmt.Sprintf(" bucket=%d", f.Shard.Bucket)
	}
	return s
}

// Names lists files by name.
func Names(files []*formats.File) string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Path
	}
	return strings.Join(names, " ")
}

// DescribeSplit prints a split's runs, such as "merge(a b | c)" or "a".
func DescribeSplit(split formats.Split) string {
	runs := make([]string, len(split.Runs))
	for i, run := range split.Runs {
		runs[i] = Names(run)
	}
	s := strings.Join(runs, " | ")
	if split.Merge {
		s = "merge(" + s + ")"
	}
	if split.ToBytes > 0 {
		s += fmt.Sprintf("[%dM:%dM]", split.FromBytes>>20, split.ToBytes>>20)
	}
	if split.Deletes.Files > 0 {
		s += fmt.Sprintf("(deletes=%d)", split.Deletes.Files)
	}
	return s
}

// DescribeEdit prints what an edit removes, then a line for each file that it adds.
func DescribeEdit(edit formats.Edit) string {
	var b strings.Builder
	if len(edit.Remove) > 0 {
		fmt.Fprintln(&b, "remove", Names(edit.Remove))
	}
	for _, f := range edit.Add {
		fmt.Fprintln(&b, "add", Describe(f))
	}
	return b.String()
}
