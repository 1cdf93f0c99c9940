package avrofile

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"
)

// Codec is a block codec, by its name in a file's header.
type Codec string

// The codecs that can be written. Snappy and bzip2 can be read as well.
const (
	Null    Codec = "null"
	Deflate Codec = "deflate"
	Zstd    Codec = "zstandard"
	snappy  Codec = "snappy"
	bzip    Codec = "bzip2"
)

// errCodec says that a file's blocks are in a codec that this package lacks.
var errCodec = errors.New("unsupported Avro codec")

// maxBlockBytes keeps a damaged file from taking all memory. Writers cut blocks at about 64 KB.
const maxBlockBytes = 64 << 20

// Setting up a compressor costs more than compressing a manifest, so they are reused. Their
// options are constant, so the constructors cannot fail.
var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, 6) // zlib's default level
		return w
	}}
	inflaters    = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	zstdEncoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true))
		return e
	}}
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxBlockBytes))
		return d
	})
)

func (c Codec) compress(block []byte) ([]byte, error) {
	switch c {
	case Null:
		return block, nil
	case Deflate:
		var out bytes.Buffer
		w := deflaters.Get().(*flate.Writer)
		defer deflaters.Put(w)
		w.Reset(&out)
		_, err := w.Write(block)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	case Zstd:
		e := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(e)
		return e.EncodeAll(block, nil), nil
	}
	return nil, fmt.Errorf("%w %q", errCodec, c)
}

func (c Codec) decompress(block []byte) ([]byte, error) {
	switch c {
	case Null:
		return block, nil
	case Deflate:
		r := inflaters.Get().(io.Reader)
		defer inflaters.Put(r)
		if err := r.(flate.Resetter).Reset(bytes.NewReader(block), nil); err != nil {
			return nil, err
		}
		return readBlock(r, len(block))
	case bzip:
		return readBlock(bzip2.NewReader(bytes.NewReader(block)), len(block))
	case Zstd:
		return zstdDecoder().DecodeAll(block, nil)
	case snappy:
		return ocf.SnappyCodec().(ocf.BoundedDecompressor).DecompressBounded(block, maxBlockBytes)
	}
	return nil, fmt.Errorf("%w %q", errCodec, c)
}

func readBlock(r io.Reader, storedBytes int) ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, min(4*storedBytes, maxBlockBytes)+bytes.MinRead))
	if _, err := out.ReadFrom(io.LimitReader(r, maxBlockBytes+1)); err != nil {
		return nil, err
	}
	if out.Len() > maxBlockBytes {
		return nil, errors.New("a block is too large")
	}
	return out.Bytes(), nil
}
