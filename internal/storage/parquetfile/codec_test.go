package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
)

func TestZstdSavesTheLittleThatRandomDoublesAllow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 127, 128, 2000, zstdBlockBytes / 8, zstdBlockBytes/8 + 1, 50_000} {
		var doubles, noise []byte
		for range count {
			doubles = binary.LittleEndian.AppendUint64(doubles, math.Float64bits(20+10*random.NormFloat64()))
			noise = binary.LittleEndian.AppendUint64(noise, random.Uint64())
		}
		for _, page := range [][]byte{doubles, noise} {
			stored, err := codecs["zstd"].Encode(nil, page)
			check(t, err)
			back, err := codecs["zstd"].Decode(nil, stored)
			check(t, err)
			if !bytes.Equal(back, page) || len(stored) > len(page)+32 {
				t.Errorf("%d bytes became %d, and then %d", len(page), len(stored), len(back))
			}
		}
		// Iceberg's writer stores 16,000 of these in 94% of their size.
		stored, _ := codecs["zstd"].Encode(nil, doubles)
		if share := float64(len(stored)) / float64(len(doubles)); count >= 2000 && (share < 0.92 || share > 0.96) {
			t.Errorf("%d doubles keep %.3f of their size", count, share)
		}
	}
}
