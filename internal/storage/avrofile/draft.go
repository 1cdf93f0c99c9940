package avrofile

import (
	"math"

	"github.com/wabench/wabench/internal/storage/metasize"
	"github.com/wabench/wabench/internal/storage/store"
)

// Draft is a file that is yet to be encoded, or only to be sized.
type Draft struct {
	Header  func() Header
	Records int
	Record  func(i int) any
	// Unless RollBytes is zero, the writer looks at the file's size after each RollEvery records,
	// and leaves the rest for another file once that has been reached.
	RollBytes int64
	RollEvery int
	// Weight, unless zero, is how many records each stands for in a file that is only sized.
	Weight float64
}

// Written is a file that holds a draft's first records.
type Written struct {
	// Data is nil if the file was only sized.
	Data                []byte
	SizeBytes, RawBytes int64
	Records             int
}

// Encode writes the file.
func (d Draft) Encode() (Written, error) {
	w, n := NewWriter(d.Header()), 0
	for n < d.Records {
		if err := w.Append(d.Record(n)); err != nil {
			return Written{}, err
		}
		if n++; d.RollBytes > 0 && n%d.RollEvery == 0 && w.SizeBytes() >= d.RollBytes {
			break
		}
	}
	data, rawBytes, err := w.Finish()
	return Written{data, int64(len(data)), rawBytes, n}, err
}

// Make encodes a draft or sizes it, as a store needs.
func Make[Kind comparable](s *store.Store, d Draft, learner *metasize.Learner[Kind], kind Kind) (Written, error) {
	return store.Make(s, d.Encode, func() (Written, error) { return size(d, learner, kind) })
}

// size answers as Encode would, but without data, from what a learner has seen of files of a kind.
func size[Kind comparable](d Draft, learner *metasize.Learner[Kind], kind Kind) (Written, error) {
	weight := max(d.Weight, 1)
	records := int(math.Round(float64(d.Records) * weight))
	sample := d.sample
	if weight > 1 && d.Records > 1 && d.Records <= wholeRecords {
		sample = d.sampleLater
	}
	rate, err := learner.Rate(kind, records, sample)
	if err != nil {
		return Written{}, err
	}
	file := Written{Records: d.Records}
	if d.RollBytes > 0 && records > d.RollEvery {
		// The writer sees only finished blocks.
		perBlock := math.Ceil(blockBytes / rate.PerEntry.Raw)
		blocks := math.Ceil((float64(d.RollBytes) - rate.Fixed.Stored) / (perBlock * rate.PerEntry.Stored))
		looks := max(math.Ceil(blocks*perBlock/float64(d.RollEvery)), 1)
		file.Records = int(min(math.Ceil(looks*float64(d.RollEvery)/weight), float64(d.Records)))
	}
	file.SizeBytes, file.RawBytes = rate.At(int(math.Round(float64(file.Records) * weight))).Bytes()
	return file, nil
}

// wholeRecords is the size up to which a sample is the whole file.
const wholeRecords = 400

// sample encodes the file, or one block of a large one: each block is compressed by itself.
func (d Draft) sample(from int) (metasize.Rate, error) {
	w, n, whole := NewWriter(d.Header()), 0, d.Records <= wholeRecords
	headerBytes := w.SizeBytes()
	if whole {
		from = 0
	}
	for ; n < d.Records && (whole || w.SizeBytes() == headerBytes); n++ {
		if err := w.Append(d.Record((from + n) % d.Records)); err != nil {
			return metasize.Rate{}, err
		}
	}
	data, rawBytes, err := w.Finish()
	return metasize.Measured(metasize.Of(headerBytes, headerBytes), n, metasize.Of(int64(len(data))-headerBytes, rawBytes-headerBytes)), err
}

// sampleLater takes a record's size from the second half of a few. They stand for many, and the first compress badly.
func (d Draft) sampleLater(int) (metasize.Rate, error) {
	half := d
	half.Records /= 2
	first, err := half.sample(0)
	if err != nil {
		return first, err
	}
	all, err := d.sample(0)
	later := metasize.Measured(metasize.Size{}, d.Records-half.Records, all.At(d.Records).Plus(-1, first.At(half.Records)))
	later.Fixed = all.At(d.Records).Plus(-float64(d.Records), later.PerEntry)
	return later, err
}
