package cohort

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// assigner follows the dynamic buckets of one partition. The writers fill theirs at the same pace,
// so each round of buckets holds a stretch of ages.
type assigner struct {
	keys int64
	// cuts are the ages at which a round was full.
	cuts     []float64
	byBucket map[int]int64
}

// Assign implements [plane.RowWork].
func (p *Plane) Assign(handle formats.Changes, writers int, bucketKeys int64) (parts []formats.Part, indexes []*formats.File, err error) {
	c, err := unwrap(handle)
	if err != nil {
		return nil, nil, err
	}
	for _, partition := range c.Partitions() {
		a := p.assigners[partition.Partition]
		if a == nil {
			a = &assigner{byBucket: map[int]int64{}}
			p.assigners[partition.Partition] = a
		}
		fresh, roundKeys := partition.Inserts+partition.Ghosts, int64(writers)*bucketKeys
		for full := roundKeys * int64(len(a.cuts)+1); a.keys+fresh > full; full += roundKeys {
			a.cuts = append(a.cuts, partition.FreshAge(float64(full-a.keys)/float64(fresh)))
		}
		a.keys += fresh
		for round, stretch := range partition.ByAge(a.cuts) {
			if stretch == nil {
				continue
			}
			for writer, part := range stretch.Buckets(writers) {
				if part == nil {
					continue
				}
				shard := formats.Shard{Partition: partition.Partition, Bucket: round*writers + writer}
				if parts = append(parts, formats.Part{Shard: shard, Changes: c.with(part)}); part.Inserts+part.Ghosts > 0 {
					a.byBucket[shard.Bucket] += part.Inserts + part.Ghosts
					indexes = append(indexes, p.writeIndex(shard, a.byBucket[shard.Bucket]))
				}
			}
		}
	}
	return parts, indexes, p.Ctx.Err()
}

func (p *Plane) writeIndex(shard formats.Shard, keys int64) *formats.File {
	f := &formats.File{Rows: keys, SizeBytes: keys * plane.HashBytes}
	p.Identify(f, formats.Output{Kind: formats.Index, Shard: shard})
	p.Store.Count(f.SizeBytes, ledger.Index, p.Ledger, p.Ledger.Piece(ledger.Write))
	return f
}
