package workloads

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/scenarios"
)

// plain lays out a column's values as Parquet's plain encoding does.
func plain(c *rows.Column) []byte {
	var out []byte
	for i := range c.Len() {
		switch {
		case c.IsNull(i):
		case c.Type == rows.String:
			out = append(binary.LittleEndian.AppendUint32(out, uint32(len(c.Bytes(i)))), c.Bytes(i)...)
		case c.Type == rows.Int || c.Type == rows.Date:
			out = binary.LittleEndian.AppendUint32(out, uint32(c.Ints[i]))
		default:
			out = binary.LittleEndian.AppendUint64(out, uint64(c.Ints[i]))
		}
	}
	return out
}

// storedBytes is the size of a value, on average, in plain zstd pages of 1 MiB.
func storedBytes(t *testing.T, c *rows.Column) float64 {
	t.Helper()
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	size := 0
	for page := range slices.Chunk(plain(c), 1<<20) {
		size += len(encoder.EncodeAll(page, nil))
	}
	return float64(size) / float64(c.Len())
}

func TestTextCompressesAlikeAtAnyLength(t *testing.T) {
	for _, length := range []int{64, 1000, 16_000} {
		s := NewStream(oneColumn(int64(2<<20/length), scenarios.Column{Type: "string", Length: length}), nil, 1)
		c := &loadColumns(s)[1]
		ratio := float64(len(plain(c))) / float64(c.Len()) / storedBytes(t, c)
		checkWithin(t, fmt.Sprint("compression at length ", length), ratio, 1.9, 2.1)
	}
}

func TestOrdersKeepTheirSizeWhenUpdated(t *testing.T) {
	const n = 40_000
	s, batches := play(scenarios.Table{Rows: 2 * n, Columns: ordersColumns}, oneCommit(2*n, updates, uniform))
	before, after := loadColumns(s), columnsOf(batches[0])
	total := 0.0
	for i, f := range s.Schema().Fields {
		size := storedBytes(t, &before[i])
		t.Logf("%s takes %.2f bytes", f.Name, size)
		total += size
		// The batch's keys are not sorted, and its timestamps span a minute instead of a month.
		if i != rows.KeyColumn && f.Type != rows.Timestamp {
			checkWithin(t, f.Name+" updated ÷ loaded", storedBytes(t, &after[i])/size, 0.98, 1.02)
		}
	}
	checkWithin(t, "bytes a row", total, 38, 50)
}

func BenchmarkTake(b *testing.B) {
	const loadRows, chunk = 1 << 20, 4096
	for _, keys := range keyKinds {
		b.Run(keys, func(b *testing.B) {
			s := NewStream(scenarios.Table{Rows: loadRows, Keys: keys, Columns: ordersColumns}, nil, 1)
			source, cols, at := s.Load().Rows, rows.NewColumns(s.Schema().Fields), indexes(loadRows)
			b.ReportAllocs()
			for from := 0; b.Loop(); from = (from + chunk) % loadRows {
				for i := range cols {
					cols[i].Reset()
					source.Take(&cols[i], i, at[from:from+chunk])
				}
			}
			b.ReportMetric(float64(b.N)*chunk/b.Elapsed().Seconds()/1e6, "Mrows/s")
		})
	}
}
