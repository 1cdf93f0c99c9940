package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/wabench/wabench/internal/storage/rows"
)

var benchmarkRows = []int{10, 1000, 40_000}

// sideBySide alternates our code and parquet-go's, so that both meet the same load on the machine.
func sideBySide(b *testing.B, n int, ours, theirs func()) {
	var ourTime, theirTime time.Duration
	for b.Loop() {
		start := time.Now()
		ours()
		between := time.Now()
		theirs()
		ourTime, theirTime = ourTime+between.Sub(start), theirTime+time.Since(between)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ourTime)/float64(b.N*n), "ns/row")
	b.ReportMetric(float64(theirTime)/float64(b.N*n), "parquet-go-ns/row")
	b.ReportMetric(float64(theirTime)/float64(ourTime), "speedup")
}

// order has the encodings that a large file of orders ends up with.
type order struct {
	ID        int64  `parquet:"id,plain"`
	UserID    int64  `parquet:"user_id,plain"`
	ProductID int32  `parquet:"product_id,dict"`
	Quantity  int32  `parquet:"quantity,dict"`
	Amount    int64  `parquet:"amount,plain"`
	Status    string `parquet:"status,dict"`
	UpdatedAt int64  `parquet:"updated_at,plain"`
	Note      string `parquet:"note,plain,optional"`
}

// BenchmarkWrite gives parquet-go its best case: ready-made values, a reused writer, and no
// dictionary that fails.
func BenchmarkWrite(b *testing.B) {
	for _, n := range benchmarkRows {
		b.Run(fmt.Sprint("rows=", n), func(b *testing.B) {
			d := orders(n)
			file, _ := d.write(b, Options{Codec: "zstd"})
			reader := parquet.NewReader(bytes.NewReader(file))
			batch := make([]parquet.Row, n)
			values := make([][]parquet.Value, len(d.cols))
			for left := n; left > 0; {
				got, err := reader.ReadRows(batch[:left])
				if left -= got; left > 0 {
					check(b, err)
				}
				for _, row := range batch[:got] {
					for i, v := range row {
						values[i] = append(values[i], v.Clone())
					}
				}
			}
			theirs := parquet.NewWriter(io.Discard, parquet.SchemaOf(order{}), parquet.Compression(codecs["zstd"]),
				parquet.DataPageVersion(1), parquet.PageBufferSize(1<<20))
			sideBySide(b, n, func() { writeWithTarget(b, d, 1<<40) }, func() {
				theirs.Reset(io.Discard)
				for i, c := range theirs.ColumnWriters() {
					_, err := c.WriteRowValues(values[i])
					check(b, err)
				}
				check(b, theirs.Close())
			})
		})
	}
}

// writeWithTarget writes until the rows run out or the file is large enough, and counts them.
func writeWithTarget(b *testing.B, d table, targetBytes int64) (n int) {
	w, err := NewWriter(io.Discard, d.fields, Options{Codec: "zstd"})
	check(b, err)
	for n < d.len() && !w.Reached(targetBytes) {
		to := min(n+1000, d.len())
		check(b, w.Write(d.cols, n, to))
		n = to
	}
	_, err = w.Close()
	check(b, err)
	return n
}

// BenchmarkRoll shows what Reached adds: the last target is never near.
func BenchmarkRoll(b *testing.B) {
	d := orders(100_000)
	for _, targetKiB := range []int64{128, 512, 2048, 1 << 20} {
		b.Run(fmt.Sprint("KiB=", targetKiB), func(b *testing.B) {
			n := 0
			for b.Loop() {
				n += writeWithTarget(b, d, targetKiB<<10)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(n), "ns/row")
		})
	}
}

// BenchmarkRead sets reading into columns against parquet-go's decoding of pages alone, which
// neither looks up dictionaries nor places nulls.
func BenchmarkRead(b *testing.B) {
	for _, n := range benchmarkRows {
		b.Run(fmt.Sprint("rows=", n), func(b *testing.B) {
			d := orders(n)
			file, _ := d.write(b, Options{Codec: "zstd"})
			r, all, cols := bytes.NewReader(file), d.all(), rows.NewColumns(d.fields)
			sideBySide(b, n, func() {
				footer, err := ReadFooter(r, r.Size())
				check(b, err)
				g, err := footer.Open(r, 0, all)
				check(b, err)
				for at := 0; at < n; at += 2048 {
					for i := range cols {
						cols[i].Reset()
						check(b, g.Read(i, &cols[i], min(2048, n-at)))
					}
				}
				g.Close()
			}, func() { decodePages(b, r) })
		})
	}
}

func decodePages(b *testing.B, r *bytes.Reader) {
	f, err := parquet.OpenFile(r, r.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	check(b, err)
	for _, chunk := range f.RowGroups()[0].ColumnChunks() {
		pages := chunk.Pages()
		for {
			page, err := pages.ReadPage()
			if errors.Is(err, io.EOF) {
				break
			}
			check(b, err)
			parquet.Release(page)
		}
		check(b, pages.Close())
	}
}
