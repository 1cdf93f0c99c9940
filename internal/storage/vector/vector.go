// Package vector encodes a deletion vector as Iceberg's deletion-vector-v1 blob: a length, a
// magic number, a portable 64-bit Roaring bitmap and a checksum. Paimon's has a 32-bit bitmap.
package vector

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	magic = 1681511377
	// headerBytes covers the length, the magic number, the count of 32-bit bitmaps and the
	// first one's high bits. No file of the lab has 2^32 rows, so one bitmap is all there is.
	headerBytes   = 4 + 4 + 8 + 4
	checksumBytes = 4
)

// narrowMagic starts Paimon's blob, which has a 32-bit bitmap right after it.
const narrowMagic = 1581511376

// Encode returns the blob. With runs, it stores stretches of positions as such where that is smaller.
func Encode(positions *roaring.Bitmap, runs, narrow bool) ([]byte, error) {
	if runs {
		positions.RunOptimize()
	}
	bitmap, err := positions.ToBytes()
	if err != nil {
		return nil, err
	}
	blob := append(header(len(bitmap), narrow), bitmap...)
	return binary.BigEndian.AppendUint32(blob, crc32.ChecksumIEEE(blob[4:])), nil
}

// Decode is the inverse of Encode.
func Decode(blob []byte) (*roaring.Bitmap, error) {
	narrow := len(blob) >= 8 && binary.BigEndian.Uint32(blob[4:]) == narrowMagic
	start, end := len(header(0, narrow)), len(blob)-checksumBytes
	if end < start || !bytes.Equal(blob[:start], header(end-start, narrow)) {
		return nil, errors.New("not a deletion vector")
	}
	if crc32.ChecksumIEEE(blob[4:end]) != binary.BigEndian.Uint32(blob[end:]) {
		return nil, errors.New("deletion vector fails its checksum")
	}
	positions := roaring.New()
	if err := positions.UnmarshalBinary(blob[start:end]); err != nil {
		return nil, fmt.Errorf("deletion vector: %w", err)
	}
	return positions, nil
}

func header(bitmapBytes int, narrow bool) []byte {
	if narrow {
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(4+bitmapBytes)), narrowMagic)
	}
	h := binary.BigEndian.AppendUint32(nil, uint32(headerBytes-4+bitmapBytes))
	h = binary.LittleEndian.AppendUint32(h, magic)
	h = binary.LittleEndian.AppendUint64(h, 1)
	return binary.LittleEndian.AppendUint32(h, 0)
}
