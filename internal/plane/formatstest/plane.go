package formatstest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wabench/wabench/formats"
)

// Changes stands for the changes from index From up to To, each of which takes RowBytes in a
// buffer and one byte in a file.
type Changes struct{ From, To, RowBytes int64 }

// Len counts the changes.
func (c Changes) Len() int64 { return c.To - c.From }

// MemoryBytes is their size in a buffer.
func (c Changes) MemoryBytes() int64 { return c.Len() * c.RowBytes }

// Slice panics if the result would be empty or out of range.
func (c Changes) Slice(from, to int64) formats.Changes {
	if from < 0 || from >= to || to > c.Len() {
		panic(fmt.Sprintf("slice %d to %d of %d changes", from, to, c.Len()))
	}
	return Changes{c.From + from, c.From + to, c.RowBytes}
}

// Plane is a [formats.Plane] that routes and writes on counts. No two rows have the same key, so
// sizes add, less the tombstones that are dropped. Its other methods panic.
type Plane struct {
	formats.Plane
	// Parts is what Route returns for any batch. Their changes must be [Changes].
	Parts []formats.Part
	// WriteErr, if set, fails every Write.
	WriteErr error

	log     strings.Builder
	written int
}

// Log returns a line for each Write since it was last called.
func (p *Plane) Log() string {
	defer p.log.Reset()
	return p.log.String()
}

// Route returns Parts, which must lie within the number of buckets asked for.
func (p *Plane) Route(_ formats.Changes, buckets int) ([]formats.Part, error) {
	for _, part := range p.Parts {
		if part.Shard.Bucket >= buckets {
			return nil, fmt.Errorf("no bucket %d among %d", part.Shard.Bucket, buckets)
		}
	}
	return p.Parts, nil
}

// Write logs the call and makes files named new1, new2 and so on.
func (p *Plane) Write(src formats.Source, out formats.Output) ([]*formats.File, error) {
	if p.WriteErr != nil {
		return nil, p.WriteErr
	}
	words := []string{"write"}
	var inputs []*formats.File
	for _, split := range src.Splits {
		words = append(words, DescribeSplit(split))
		if inputs = append(inputs, slices.Concat(split.Runs...)...); split.ToBytes > 0 {
			part := *inputs[len(inputs)-1]
			part.SizeBytes, inputs[len(inputs)-1] = split.ToBytes-split.FromBytes, &part
		}
	}
	if c, ok := src.Changes.(Changes); ok {
		words = append(words, fmt.Sprintf("changes %d-%d of bucket %d, first-seq=%d", c.From, c.To-1, out.Shard.Bucket, out.FirstSeq))
		inputs = append(inputs, &formats.File{SizeBytes: c.Len(), MinKey: Key(0), MaxKey: Key(999), MaxSeq: out.FirstSeq + c.Len() - 1})
	}
	words = append(words, fmt.Sprintf("roll=%d", out.RollBytes))
	if out.KeepTombstones {
		words = append(words, "keep-tombstones")
	}
	fmt.Fprintln(&p.log, strings.Join(words, " "))

	all := formats.File{Kind: out.Kind, Shard: out.Shard, Level: out.Level, MinKey: inputs[0].MinKey}
	for _, f := range inputs {
		all.MinKey, all.MaxKey, all.MaxSeq = min(all.MinKey, f.MinKey), max(all.MaxKey, f.MaxKey), max(all.MaxSeq, f.MaxSeq)
		all.SizeBytes += f.SizeBytes
		all.Tombstones += f.Tombstones
	}
	if !out.KeepTombstones {
		all.SizeBytes, all.Tombstones = all.SizeBytes-all.Tombstones, 0
	}
	return p.roll(all, cmp.Or(out.RollBytes, all.SizeBytes)), nil
}

// roll cuts one file into several, which share its keys in proportion to their sizes.
func (p *Plane) roll(all formats.File, rollBytes int64) []*formats.File {
	firstKey := keyNumber(all.MinKey)
	keys := keyNumber(all.MaxKey) - firstKey + 1
	var files []*formats.File
	for from := int64(0); from < all.SizeBytes; from += rollBytes {
		to := min(from+rollBytes, all.SizeBytes)
		p.written++
		f := all
		f.ID, f.Path = formats.FileID(1000+p.written), fmt.Sprint("new", p.written)
		f.SizeBytes, f.Rows = to-from, to-from
		f.Tombstones = all.Tombstones*to/all.SizeBytes - all.Tombstones*from/all.SizeBytes
		f.MinKey, f.MaxKey = Key(firstKey+keys*from/all.SizeBytes), Key(firstKey+keys*to/all.SizeBytes-1)
		files = append(files, &f)
	}
	return files
}
