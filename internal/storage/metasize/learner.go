// Package metasize tells how large a metadata file would be without encoding it. It learns that
// from the few files, or parts of them, that it does have encoded. The same calls always give the
// same answers.
package metasize

import (
	"math"
	"math/bits"
)

// Size is the size of a file or a part of one, as stored and without compression.
type Size struct{ Stored, Raw float64 }

// Of returns the Size of whole bytes.
func Of(storedBytes, rawBytes int64) Size { return Size{float64(storedBytes), float64(rawBytes)} }

// Plus adds a multiple of another size. The conversions keep the compiler from fusing a multiply
// and an add, which would make the result depend on the processor.
func (s Size) Plus(times float64, other Size) Size {
	return Size{s.Stored + float64(times*other.Stored), s.Raw + float64(times*other.Raw)}
}

// Bytes rounds to whole bytes.
func (s Size) Bytes() (storedBytes, rawBytes int64) {
	return int64(math.Round(s.Stored)), int64(math.Round(s.Raw))
}

// Rate is the size of a file as a function of its number of entries.
type Rate struct{ Fixed, PerEntry Size }

// Measured is the rate of a file whose entries took a size together.
func Measured(fixed Size, entries int, body Size) Rate {
	return Rate{fixed, Size{}.Plus(1/float64(max(entries, 1)), body)}
}

// At is the size of a file of so many entries.
func (r Rate) At(entries int) Size { return r.Fixed.Plus(float64(entries), r.PerEntry) }

// Learner keeps a rate for each kind of file and each range of entry counts, since entries
// compress better the more of them there are. The zero value is ready for use.
type Learner[Kind comparable] struct{ classes map[class[Kind]]*learned }

type class[Kind comparable] struct {
	kind    Kind
	entries int
}

type learned struct {
	Rate
	Schedule
	weight float64
}

// Rate returns the rate for a file. Now and then it first calls sample, which encodes the file,
// or of a large one the part that starts at a given entry.
func (l *Learner[Kind]) Rate(kind Kind, entries int, sample func(from int) (Rate, error)) (Rate, error) {
	key := class[Kind]{kind, rounded(entries)}
	c := l.classes[key]
	if c == nil {
		if c = new(learned); l.classes == nil {
			l.classes = map[class[Kind]]*learned{}
		}
		l.classes[key] = c
	}
	if !c.Due() {
		return c.Rate, nil
	}
	// Steps of the golden ratio spread the samples evenly over a file.
	_, place := math.Modf(float64(float64(c.samples) * math.Phi))
	r, err := sample(int(place * float64(entries)))
	if err != nil {
		return Rate{}, err
	}
	// The last few samples count: enough to even out their noise, and few enough to follow the table.
	c.weight = c.weight/2 + 1
	mix := func(old, next Size) Size { return old.Plus(1/c.weight, next.Plus(-1, old)) }
	c.Rate = Rate{mix(c.Fixed, r.Fixed), mix(c.PerEntry, r.PerEntry)}
	return c.Rate, nil
}

// rounded keeps a count's two highest bits, or only one of a count that no sample reaches.
func rounded(n int) int {
	kept := 2
	if n >= 512 {
		kept = 1
	}
	dropped := max(bits.Len(uint(n))-kept, 0)
	return n >> dropped << dropped
}

// Schedule spaces samples out, so that their number grows with the logarithm of a run's length.
type Schedule struct{ calls, next, samples int }

// Due reports whether this call is one to take a sample at. The first is.
func (s *Schedule) Due() bool {
	if s.calls++; s.calls < s.next {
		return false
	}
	s.next, s.samples = 2*s.calls, s.samples+1
	return true
}
