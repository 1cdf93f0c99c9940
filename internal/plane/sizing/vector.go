package sizing

import (
	"math"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/vector"
)

// Roaring cuts positions into chunks, and stores each in the smallest of three ways.
const (
	chunkRows = 1 << 16
	// A chunk has a key, a count and an offset.
	chunkHeaderBytes        = 8
	positionBytes, runBytes = 2, 4
)

var emptyVectorBytes = sync.OnceValues(func() (wide, narrow float64) {
	// Writing to memory cannot fail.
	wideBlob, _ := vector.Encode(roaring.New(), false, false)
	narrowBlob, _ := vector.Encode(roaring.New(), false, true)
	return float64(len(wideBlob)), float64(len(narrowBlob))
})

// VectorBytes sizes a deletion vector whose positions fall at random in a region of a file.
func VectorBytes(positions, regionRows float64, format *plane.VectorFormat) int64 {
	emptyBytes, narrowBytes := emptyVectorBytes()
	if format.Narrow {
		emptyBytes = narrowBytes
	}
	chunks := min(math.Ceil(regionRows/chunkRows), positions)
	runs := math.Inf(1)
	if format.Runs {
		runs = chunks + positions*max(1-positions/regionRows, 0)
	}
	return int64(emptyBytes + chunks*chunkHeaderBytes + min(positions*positionBytes, chunks*chunkRows/8, runs*runBytes))
}

// Container is what a file of deletion vectors adds to them.
type Container struct{ FixedBytes, EachBytes int64 }

// FitContainer measures a way of packing the vectors of data files that are named like this one.
func FitContainer(pack func([]plane.Vector) ([]byte, []int64), uri string) Container {
	v := plane.Vector{Blob: make([]byte, 100), Rows: 100, TargetURI: uri}
	one, _ := pack([]plane.Vector{v})
	two, _ := pack([]plane.Vector{v, v})
	each := int64(len(two) - len(one) - len(v.Blob))
	return Container{int64(len(one)-len(v.Blob)) - each, each}
}
