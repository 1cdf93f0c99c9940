package parquetfile

import (
	"errors"
	"math"

	"github.com/wabench/wabench/internal/storage/rows"
)

var errIndex = errors.New("an index outside the dictionary")

// gather appends dictionary entries to dst, and leaves dst.Nulls alone.
func gather(dst, dictionary *rows.Column, indexes []int32) error {
	if dst.Type == rows.String {
		return gatherStrings(dst, dictionary, indexes)
	}
	out, entries := extend(&dst.Ints, len(indexes)), dictionary.Ints
	for i, index := range indexes {
		if uint(index) >= uint(len(entries)) {
			return errIndex
		}
		out[i] = entries[index]
	}
	return nil
}

// shortBytes is the length of string that is copied with one fixed move instead of a call.
const shortBytes = 16

func gatherStrings(dst, dictionary *rows.Column, indexes []int32) error {
	ends, offsets, entries := extendOffsets(dst, len(indexes)), dictionary.Offsets, dictionary.Len()
	at, end := len(dst.Data), len(dst.Data)
	for i, index := range indexes {
		if uint(index) >= uint(entries) {
			return errIndex
		}
		end += int(offsets[index+1] - offsets[index])
		ends[i] = uint32(end)
	}
	if end > math.MaxUint32 {
		return errColumnFull
	}
	extend(&dst.Data, end-at)
	// A fixed move may read past the last entry, so the dictionary needs room behind it.
	extend(&dictionary.Data, shortBytes)
	data, src := dst.Data, dictionary.Data
	dictionary.Data = src[:len(src)-shortBytes]
	for i, index := range indexes {
		from, next := int(offsets[index]), int(ends[i])
		if next-at <= shortBytes && at+shortBytes <= len(data) {
			*(*[shortBytes]byte)(data[at:]) = [shortBytes]byte(src[from:])
		} else {
			copy(data[at:next], src[from:])
		}
		at = next
	}
	return nil
}

// spread moves the values of dst from index first on apart, to make a null for each level of zero.
func spread(dst *rows.Column, first int, levels []byte) {
	clear(extend(&dst.Nulls, first-len(dst.Nulls)))
	for i, nulls := 0, extend(&dst.Nulls, len(levels)); i < len(levels); i++ {
		nulls[i] = levels[i] == 0
	}
	values := dst.Len() - first
	if dst.Type == rows.String {
		extend(&dst.Offsets, len(levels)-values)
		offsets := dst.Offsets[first:]
		for i := len(levels); i > values; i-- {
			offsets[i] = offsets[values]
			if levels[i-1] != 0 {
				values--
			}
		}
		return
	}
	extend(&dst.Ints, len(levels)-values)
	ints := dst.Ints[first:]
	for i := len(levels); i > values; i-- {
		if levels[i-1] == 0 {
			ints[i-1] = 0
		} else {
			values--
			ints[i-1] = ints[values]
		}
	}
}
