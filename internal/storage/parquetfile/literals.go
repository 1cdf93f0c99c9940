package parquetfile

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/huff0"
)

// The parts of a zstd frame (RFC 8878) that holds no matches.
const (
	zstdMagic = 0xFD2FB528
	// A single segment, whose size follows in four bytes.
	zstdDescriptor            = 2<<6 | 1<<5
	zstdBlockBytes            = 128 << 10
	rawBlock, compressedBlock = 0, 2
	// Huffman-coded literals in four streams, with two sizes of 18 bits.
	literalsKind, literalsHeaderBytes = 2 | 3<<2, 5
)

// libzstdGain is the base-2 logarithm of the share that Huffman coding must save: a 64th. The Go
// encoder asks for a 16th, which cannot be changed, and random doubles save just under that.
const libzstdGain = 6

var huffmanCoders = sync.Pool{New: func() any { return &huff0.Scratch{WantLogLess: libzstdGain, Reuse: huff0.ReusePolicyNone} }}

// appendLiteralFrame compresses a page as libzstd does where it finds no match.
func appendLiteralFrame(dst, src []byte) []byte {
	coder := huffmanCoders.Get().(*huff0.Scratch)
	defer huffmanCoders.Put(coder)
	dst = append(binary.LittleEndian.AppendUint32(dst, zstdMagic), zstdDescriptor)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for last := 0; last == 0; {
		block := src[:min(len(src), zstdBlockBytes)]
		if src = src[len(block):]; len(src) == 0 {
			last = 1
		}
		coded, _, err := huff0.Compress4X(block, coder)
		if size := literalsHeaderBytes + len(coded) + 1; err != nil || size >= len(block) {
			dst = append(appendBytesOf(dst, 3, uint64(last|rawBlock<<1|len(block)<<3)), block...)
		} else {
			dst = appendBytesOf(dst, 3, uint64(last|compressedBlock<<1|size<<3))
			dst = appendBytesOf(dst, literalsHeaderBytes, literalsKind|uint64(len(block))<<4|uint64(len(coded))<<22)
			dst = append(append(dst, coded...), 0) // no sequences
		}
	}
	return dst
}

// appendBytesOf appends the n low bytes of a number.
func appendBytesOf(dst []byte, n int, v uint64) []byte {
	return binary.LittleEndian.AppendUint64(dst, v)[:len(dst)+n]
}
