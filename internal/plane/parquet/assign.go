package parquet

import (
	"encoding/binary"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// assigner is what the writers of dynamic buckets keep in memory for one partition (PartitionIndex).
type assigner struct {
	buckets map[int32]int
	// assigned counts the hashes of each writer, and indexes holds each bucket's as they are stored.
	assigned map[int]int64
	indexes  map[int][]byte
}

// Assign implements [plane.RowWork].
func (p *Plane) Assign(handle formats.Changes, writers int, bucketKeys int64) (parts []formats.Part, indexes []*formats.File, err error) {
	partitions, err := p.Route(handle, 1)
	if err != nil {
		return nil, nil, err
	}
	var hasher plane.Bucketer
	for _, partition := range partitions {
		a := p.assigners[partition.Shard.Partition]
		if a == nil {
			a = &assigner{map[int32]int{}, map[int]int64{}, map[int][]byte{}}
			p.assigners[partition.Shard.Partition] = a
		}
		c := partition.Changes.(*changes)
		keys, routed, grown := c.keys(), map[formats.Shard][]int32{}, map[int]bool{}
		for i, row := range c.at {
			hash := hasher.Hash(keys, i)
			bucket, known := a.buckets[hash]
			if !known {
				writer := max(int(hash)%writers, -int(hash)%writers)
				bucket = writer + writers*int(a.assigned[writer]/bucketKeys)
				a.assigned[writer]++
				a.buckets[hash], a.indexes[bucket], grown[bucket] = bucket, binary.BigEndian.AppendUint32(a.indexes[bucket], uint32(hash)), true
			}
			shard := formats.Shard{Partition: partition.Shard.Partition, Bucket: bucket}
			routed[shard] = append(routed[shard], row)
		}
		for _, part := range c.parts(routed) {
			if parts = append(parts, part); !grown[part.Shard.Bucket] {
				continue
			}
			hashes := a.indexes[part.Shard.Bucket]
			f, _ := p.newFile(formats.Output{Kind: formats.Index, Shard: part.Shard})
			f.SizeBytes, f.Rows = int64(len(hashes)), int64(len(hashes)/plane.HashBytes)
			if err := p.Store.Put(f.Path, hashes, ledger.Index, p.Ledger, p.Ledger.Piece(ledger.Write)); err != nil {
				return nil, nil, err
			}
			indexes = append(indexes, f)
		}
	}
	return parts, indexes, nil
}
