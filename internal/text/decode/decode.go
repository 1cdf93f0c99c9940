// Package decode turns the bytes of users' files into UTF-8, for every reader of text.
//
// A byte order mark tells UTF-16, and is dropped. A byte that is no part of a UTF-8 character is Windows-1252's,
// wherever in the file it stands: nothing is guessed from a sample, so the same bytes always give the same text.
// The five bytes that Windows-1252 lacks, and half a surrogate pair, become U+FFFD.
package decode

import (
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader decodes a stream.
func Reader(in io.Reader) io.Reader { return transform.NewReader(in, decoder()) }

// Bytes decodes a whole file.
func Bytes(data []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), data) // every byte has a reading
	return text
}

func decoder() transform.Transformer {
	return transform.Chain(unicode.BOMOverride(transform.Nop), utf8OrWindows1252{})
}

// utf8OrWindows1252 gives the bytes that x/text's UTF-8 validator stops at to its Windows-1252 decoder.
type utf8OrWindows1252 struct{ transform.NopResetter }

func (utf8OrWindows1252) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, _ error) {
	for {
		written, read, err := encoding.UTF8Validator.Transform(dst[nDst:], src[nSrc:], atEOF)
		nDst, nSrc = nDst+written, nSrc+read
		if !errors.Is(err, encoding.ErrInvalidUTF8) {
			return nDst, nSrc, err
		}
		written, read, err = charmap.Windows1252.NewDecoder().Transform(dst[nDst:], src[nSrc:nSrc+1], true)
		nDst, nSrc = nDst+written, nSrc+read
		if err != nil {
			return nDst, nSrc, err
		}
	}
}
