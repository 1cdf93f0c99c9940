package cohorts

import (
	"encoding/hex"
	"strings"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

// KeySpace turns a place in key order into a key. Places are whole numbers. That of an ordered key
// is its age, and random keys are spread evenly over [RandomPlaces].
type KeySpace string

// RandomPlaces is as many as a float64 can tell apart with room to spare.
const RandomPlaces = 1 << placeBits

const placeBits = 50

// Ordered reports whether keys follow the order of insertion.
func (k KeySpace) Ordered() bool { return k == "ordered" }

// StepBits is the logarithm of the number of keys from one place to the next.
func (k KeySpace) StepBits() int {
	switch k {
	case "random":
		return rows.RandomKeyBits - placeBits
	case "uuid":
		return rows.UUIDCodeBits - placeBits
	default:
		return 0
	}
}

// Key returns the key at a place. The digits that the place leaves open are as arbitrary as a real
// key's, for the sake of what manifests compress to.
func (k KeySpace) Key(place float64) string {
	if k.Ordered() {
		return rows.BigInt.Key(int64(place) + 1)
	}
	noise := (uint64(place) + 1) * 0x9e3779b97f4a7c15
	code := uint64(place)<<k.StepBits() | noise>>(64-k.StepBits())
	if k == "random" {
		return rows.BigInt.Key(int64(code))
	}
	var text [rows.UUIDLength]byte
	rows.FormatUUID(&text, code, noise*noise)
	return string(text[:])
}

// Bounds returns the keys at two places.
func (k KeySpace) Bounds(low, high float64) (lowest, highest formats.Key) {
	if !k.Ordered() {
		return formats.Key(k.Key(low)), formats.Key(k.Key(high))
	}
	// Millions of files are made, so the two keys share one allocation.
	var room [16]byte
	both := formats.Key(rows.BigInt.AppendKey(rows.BigInt.AppendKey(room[:0], int64(low)+1), int64(high)+1))
	return both[:len(both)/2], both[len(both)/2:]
}

// Place is the inverse of Key.
func (k KeySpace) Place(key string) float64 {
	switch k {
	case "ordered":
		return float64(rows.BigInt.Value(key) - 1)
	case "random":
		return float64(rows.BigInt.Value(key) >> k.StepBits())
	}
	const versionDigit = 12
	digits := strings.ReplaceAll(key, "-", "")
	head, _ := hex.DecodeString(digits[:versionDigit] + digits[versionDigit+1:versionDigit+3]) // the lab made the key
	var code uint64
	for _, b := range head {
		code = code<<8 | uint64(b)
	}
	return float64(code >> (8*len(head) - placeBits))
}
