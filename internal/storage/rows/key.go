package rows

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
)

const (
	// RandomKeyBits keep a random key from being negative.
	RandomKeyBits = 63
	// UUIDCodeBits are the free bits of a UUID's first half.
	UUIDCodeBits = 60
	// UUIDLength is that of its text.
	UUIDLength = 36
)

// FormatUUID writes a version 4 UUID as RFC 9562 lays it out, without allocating. UUIDs sort as
// their codes do.
func FormatUUID(text *[UUIDLength]byte, code, tail uint64) {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:8], code>>12<<16|4<<12|code&0xfff)
	binary.BigEndian.PutUint64(b[8:], 1<<63|tail>>2)
	hex.Encode(text[0:8], b[0:4])
	hex.Encode(text[9:13], b[4:6])
	hex.Encode(text[14:18], b[6:8])
	hex.Encode(text[19:23], b[8:10])
	hex.Encode(text[24:36], b[10:16])
	text[8], text[13], text[18], text[23] = '-', '-', '-', '-'
}

// CompareKeys orders row i of one key column and row j of another.
func CompareKeys(a *Column, i int, b *Column, j int) int {
	if a.Type == String {
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	}
	return cmp.Compare(a.Ints[i], b.Ints[j])
}

// KeyBounds gives the lowest and the highest of some keys, of which there must be one.
func KeyBounds(keys *Column) (lowest, highest string) {
	var low, high int
	for i := range keys.Len() {
		if CompareKeys(keys, i, keys, low) < 0 {
			low = i
		} else if CompareKeys(keys, i, keys, high) > 0 {
			high = i
		}
	}
	return keys.Key(low), keys.Key(high)
}
