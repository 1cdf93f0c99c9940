package parquetfile

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

var errColumnFull = errors.New("more than 4 GiB of strings in one column; read fewer rows at a time")

// plainBytes is the size of a column without nulls in plain encoding.
func plainBytes(c *rows.Column) int {
	if c.Type == rows.Boolean {
		return (c.Len() + 7) / 8
	}
	return c.Len()*widthBytes(c.Type) + len(c.Data)
}

// PlainBytes is the size of a column's values in plain encoding, which leaves out nulls.
func PlainBytes(c *rows.Column) int {
	nulls := 0
	for _, null := range c.Nulls {
		if null {
			nulls++
		}
	}
	return plainBytes(c) - nulls*widthBytes(c.Type)
}

// appendPlain encodes the first n values of a column without nulls.
func appendPlain(dst []byte, c *rows.Column, n int) []byte {
	dst = slices.Grow(dst, plainBytes(c))
	switch physicalType(c.Type) {
	case format.Boolean:
		start := len(dst)
		// AppendBoolean leaves the spare bits of the last byte as it finds them.
		dst = append(dst, make([]byte, (n+7)/8)...)
		for i, v := range c.Ints[:n] {
			plain.AppendBoolean(dst[start:], i, v != 0)
		}
	case format.Int32:
		for _, v := range c.Ints[:n] {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(v))
		}
	case format.ByteArray:
		for i := range n {
			v := c.Bytes(i)
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(v))), v...)
		}
	default:
		// This encodes in place, and cannot fail.
		out, _ := new(plain.Encoding).EncodeInt64(dst[len(dst):], c.Ints[:n])
		dst = append(dst, out...)
	}
	return dst
}

// plainCursor walks over plain values.
type plainCursor struct {
	data []byte
	// at counts bytes, or bits for booleans.
	at int
}

// end returns the position n values on, having checked that they are all there.
func (p *plainCursor) end(t rows.Type, n int) (int, error) {
	end, limit := p.at, len(p.data)
	switch t {
	case rows.Boolean:
		end, limit = end+n, 8*limit
	case rows.String:
		for ; n > 0 && end+4 <= limit; n-- {
			end += 4 + int(binary.LittleEndian.Uint32(p.data[end:]))
		}
		end += 4 * n
	default:
		end += n * widthBytes(t)
	}
	if end > limit {
		return p.at, io.ErrUnexpectedEOF
	}
	return end, nil
}

func (p *plainCursor) skip(t rows.Type, n int) (err error) {
	p.at, err = p.end(t, n)
	return err
}

// read appends n values to dst, and leaves dst.Nulls alone.
func (p *plainCursor) read(dst *rows.Column, n int) error {
	if dst.Type == rows.String {
		return p.readStrings(dst, n)
	}
	from := p.at
	if err := p.skip(dst.Type, n); err != nil {
		return err
	}
	out := extend(&dst.Ints, n)
	switch physicalType(dst.Type) {
	case format.Boolean:
		for i := range out {
			bit := uint(from + i)
			out[i] = int64(p.data[bit/8] >> (bit % 8) & 1)
		}
	case format.Int32:
		src := p.data[from:p.at]
		for i := range out {
			out[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i:])))
		}
	default:
		_, err := new(plain.Encoding).DecodeInt64(out, p.data[from:p.at])
		return err
	}
	return nil
}

func (p *plainCursor) readStrings(dst *rows.Column, n int) error {
	ends := extendOffsets(dst, n)
	src, data := p.data[p.at:], dst.Data
	for i := range ends {
		if len(src) < 4 {
			return io.ErrUnexpectedEOF
		}
		size := int(binary.LittleEndian.Uint32(src))
		if src = src[4:]; size > len(src) {
			return io.ErrUnexpectedEOF
		}
		data, src = append(data, src[:size]...), src[size:]
		ends[i] = uint32(len(data))
	}
	if len(data) > math.MaxUint32 {
		return errColumnFull
	}
	dst.Data, p.at = data, len(p.data)-len(src)
	return nil
}

// extend lengthens a slice by n elements, which it returns without clearing them.
func extend[T any](s *[]T, n int) []T {
	before := len(*s)
	*s = slices.Grow(*s, n)[:before+n]
	return (*s)[before:]
}

// extendOffsets makes room for the ends of n more strings.
func extendOffsets(c *rows.Column, n int) []uint32 {
	if len(c.Offsets) == 0 {
		c.Offsets = append(c.Offsets, uint32(len(c.Data)))
	}
	return extend(&c.Offsets, n)
}
