package delta

import (
	"hash/crc64"
	"math/bits"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/storage/metasize"
)

// tombstone is a remove action, which checkpoints repeat until it expires.
type tombstone struct {
	*liveFile
	deletedMillis int64
}

// graveyard has the tombstones that have not expired. A simulated table, which may have many
// millions, keeps only the last few, and totals of all.
type graveyard struct {
	// recent is oldest first.
	recent []tombstone
	// batches has the totals of each commit, and sum those of all. They are numbered from one. ever includes the expired.
	batches   []batch
	sum, ever batch
	expired   int32
	model     *tombstoneModel
}

type batch struct {
	deletedMillis int64
	// paths counts the tombstones that are the last of their file.
	tombstones, vectors, paths int
}

// sampleTombstones are enough to size a checkpoint.
const sampleTombstones = 1024

// bury adds a commit's removes, and returns the number of their batch.
func (t *Table) bury(tx *transaction) int32 {
	g, removes := &t.graveyard, tx.removes
	if len(removes) == 0 {
		return 0
	}
	b, number := batch{millis(tx.at), len(removes), 0, len(removes)}, g.expired+int32(len(g.batches))+1
	for _, f := range removes {
		if f.vector != nil {
			b.vectors++
		}
		if f.buriedIn > g.expired {
			g.batches[f.buriedIn-g.expired-1].paths--
			g.sum.paths--
			g.ever.paths--
		}
	}
	g.batches = append(g.batches, b)
	g.sum.add(b, 1)
	g.ever.add(b, 1)
	if g.model == nil {
		g.model = new(tombstoneModel)
	}
	g.model.observe(removes, b.deletedMillis, number)
	kept := t.store.Sample(sampleTombstones)
	removes = removes[max(len(removes)-kept, 0):]
	g.recent = g.recent[max(len(g.recent)+len(removes)-kept, 0):]
	for _, f := range removes {
		g.recent = append(g.recent, tombstone{f, b.deletedMillis})
	}
	return number
}

func (b *batch) add(other batch, sign int) {
	b.tombstones, b.vectors, b.paths = b.tombstones+sign*other.tombstones, b.vectors+sign*other.vectors, b.paths+sign*other.paths
}

func (g *graveyard) expire(cutoffMillis int64) {
	for len(g.batches) > 0 && g.batches[0].deletedMillis <= cutoffMillis {
		g.sum.add(g.batches[0], -1)
		g.batches, g.expired = g.batches[1:], g.expired+1
	}
	g.recent = slices.DeleteFunc(g.recent, func(r tombstone) bool { return r.deletedMillis <= cutoffMillis })
}

// The columns in which tombstones differ. Those from containerColumn on are a vector's.
const (
	pathColumn = iota
	timeColumn
	partitionColumn
	sizeColumn
	containerColumn
	offsetColumn
	vectorSizeColumn
	cardinalityColumn
	varyingColumns
)

var varyingNames = [varyingColumns]string{
	"path", "deletionTimestamp", "partitionValues.key_value.value", "size",
	"deletionVector.pathOrInlineDv", "deletionVector.offset", "deletionVector.sizeInBytes", "deletionVector.cardinality",
}

// tombstoneModel sizes the tombstones in a checkpoint. Each of their columns has a dictionary, so
// it takes some bytes for each distinct value, and some bits for each row, which grow with the
// dictionary. A sample tells how many, but not how often values repeat over a long retention.
type tombstoneModel struct {
	distinct [varyingColumns]metasize.Distinct
	// container is the path of the last vector, and containerValue stands for it.
	container      string
	containerValue uint64

	schedule metasize.Schedule
	// empty is a checkpoint without files, and sampled the number of tombstones in the last sample.
	empty   checkpointFile
	sampled int
	// fixed is what the sample took beside its varying columns.
	fixed            metasize.Size
	perValue, perBit [varyingColumns]metasize.Size
}

var crcTable = crc64.MakeTable(crc64.ECMA)

// values returns a number for the value of each varying column that a tombstone has.
func (m *tombstoneModel) values(r tombstone, into *[varyingColumns]uint64) []uint64 {
	into[pathColumn], into[timeColumn] = uint64(r.file.ID), uint64(r.deletedMillis)
	into[partitionColumn], into[sizeColumn] = uint64(r.file.Shard.Partition), uint64(r.file.SizeBytes)
	v := r.vector
	if v == nil {
		return into[:containerColumn]
	}
	if v.Path != m.container {
		m.container, m.containerValue = v.Path, crc64.Checksum([]byte(v.Path), crcTable)
	}
	into[containerColumn], into[offsetColumn] = m.containerValue, uint64(v.Offset)
	into[vectorSizeColumn], into[cardinalityColumn] = uint64(v.SizeBytes), uint64(v.Rows)
	return into[:]
}

func (m *tombstoneModel) observe(removes []*liveFile, deletedMillis int64, number int32) {
	var values, last [varyingColumns]uint64
	for column := range last {
		last[column]-- // a value that no column has
	}
	for _, f := range removes {
		for column, value := range m.values(tombstone{f, deletedMillis}, &values) {
			if column != pathColumn && value != last[column] {
				last[column] = value
				m.distinct[column].Add(value, number)
			}
		}
	}
}

// indexBits is the size of a column's indexes into its dictionary before they are compressed.
func indexBits(rowCount int, distinct float64) float64 {
	return float64(rowCount) * float64(max(bits.Len(uint(max(distinct, 1))-1), 1))
}

func (t *Table) tombstonesSize() (metasize.Size, error) {
	g, m := &t.graveyard, t.graveyard.model
	if g.sum.tombstones == 0 {
		return metasize.Size{}, nil
	}
	newVectors := g.sum.vectors > 0 && m.perValue[containerColumn] == metasize.Size{}
	if m.schedule.Due() || 2*len(g.recent) > 3*m.sampled || newVectors {
		if err := t.learnTombstones(); err != nil {
			return metasize.Size{}, err
		}
	}
	size := m.fixed
	for column := range varyingColumns {
		rowCount, distinct := g.sum.tombstones, float64(g.sum.paths)
		if column >= containerColumn {
			rowCount = g.sum.vectors
		}
		if column != pathColumn && rowCount > 0 {
			distinct = m.distinct[column].Since(g.expired + 1)
		}
		// The other partitions have files of their own, and much the same times and numbers.
		if rowCount = t.weighed(rowCount); column == pathColumn || column == partitionColumn || column == containerColumn {
			distinct *= t.store.Weight.Times()
		}
		if rowCount > 0 {
			size = size.Plus(distinct, m.perValue[column]).Plus(indexBits(rowCount, distinct), m.perBit[column])
		}
	}
	return size, nil
}

func (t *Table) learnTombstones() (err error) {
	m, recent := t.graveyard.model, t.graveyard.recent
	if m.sampled == 0 {
		if m.empty, err = t.encodeCheckpoint(nil, nil); err != nil {
			return err
		}
	}
	sample, err := t.encodeCheckpoint(nil, recent)
	if err != nil {
		return err
	}
	var columns [varyingColumns][]uint64
	for _, r := range recent {
		for column, value := range m.values(r, new([varyingColumns]uint64)) {
			columns[column] = append(columns[column], value)
		}
	}
	m.sampled, m.fixed = len(recent), sample.size().Plus(-1, m.empty.size())
	for column, values := range columns {
		if len(values) == 0 {
			continue
		}
		slices.Sort(values)
		distinct := float64(len(slices.Compact(values)))
		dictionary, indexes := sample.removeColumn(varyingNames[column])
		noDictionary, noIndexes := m.empty.removeColumn(varyingNames[column])
		dictionary, indexes = dictionary.Plus(-1, noDictionary), indexes.Plus(-1, noIndexes)
		m.fixed = m.fixed.Plus(-1, dictionary).Plus(-1, indexes)
		m.perValue[column] = metasize.Size{}.Plus(1/distinct, dictionary)
		m.perBit[column] = metasize.Size{}.Plus(1/indexBits(len(values), distinct), indexes)
	}
	return nil
}

// removeColumn returns the size of the two parts of a column of the remove action. The indexes
// count as incompressible, since the footer has the uncompressed size of only both together.
func (c checkpointFile) removeColumn(name string) (dictionary, indexes metasize.Size) {
	for _, chunk := range c.file.Metadata().RowGroups[0].Columns {
		if meta := &chunk.MetaData; strings.Join(meta.PathInSchema, ".") == "remove."+name {
			indexBytes := meta.TotalCompressedSize
			if meta.DictionaryPageOffset > 0 {
				indexBytes -= meta.DataPageOffset - meta.DictionaryPageOffset
			}
			return metasize.Of(meta.TotalCompressedSize-indexBytes, meta.TotalUncompressedSize-indexBytes), metasize.Of(indexBytes, indexBytes)
		}
	}
	return dictionary, indexes
}
