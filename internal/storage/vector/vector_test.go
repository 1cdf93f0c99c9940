package vector

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

// threePositions is Iceberg's deletion-vector-v1 blob of the positions 3, 4 and 7.
const threePositions = "00000026 d1d33964 0100000000000000 00000000 3a300000 01000000 00000200 10000000 030004000700 b8b7a609"

func knownBlob(t *testing.T) []byte {
	blob, err := hex.DecodeString(strings.ReplaceAll(threePositions, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return blob
}

func TestKnownBlob(t *testing.T) {
	want := knownBlob(t)
	if got, err := Encode(roaring.BitmapOf(3, 4, 7), true, false); err != nil || !bytes.Equal(got, want) {
		t.Errorf("Encode gives %x and %v, want %x", got, err, want)
	}
	if got, err := Decode(want); err != nil || !slices.Equal(got.ToArray(), []uint32{3, 4, 7}) {
		t.Errorf("Decode gives %v and %v", got, err)
	}
}

func TestRunsAreStoredAsRuns(t *testing.T) {
	positions := roaring.New()
	for position := range uint32(100_000) {
		positions.Add(position)
	}
	blob, err := Encode(positions.Clone(), true, false)
	if err != nil || len(blob) > 64 {
		t.Fatalf("one run takes %d bytes (error: %v)", len(blob), err)
	}
	if got, err := Decode(blob); err != nil || !got.Equals(positions) {
		t.Errorf("the positions did not come back (error: %v)", err)
	}
}

func TestDamageIsAnError(t *testing.T) {
	for i := range knownBlob(t) {
		blob := knownBlob(t)
		if _, err := Decode(blob[:i]); err == nil {
			t.Errorf("the first %d bytes decode", i)
		}
		blob[i] ^= 1
		if _, err := Decode(blob); err == nil {
			t.Errorf("a change to byte %d goes unnoticed", i)
		}
	}
}
