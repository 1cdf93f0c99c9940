package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/wabench/wabench/internal/storage/rows"
)

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t)
		file, closed := d.write(t, drawOptions(t))
		d.mustBeIn(t, file)

		footer, err := ReadFooter(bytes.NewReader(file), int64(len(file)))
		check(t, err)
		if !reflect.DeepEqual(footer, closed) {
			t.Fatalf("ReadFooter gives %+v, and Close %+v", footer, closed)
		}
		first := 0
		for _, g := range footer.Groups {
			for i, c := range g.Chunks {
				nulls, low, high := summarize(&d.cols[i], first, first+int(g.Rows))
				if c.Nulls != nulls || c.Min != low || c.Max != high {
					t.Fatalf("column %d: %d nulls, %q to %q; want %d, %q to %q", i, c.Nulls, c.Min, c.Max, nulls, low, high)
				}
			}
			first += int(g.Rows)
		}
	})
}

func summarize(c *rows.Column, from, to int) (nulls int64, low, high string) {
	for i := from; i < to; i++ {
		switch {
		case c.IsNull(i):
			nulls++
		case int(nulls) == i-from:
			low, high = c.Key(i), c.Key(i)
		default:
			low, high = min(low, c.Key(i)), max(high, c.Key(i))
		}
	}
	return nulls, low, high
}

func TestParquetGoReadsOurFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t)
		file, _ := d.write(t, drawOptions(t))
		// Loaded up front, all indexes come out empty if the first column has none.
		f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)), parquet.SkipPageIndex(true))
		check(t, err)
		got := newTable(d.fields...)
		for _, group := range f.RowGroups() {
			for i, chunk := range group.ColumnChunks() {
				checkIndexes(t, chunk, &d.cols[i], got.len(), int(group.NumRows()))
			}
			reader, batch := group.Rows(), make([]parquet.Row, 100)
			for err = nil; err == nil; {
				var n int
				n, err = reader.ReadRows(batch)
				for _, row := range batch[:n] {
					for i, v := range row {
						appendParquetValue(&got.cols[i], v)
					}
				}
			}
			if !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			check(t, reader.Close())
		}
		for i := range d.cols {
			sameColumn(t, &got.cols[i], &d.cols[i])
		}
	})
}

// checkIndexes holds each page's entry in the column index against the rows that the offset index
// gives it.
func checkIndexes(t failer, chunk parquet.ColumnChunk, want *rows.Column, groupStart, groupRows int) {
	index, err := chunk.ColumnIndex()
	if err != nil && want.Type == rows.Double {
		return // it holds NaN
	}
	check(t, err)
	offsets, err := chunk.OffsetIndex()
	check(t, err)
	for page, end := offsets.NumPages()-1, groupStart+groupRows; page >= 0; page-- {
		start := groupStart + int(offsets.FirstRowIndex(page))
		nulls, low, high := summarize(want, start, end)
		if index.NullCount(page) != nulls || index.NullPage(page) != (int(nulls) == end-start) {
			t.Fatalf("page %d: the index has %d nulls, want %d", page, index.NullCount(page), nulls)
		}
		if end = start; index.NullPage(page) {
			continue
		}
		got := rows.Column{Type: want.Type}
		appendParquetValue(&got, index.MinValue(page))
		appendParquetValue(&got, index.MaxValue(page))
		if got.Key(0) > low || got.Key(1) < high || max(len(got.Key(0)), len(got.Key(1))) > 64 {
			t.Fatalf("page %d: the index has %q to %q for %q to %q", page, got.Key(0), got.Key(1), low, high)
		}
	}
}

func appendParquetValue(c *rows.Column, v parquet.Value) {
	switch {
	case v.IsNull():
		c.AppendNull()
	case v.Kind() == parquet.ByteArray:
		c.AppendBytes(v.ByteArray())
	case v.Kind() == parquet.Double:
		c.AppendInt(int64(math.Float64bits(v.Double())))
	case v.Kind() == parquet.Int32:
		c.AppendInt(int64(v.Int32()))
	default:
		c.AppendInt(v.Int64())
	}
}

func TestSkipAndRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, o := drawTable(t), drawOptions(t)
		o.RowGroupBytes = 0
		file, footer := d.write(t, o)
		if d.len() == 0 {
			return
		}
		g, err := footer.Open(bytes.NewReader(file), 0, d.all())
		check(t, err)
		defer g.Close()
		got, want, at := newTable(d.fields...), newTable(d.fields...), make([]int, len(d.cols))
		for range 40 {
			c := rapid.IntRange(0, len(d.cols)-1).Draw(t, "column")
			n := min(rapid.IntRange(0, 250).Draw(t, "n"), d.len()-at[c])
			if rapid.Bool().Draw(t, "skip") {
				check(t, g.Skip(c, n))
			} else {
				check(t, g.Read(c, &got.cols[c], n))
				want.cols[c].AppendRange(&d.cols[c], at[c], at[c]+n)
			}
			at[c] += n
		}
		for c := range d.cols {
			sameColumn(t, &got.cols[c], &want.cols[c])
			if over := d.len() - at[c] + 1; g.Skip(c, over) == nil || g.Read(c, &got.cols[c], over) == nil {
				t.Fatal("no error past the last row")
			}
		}
	})
}

func TestBytesDependOnRowsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, o := drawTable(t), drawOptions(t)
		want, _ := d.write(t, o)
		var file bytes.Buffer
		w, err := NewWriter(&file, d.fields, o)
		check(t, err)
		for from := 0; from < d.len(); {
			to := min(from+rapid.IntRange(0, 400).Draw(t, "n")+from/8+1, d.len())
			check(t, w.Write(d.cols, from, to))
			w.Reached(rapid.Int64Range(0, 30_000).Draw(t, "target"))
			from = to
		}
		if size := int64(len(want)); w.Reached(size+1) || boundBytes(w) < size {
			t.Fatalf("a file of %d bytes has reached more, or is over its bound of %d", size, boundBytes(w))
		}
		_, err = w.Close()
		check(t, err)
		if !bytes.Equal(file.Bytes(), want) {
			t.Fatal("the bytes differ")
		}
	})
}

func boundBytes(w *Writer) int64 {
	size := w.groupOffset + w.tailBoundBytes
	for _, c := range w.columns {
		size += c.boundBytes() + c.tailBoundBytes()
	}
	return size
}

func TestBytesDoNotDependOnCores(t *testing.T) {
	d := orders(25_000)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want, _ := d.write(t, Options{Codec: "zstd"})
	runtime.GOMAXPROCS(4)
	got, _ := d.write(t, Options{Codec: "zstd"})
	if !bytes.Equal(got, want) {
		t.Fatal("the bytes differ")
	}
	d.mustBeIn(t, got)
}

func TestLongStrings(t *testing.T) {
	d := newTable(rows.Field{Name: "s", Type: rows.String})
	for _, s := range []string{"b", "a", "c"} {
		d.cols[0].AppendBytes([]byte(strings.Repeat(s, 1<<20)))
	}
	file, footer := d.write(t, Options{Codec: "snappy"})
	d.mustBeIn(t, file)
	c := footer.Groups[0].Chunks[0]
	if c.Min > d.cols[0].Key(1) || c.Max < d.cols[0].Key(2) || footer.FooterBytes > 300 {
		t.Fatalf("bounds %.9q to %.9q, in a footer of %d bytes", c.Min, c.Max, footer.FooterBytes)
	}
}
