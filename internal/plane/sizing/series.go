package sizing

import (
	"math"
	"math/rand/v2"
	"strconv"
	"sync"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Series describes a column of different numbers. Most of them rise, with gaps whose mean has
// GapBits. The Scattered share lies anywhere in a range of RangeBits.
type Series struct {
	GapBits, RangeBits, Scattered float64
	// FromZero says that the rising ones start there. zstd takes twice the room for the first page
	// of such numbers, if they are close together.
	FromZero bool
}

// seriesTable holds what pure series take, for every second number of bits.
type seriesTable struct {
	rising, fromZero, scattered [mostBits/bitStep + 1]func() *curve
}

const (
	bitStep, mostBits = 2, 64
	// mostSeriesRows fill a page of parquet-java, beyond which a column compresses no better.
	mostSeriesRows = 20_000
	// firstValue is well clear of zero.
	firstValue = 1_000_000
)

// spelling is how a series is stored.
type spelling uint8

const (
	asNumbers spelling = iota
	asUUIDs
	asDigits
)

// newSeriesTable measures numbers, or the UUIDs that they are the codes of, when they are asked for.
func newSeriesTable(as spelling, o parquetfile.Options, sampleRows int) *seriesTable {
	t := rows.String
	if as == asNumbers {
		t = rows.BigInt
	}
	fit := func(bits int, first uint64, next func(rng *rand.Rand, i int, last uint64) uint64) func() *curve {
		return sync.OnceValue(func() *curve {
			rng, values := rand.New(rand.NewPCG(SampleSeed, uint64(bits))), []rows.Column{{Type: t}}
			n, code := min(max(sampleRows, 4), mostSeriesRows), first
			for i := range n {
				switch code = next(rng, i, code); as {
				case asUUIDs:
					var text [rows.UUIDLength]byte
					rows.FormatUUID(&text, code, rng.Uint64())
					values[0].AppendBytes(text[:])
				case asDigits:
					values[0].AppendBytes(strconv.AppendUint(nil, code, 10))
				case asNumbers:
					values[0].AppendInt(int64(code))
				}
			}
			return &measureChunks([]rows.Field{{Name: "n", Type: t}}, values, o, true)[0].stored
		})
	}
	table := new(seriesTable)
	for i := range table.rising {
		bits := min(i*bitStep, mostBits-1)
		rise := func(rng *rand.Rand, _ int, last uint64) uint64 {
			return last + 1 + uint64(rng.ExpFloat64()/-math.Log1p(-math.Exp2(-float64(min(bits, mostBits-4)))))
		}
		table.rising[i], table.fromZero[i] = fit(bits, firstValue, rise), fit(bits, 0, rise)
		var order []int
		table.scattered[i] = fit(bits, 0, func(rng *rand.Rand, n int, _ uint64) uint64 {
			if bits > 20 {
				return rng.Uint64N(1 << bits)
			}
			// A small range would repeat values by chance, and a dictionary would make use of that.
			if n%(1<<bits) == 0 {
				order = rng.Perm(1 << bits)
			}
			return firstValue + uint64(n>>bits<<bits+order[n%(1<<bits)])
		})
	}
	return table
}

func (t *seriesTable) bytes(s Series, count float64) (bytes float64) {
	between := func(curves []func() *curve, bits, count float64) float64 {
		at := min(max(bits, 0), mostBits-bitStep) / bitStep
		i := int(at)
		low := curves[i]().at(count)
		return low + (curves[i+1]().at(count)-low)*(at-float64(i))
	}
	if s.Scattered < 1 {
		bytes = between(t.rising[:], s.GapBits, count)
		if first := min(count, mostSeriesRows); s.FromZero && s.GapBits < bitStep {
			bytes += between(t.fromZero[:], s.GapBits, first) - between(t.rising[:], s.GapBits, first)
		}
		bytes *= 1 - s.Scattered
	}
	if s.Scattered > 0 {
		bytes += s.Scattered * between(t.scattered[:], s.RangeBits, count)
	}
	return bytes
}
