package metasize

import (
	"math"
	"math/bits"
)

// Distinct estimates how many different values a sliding window holds, to about 2%, in fixed
// space. It is a HyperLogLog whose registers remember when they last saw each rank.
type Distinct struct {
	seen [ranks][registers]int32
	top  [registers]uint8
}

const (
	registerBits = 11
	registers    = 1 << registerBits
	ranks        = 24
)

// Add notes a value at a time, which must be positive and never go back.
func (d *Distinct) Add(value uint64, time int32) {
	// The steps of SplitMix64.
	value += 0x9e3779b97f4a7c15
	value = (value ^ value>>30) * 0xbf58476d1ce4e5b9
	value = (value ^ value>>27) * 0x94d049bb133111eb
	value ^= value >> 31
	register, rank := value%registers, min(bits.LeadingZeros64(value), ranks-1)
	d.seen[rank][register], d.top[register] = time, max(d.top[register], uint8(rank+1))
}

// Since counts the values that were added from a time on, which must never go back either.
func (d *Distinct) Since(time int32) float64 {
	var sum float64
	empty := 0
	for register, top := range &d.top {
		for top > 0 && d.seen[top-1][register] < time {
			top--
		}
		if d.top[register] = top; top == 0 {
			empty++
		}
		sum += 1 / float64(int64(1)<<top)
	}
	estimate := registers * registers / (2 * math.Ln2 * sum)
	if empty > 0 && estimate < 3*registers {
		return math.Round(registers * math.Log(registers/float64(empty)))
	}
	return estimate
}
