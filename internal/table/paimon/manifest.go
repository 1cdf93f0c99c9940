package paimon

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/twmb/avro"

	"github.com/wabench/wabench/internal/storage/avrofile"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// stored is a metadata file that the table has written.
type stored struct {
	path                string
	sizeBytes, rawBytes int64
}

// read is the work of fetching and decoding the file.
func (s stored) read() ledger.Work { return ledger.Fetch(s.sizeBytes, s.rawBytes) }

// manifest is a manifest that the table has written, with its row in a list.
type manifest struct {
	stored
	record                     listRecord
	entries                    []entry
	minPartition, maxPartition int
	// addedBy is the first snapshot that has it, and keptBy the last.
	addedBy, keptBy int64
	// pin is the newest tag that has it, or nil.
	pin *layout.Pin
}

// mayHold reports whether the manifest's statistics admit any of the sorted partitions.
func (m *manifest) mayHold(partitions []int) bool {
	i, _ := slices.BinarySearch(partitions, m.minPartition)
	return i < len(partitions) && partitions[i] <= m.maxPartition
}

// rollCheckEntries is RollingFileWriter.CHECK_ROLLING_RECORD_CNT.
const rollCheckEntries = 1000

// avroKind tells apart the files whose records differ in size, or in how much they have in common.
type avroKind uint8

const (
	baseList avroKind = iota
	deltaList
	mergedManifest
	// Of a commit's own manifests, one that moves a file describes it twice.
	addingManifest
	replacingManifest
	movingManifest
	changelogManifest
	indexManifest
)

func deltaKind(entries []entry) avroKind {
	kind := addingManifest
	for _, e := range entries {
		if e.deleted {
			kind = replacingManifest
		} else if len(e.earlierLevels) > 0 {
			return movingManifest
		}
	}
	return kind
}

// writeManifests writes entries to as many manifests as they need, which may be none.
func (c *committer) writeManifests(entries []entry, kind avroKind) ([]*manifest, error) {
	var written []*manifest
	weight := c.store.Weight.Times()
	if c.repeated && kind != mergedManifest {
		weight = 1
	}
	for len(entries) > 0 {
		name, rest := "manifest-"+c.pathUUID+"-"+strconv.Itoa(c.manifestCount), entries
		c.manifestCount++
		file, n, err := c.putAvro(name, kind, avrofile.Draft{
			Header:  func() avrofile.Header { return c.avroHeader(entrySchema) },
			Records: len(rest), Record: func(i int) any { return c.entryRecord(rest[i]) },
			RollBytes: c.options.ManifestTargetBytes, RollEvery: rollCheckEntries, Weight: weight,
		})
		if err != nil {
			return nil, err
		}
		written, entries = append(written, summarise(name, file, entries[:n:n])), entries[n:]
	}
	return written, nil
}

func summarise(name string, file stored, entries []entry) *manifest {
	m := &manifest{stored: file, entries: entries, minPartition: math.MaxInt, maxPartition: math.MinInt}
	r := listRecord{
		Version: recordVersion, Name: name, SizeBytes: file.sizeBytes,
		MinBucket: math.MaxInt32, MaxBucket: math.MinInt32, MinLevel: math.MaxInt32, MaxLevel: math.MinInt32,
	}
	for _, e := range entries {
		if e.deleted {
			r.Deleted++
		} else {
			r.Added++
		}
		partition, bucket, level := int(e.partition), e.bucket, e.level
		m.minPartition, m.maxPartition = min(m.minPartition, partition), max(m.maxPartition, partition)
		r.MinBucket, r.MaxBucket = min(r.MinBucket, bucket), max(r.MaxBucket, bucket)
		r.MinLevel, r.MaxLevel = min(r.MinLevel, level), max(r.MaxLevel, level)
	}
	m.record = r
	return m
}

// listRecord returns a manifest's row, which gets its partitions only when it is first encoded.
func (t *Table) listRecord(m *manifest) *listRecord {
	if r := &m.record; r.Partitions.Min == nil {
		r.Partitions = statsRecord{Min: t.partitionRow(m.minPartition), Max: t.partitionRow(m.maxPartition), Nulls: []int64{}}
		if t.schema.Partitioned {
			r.Partitions.Nulls = []int64{0}
		}
	}
	return &m.record
}

// writeList writes a manifest list, also an empty one.
func (c *committer) writeList(manifests []*manifest, kind avroKind) (name string, _ stored, _ error) {
	name = "manifest-list-" + c.pathUUID + "-" + strconv.Itoa(c.listCount)
	c.listCount++
	file, _, err := c.putAvro(name, kind, avrofile.Draft{
		Header:  func() avrofile.Header { return c.avroHeader(listSchema) },
		Records: len(manifests), Record: func(i int) any { return c.listRecord(manifests[i]) },
	})
	return name, file, err
}

func (c *committer) avroHeader(schema *avro.Schema) avrofile.Header {
	return avrofile.Header{Schema: schema, Codec: avrofile.Zstd, Sync: c.newUUID()}
}

// putAvro stores a file, and returns how many of the draft's records it holds.
func (c *committer) putAvro(name string, kind avroKind, draft avrofile.Draft) (file stored, records int, err error) {
	written, err := avrofile.Make(c.store, draft, &c.sizes, kind)
	if err != nil {
		return stored{}, 0, fmt.Errorf("encode %s: %w", name, err)
	}
	file, err = c.put(stored{manifestPath(name), written.SizeBytes, written.RawBytes}, written.Data)
	return file, written.Records, err
}
