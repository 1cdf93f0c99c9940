// Package rowsize measures what rows take in a large, clean Parquet file, which amplification is
// relative to.
package rowsize

import (
	"io"
	"slices"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// The file has this many rows, or fewer if their values take more than this.
const (
	Rows     = 200_000
	RawBytes = 32 << 20
)

// Sizes are stored sizes.
type Sizes struct {
	RowBytes float64
	// ColumnBytes add up to RowBytes.
	ColumnBytes []float64
	// Shuffled is what the same rows take on their way between Spark's tasks.
	Shuffled Shuffled
}

// Of adds up some columns.
func (s Sizes) Of(columns []int) (bytes float64) {
	for _, column := range columns {
		bytes += s.ColumnBytes[column]
	}
	return bytes
}

// Measure writes some rows, of which there must be one, with a scenario's codec.
func Measure(fields []rows.Field, source rows.Source, codec string) (Sizes, error) {
	n := source.Len()
	options := parquetfile.Options{Codec: codec, Root: "table"}
	if codec == "native" {
		options.Codec = "zstd"
	}
	writer, err := parquetfile.NewWriter(io.Discard, fields, options)
	if err != nil {
		return Sizes{}, err
	}
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	cols := rows.NewColumns(fields)
	for at := range slices.Chunk(all, 4096) {
		for i := range cols {
			cols[i].Reset()
			source.Take(&cols[i], i, at)
		}
		if err := writer.Write(cols, 0, len(at)); err != nil {
			return Sizes{}, err
		}
	}
	footer, err := writer.Close()
	if err != nil {
		return Sizes{}, err
	}

	sizes := Sizes{RowBytes: float64(footer.SizeBytes) / float64(n), ColumnBytes: make([]float64, len(cols))}
	var chunkBytes float64
	for _, group := range footer.Groups {
		for i, chunk := range group.Chunks {
			sizes.ColumnBytes[i] += float64(chunk.SizeBytes)
			chunkBytes += float64(chunk.SizeBytes)
		}
	}
	for i := range sizes.ColumnBytes {
		sizes.ColumnBytes[i] *= sizes.RowBytes / chunkBytes
	}
	sizes.Shuffled, err = measureShuffled(fields, source)
	return sizes, err
}
