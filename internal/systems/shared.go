package systems

import (
	"strings"

	"github.com/wabench/wabench/internal/text/units"
)

// sharedFileSize and sharedCodec give an option the value of one of the scenario's shared keys.
func sharedFileSize(s *settings) string {
	if s.Table.FileSizeBytes == 0 {
		return ""
	}
	return units.ExactSize(s.Table.FileSizeBytes)
}

func sharedCodec(s *settings) string {
	if s.Table.Codec == "native" {
		return ""
	}
	return s.Table.Codec
}

// codecOption declares a system's name for the codec.
func codecOption(name string) Option {
	return Option{Name: name, Default: "zstd", Doc: "Codec; follows table.codec", inherit: sharedCodec,
		kind: choice("zstd", "snappy", "gzip", "none", "uncompressed"), unmodelled: []string{"lz4", "lz4_raw", "lzo", "brotli"}}
}

func codec(s *settings, name string) string {
	return strings.Replace(get[string](s, name), "uncompressed", "none", 1)
}

// textBytes is the mean length of all of a row's strings.
func textBytes(s *settings) (total int64) {
	for _, c := range s.Table.Columns {
		total += int64(float64(c.Length) * (1 - c.Nulls))
	}
	return total
}
