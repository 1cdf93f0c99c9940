package parquetfile

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
	parquetgzip "github.com/parquet-go/parquet-go/compress/gzip"
	parquetsnappy "github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	parquetzstd "github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

// codecs are shared by all files, because each pools its encoders and decoders. They decode as
// parquet-go's do, and encode with the settings that come closest to the JVM's native libraries.
var codecs = map[string]compress.Codec{
	"zstd":   zstdCodecs[zstd.SpeedDefault],
	"snappy": &snappyCodec{},
	"gzip":   &gzipCodec{},
	"none":   &uncompressed.Codec{},
}

// zstdCodecs has the four speeds that libzstd's levels come to.
var zstdCodecs = map[zstd.EncoderLevel]*zstdCodec{
	zstd.SpeedFastest: {level: zstd.SpeedFastest}, zstd.SpeedDefault: {level: zstd.SpeedDefault},
	zstd.SpeedBetterCompression: {level: zstd.SpeedBetterCompression}, zstd.SpeedBestCompression: {level: zstd.SpeedBestCompression},
}

// zstdWindowBytes is libzstd's at level 3. An encoder holds twice this in memory.
const zstdWindowBytes = 2 << 20

// minLiteralBytes is the least input on which a Huffman table can pay for itself at a small gain.
const minLiteralBytes = 1024

// zstdCodec differs from parquet-go's in that it entropy-codes a block that has no matches, as
// libzstd does. Without that, a small page of random numbers is stored as it is.
type zstdCodec struct {
	parquetzstd.Codec
	level zstd.EncoderLevel
	// lazy leaves such blocks to [appendLiteralFrame] alone.
	lazy     bool
	encoders sync.Pool
}

func (c *zstdCodec) Encode(dst, src []byte) (_ []byte, err error) {
	e, ok := c.encoders.Get().(*zstd.Encoder)
	if !ok {
		e, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(c.level), zstd.WithAllLitEntropyCompression(!c.lazy),
			zstd.WithWindowSize(zstdWindowBytes), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
		if err != nil {
			return dst, err
		}
	}
	defer c.encoders.Put(e)
	if dst = e.EncodeAll(src, dst[:0]); len(dst) >= len(src) && len(src) >= minLiteralBytes {
		dst = appendLiteralFrame(dst[:0], src)
	}
	return dst, nil
}

var lazyZstd = &zstdCodec{level: zstd.SpeedDefault, lazy: true}

// plainPageCodec picks the encoder for a plain page.
//
// Of doubles, the usual one would Huffman-code every block, only to find the gain too small.
//
// Sparse row positions, as in a delete file, are the one known input on which SpeedDefault strays far
// from libzstd's level 3. The extra zero bytes of the first few values draw it into matches that cost
// more than they save, and the page comes out up to twice as large. SpeedFastest avoids them too.
func plainPageCodec(codec compress.Codec, values *rows.Column) compress.Codec {
	v := values.Ints
	switch {
	case codec.CompressionCodec() != format.Zstd:
		return codec
	case values.Type == rows.Double && plainBytes(values) >= minLiteralBytes:
		return lazyZstd
	case values.Type != rows.BigInt || len(v) == 0 || v[0] < 0 || v[0] > 255:
		return codec
	}
	gaps := 0
	for i := 1; i < len(v); i++ {
		if v[i] > v[i-1]+1 {
			gaps++
		}
	}
	// On denser positions libzstd takes those matches as well.
	if 4*gaps < 3*len(v) {
		return codec
	}
	return zstdCodecs[zstd.SpeedFastest]
}

// snappyCodec searches for matches about as hard as the reference library. parquet-go's searches
// harder, which makes text much smaller than the JVM writers do.
type snappyCodec struct{ parquetsnappy.Codec }

func (*snappyCodec) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// gzipCodec uses the standard library, whose default level follows zlib's. parquet-go's is tuned
// for speed, and makes small pages larger.
type gzipCodec struct {
	parquetgzip.Codec
	writers sync.Pool
}

func (c *gzipCodec) Encode(dst, src []byte) ([]byte, error) {
	w, ok := c.writers.Get().(*gzip.Writer)
	if !ok {
		w = gzip.NewWriter(nil)
	}
	defer c.writers.Put(w)
	out := bytes.NewBuffer(dst[:0])
	w.Reset(out)
	if _, err := w.Write(src); err != nil {
		return dst, err
	}
	err := w.Close()
	return out.Bytes(), err
}

func codecOf(id format.CompressionCodec) (compress.Codec, error) {
	for _, c := range codecs {
		if c.CompressionCodec() == id {
			return c, nil
		}
	}
	return nil, fmt.Errorf("unsupported codec %d", id)
}

func decompress(codec compress.Codec, dst, src []byte) (out []byte, err error) {
	// parquet-go's gzip codec panics on a bad stream header.
	defer func() {
		if p := recover(); p != nil {
			out, err = dst[:0], fmt.Errorf("%v: %v", codec, p)
		}
	}()
	return codec.Decode(dst, src)
}
