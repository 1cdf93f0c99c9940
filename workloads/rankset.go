package workloads

import (
	"iter"
	"math/bits"
)

// rankSet is a set of small numbers that finds its kth member in logarithmic time, however sparse
// it is: a bitmap, and a Fenwick tree over the counts of its words. Roaring's Select is linear in
// the number of containers and in the words of one, which is too slow to call for every change.
type rankSet struct {
	// words and tree have the same length, zero or a power of two.
	words []uint64
	// tree[i-1] counts the members in the i&-i words that end with words[i-1].
	tree  []uint32
	count int
}

// newRankSet returns the set of some numbers below limit.
func newRankSet(limit int, members iter.Seq[int]) rankSet {
	s := rankSet{words: make([]uint64, wordsFor(limit))}
	for n := range members {
		s.words[n/64] |= 1 << (n % 64)
	}
	s.recount()
	return s
}

func wordsFor(limit int) int { return 1 << bits.Len(uint(limit/64)) }

func (s *rankSet) recount() {
	s.tree, s.count = make([]uint32, len(s.words)), 0
	for i := 1; i <= len(s.words); i++ {
		members := bits.OnesCount64(s.words[i-1])
		s.count += members
		s.tree[i-1] += uint32(members)
		if parent := i + i&-i; parent <= len(s.tree) {
			s.tree[parent-1] += s.tree[i-1]
		}
	}
}

// add takes a number that is not a member.
func (s *rankSet) add(n int) {
	if n/64 >= len(s.words) {
		s.words = append(s.words, make([]uint64, wordsFor(n)-len(s.words))...)
		s.recount()
	}
	s.flip(n, 1)
}

// remove takes a member.
func (s *rankSet) remove(n int) { s.flip(n, -1) }

func (s *rankSet) flip(n, delta int) {
	s.words[n/64] ^= 1 << (n % 64)
	s.count += delta
	for i := n/64 + 1; i <= len(s.tree); i += i & -i {
		s.tree[i-1] += uint32(delta)
	}
}

// rank counts the members below n.
func (s *rankSet) rank(n int) int {
	if n/64 >= len(s.words) {
		return s.count
	}
	rank := bits.OnesCount64(s.words[n/64] & (1<<(n%64) - 1))
	for i := n / 64; i > 0; i -= i & -i {
		rank += int(s.tree[i-1])
	}
	return rank
}

// at returns the member that has the given rank, which must be below count.
func (s *rankSet) at(rank int) int {
	i := 0
	for step := len(s.tree) / 2; step > 0; step /= 2 {
		if left := int(s.tree[i+step-1]); left <= rank {
			i, rank = i+step, rank-left
		}
	}
	word := s.words[i]
	for range rank {
		word &= word - 1
	}
	return i*64 + bits.TrailingZeros64(word)
}

// all yields the members in order.
func (s *rankSet) all(yield func(int) bool) {
	for i, word := range s.words {
		for ; word != 0; word &= word - 1 {
			if !yield(i*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}
