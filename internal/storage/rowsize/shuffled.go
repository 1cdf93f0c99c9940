package rowsize

import (
	"encoding/binary"
	"slices"

	"github.com/pierrec/lz4/v4"

	"github.com/wabench/wabench/internal/storage/rows"
)

// Shuffled holds the compressed sizes of a whole row and of a key alone in a Spark shuffle.
type Shuffled struct{ RowBytes, KeyBytes float64 }

const (
	wordBytes = 8
	// lz4BlockBytes is spark.io.compression.lz4.blockSize.
	lz4BlockBytes = 32 << 10
	// shuffledRows are taken from all over the sample, as one partition of a shuffle gets them.
	shuffledRows = 1000
)

func measureShuffled(fields []rows.Field, source rows.Source) (s Shuffled, err error) {
	var at []int32
	for i := 0; i < source.Len(); i += source.Len()/shuffledRows + 1 {
		at = append(at, int32(i))
	}
	cols := rows.NewColumns(fields)
	for i := range cols {
		source.Take(&cols[i], i, at)
	}
	if s.RowBytes, err = compressedRowBytes(cols); err != nil {
		return s, err
	}
	s.KeyBytes, err = compressedRowBytes(cols[:rows.KeyColumn+1])
	return s, err
}

func compressedRowBytes(cols []rows.Column) (float64, error) {
	var stream []byte
	for i := range cols[0].Len() {
		stream = appendUnsafeRow(stream, cols, i)
	}
	var compressor lz4.Compressor
	room, total := make([]byte, lz4.CompressBlockBound(lz4BlockBytes)), 0
	for block := range slices.Chunk(stream, lz4BlockBytes) {
		n, err := compressor.CompressBlock(block, room)
		if err != nil {
			return 0, err
		}
		total += n
	}
	return float64(total) / float64(cols[0].Len()), nil
}

// appendUnsafeRow lays a row out as Spark's UnsafeRowSerializer does: its length, a bit for each
// null, a word for each field, and then the strings, each padded to whole words.
func appendUnsafeRow(stream []byte, cols []rows.Column, i int) []byte {
	nullBytes := (len(cols) + 63) / 64 * wordBytes
	row := make([]byte, nullBytes+len(cols)*wordBytes)
	for c := range cols {
		var word uint64
		switch col := &cols[c]; {
		case col.IsNull(i):
			row[c/8] |= 1 << (c % 8)
		case col.Type == rows.String:
			text := col.Bytes(i)
			word = uint64(len(row))<<32 | uint64(len(text))
			row = append(append(row, text...), make([]byte, -len(text)&(wordBytes-1))...)
		default:
			word = uint64(col.Ints[i])
		}
		binary.LittleEndian.PutUint64(row[nullBytes+c*wordBytes:], word)
	}
	return append(binary.BigEndian.AppendUint32(stream, uint32(len(row))), row...)
}
