package hudi

import "math"

// Bloom is a filter of a file's keys that grows by a block of Entries at a time, until it has
// passed MaxEntries. After that its blocks overfill (Hudi's InternalDynamicBloomFilter).
type Bloom struct {
	Entries, MaxEntries int64
	// ErrorRate is the chance that a full block admits a key which it does not hold.
	ErrorRate float64
}

// Bits is the size of a block.
func (b *Bloom) Bits() int64 {
	return int64(math.Ceil(-float64(b.Entries) * math.Log(b.ErrorRate) / (math.Ln2 * math.Ln2)))
}

// Hashes is how many bits a key sets.
func (b *Bloom) Hashes() int64 {
	return int64(math.Ceil(math.Ln2 * float64(b.Bits()) / float64(b.Entries)))
}

// Blocks is how many a file has.
func (b *Bloom) Blocks(rows int64) int64 {
	blocks := func(entries int64) int64 { return (entries + b.Entries - 1) / b.Entries }
	return max(min(blocks(rows), blocks(b.MaxEntries)), 1)
}

// FalseHit is the chance that a file's filter admits any of so many keys that the file lacks.
func (b *Bloom) FalseHit(rows int64, keys float64) float64 {
	blocks, hashes := float64(b.Blocks(rows)), float64(b.Hashes())
	each := math.Pow(-math.Expm1(-hashes*float64(rows)/blocks/float64(b.Bits())), hashes)
	return -math.Expm1(keys * blocks * math.Log1p(-min(each, 0.999)))
}
