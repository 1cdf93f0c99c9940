package plane

import (
	"encoding/binary"

	"github.com/twmb/murmur3"

	"github.com/wabench/wabench/internal/storage/rows"
)

// Bucketer spreads keys over buckets as Paimon's default bucket function does: by MurmurHash3 of
// the key as a BinaryRow. Systems without buckets use it to spread keys over their writers.
type Bucketer struct {
	Buckets int
	row     []byte
}

const (
	hashSeed = 42
	// A BinaryRow of one field is a header word, the field's word, and then long strings.
	wordBytes = 8
)

// Bucket returns the bucket of key i.
func (b *Bucketer) Bucket(keys *rows.Column, i int) int {
	remainder := int(b.Hash(keys, i)) % b.Buckets
	return max(remainder, -remainder)
}

// Hash is Paimon's hash of key i.
func (b *Bucketer) Hash(keys *rows.Column, i int) int32 {
	var word [wordBytes]byte
	b.row = append(b.row[:0], word[:]...)
	if keys.Type != rows.String {
		b.row = binary.LittleEndian.AppendUint64(b.row, uint64(keys.Ints[i]))
	} else if key := keys.Bytes(i); len(key) < wordBytes {
		copy(word[:], key)
		word[wordBytes-1] = 0x80 | byte(len(key))
		b.row = append(b.row, word[:]...)
	} else {
		b.row = binary.LittleEndian.AppendUint64(b.row, 2*wordBytes<<32|uint64(len(key)))
		b.row = append(append(b.row, key...), word[:-len(key)&(wordBytes-1)]...)
	}
	return int32(murmur3.SeedSum32(hashSeed, b.row))
}

// BucketOf returns the format's way to give key i of a column its bucket. It is not safe for concurrent use.
func (e *Encoding) BucketOf(buckets int) func(keys *rows.Column, i int) int {
	if e.Bucket == nil {
		return (&Bucketer{Buckets: buckets}).Bucket
	}
	return func(keys *rows.Column, i int) int { return e.Bucket(keys, i, buckets) }
}

// ShufflePartition says which of a Spark shuffle's partitions gets key i (HashPartitioning). Spark hashes the
// last bytes of a string in its own way if they do not fill a word. Such keys go elsewhere here, as evenly.
func ShufflePartition(keys *rows.Column, i, partitions int) int {
	var word [wordBytes]byte
	key := word[:]
	if keys.Type == rows.String {
		key = keys.Bytes(i)
	} else {
		binary.LittleEndian.PutUint64(key, uint64(keys.Ints[i]))
	}
	return (int(int32(murmur3.SeedSum32(hashSeed, key)))%partitions + partitions) % partitions
}
