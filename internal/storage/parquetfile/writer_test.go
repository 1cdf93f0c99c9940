package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

func metadataOf(t *testing.T, file []byte, footer *Footer) (meta fileMetaData) {
	t.Helper()
	_, err := new(thriftReader).get(file[footer.SizeBytes-trailerBytes-footer.FooterBytes:], &meta)
	check(t, err)
	return meta
}

func TestPagesAndDictionaries(t *testing.T) {
	cycle := func(n int) func(int) int { return func(i int) int { return i % n } }
	// after repeats one value up to a row, and never repeats from there.
	after := func(row int) func(int) int { return func(i int) int { return max(i, row) } }
	for _, c := range []struct {
		name                 string
		options              Options
		value                func(row int) int
		indexed, plain, kept int32
	}{
		{"few values", Options{PageRows: 1000}, cycle(10), 4, 0, 10},
		{"ascending", Options{PageRows: 1000}, cycle(4000), 0, 4, 0},
		{"descending", Options{PageRows: 1000}, func(i int) int { return -i }, 0, 4, 0},
		{"repeats only after the first page", Options{PageRows: 1000}, cycle(1000), 0, 4, 0},
		// A thousand 10-bit indexes take 1,253 bytes, which leaves room for 843 entries in 8,000.
		{"just smaller than plain", Options{PageRows: 1000}, cycle(843), 4, 0, 843},
		{"just larger than plain", Options{PageRows: 1000}, cycle(844), 0, 4, 0},
		{"judged only once", Options{PageRows: 1000}, after(999), 4, 0, 3001},
		{"full in the third page", Options{PageRows: 1000, DictionaryBytes: 12_000}, after(999), 2, 2, 1001},
		{"full in the first page", Options{PageRows: 1000, DictionaryBytes: 79}, cycle(10), 0, 4, 0},
		{"exactly at its limit", Options{PageRows: 1000, DictionaryBytes: 80}, cycle(10), 4, 0, 10},
		{"pages end at 90% of their plain size", Options{PageBytes: 7000}, cycle(10), 5, 0, 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			// Four bytes of text and a length weigh the same as a BigInt.
			d := newTable(rows.Field{Name: "n", Type: rows.BigInt}, rows.Field{Name: "s", Type: rows.String})
			for i := range 4000 {
				d.cols[0].AppendInt(int64(c.value(i)))
				d.cols[1].AppendBytes(fmt.Appendf(nil, "%04x", uint16(c.value(i))))
			}
			c.options.Codec = "none"
			file, footer := d.write(t, c.options)
			d.mustBeIn(t, file)
			for i, chunk := range metadataOf(t, file, footer).Groups[0].Columns {
				pages := map[format.Encoding]int32{}
				for _, s := range chunk.MetaData.EncodingStats {
					if s.PageType == format.DataPage {
						pages[s.Encoding] += s.Count
					}
				}
				var first pageHeader
				_, err := new(thriftReader).get(file[footer.Groups[0].Chunks[i].Offset:], &first)
				check(t, err)
				got := [3]int32{pages[plainDictionary], pages[format.Plain], first.Dictionary.V.NumValues}
				if want := [3]int32{c.indexed, c.plain, c.kept}; got != want {
					t.Errorf("column %d: indexed pages, plain pages and entries are %v, want %v", i, got, want)
				}
			}
		})
	}
}

// The limits are a little above libzstd's sizes. With parquet-go's settings, the positions take
// about 1,300 bytes and the random numbers are not compressed at all.
func TestSmallPagesCompress(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	d := newTable(rows.Field{Name: "pos", Type: rows.BigInt}, rows.Field{Name: "n", Type: rows.Int})
	for position := int64(3); d.len() < 500; position += 1 + r.Int64N(40) {
		d.cols[0].AppendInt(position)
		d.cols[1].AppendInt(r.Int64N(10_000))
	}
	file, footer := d.write(t, Options{Codec: "zstd"})
	d.mustBeIn(t, file)
	if c := footer.Groups[0].Chunks; c[0].SizeBytes > 750 || c[1].SizeBytes > 1400 {
		t.Fatalf("positions take %d bytes, and random numbers %d", c[0].SizeBytes, c[1].SizeBytes)
	}
}

func TestRowGroupLimit(t *testing.T) {
	d := newTable(rows.Field{Name: "n", Type: rows.BigInt})
	for i := range 2500 {
		d.cols[0].AppendInt(int64(i))
	}
	_, footer := d.write(t, Options{Codec: "zstd", RowGroupBytes: 8000})
	var got []int64
	for _, g := range footer.Groups {
		got = append(got, g.Rows)
	}
	if want := []int64{1000, 1000, 500}; !slices.Equal(got, want) {
		t.Fatalf("row groups of %v, want %v", got, want)
	}
}

func TestSchemaAndMetadata(t *testing.T) {
	d := newTable(
		rows.Field{Name: "a", Type: rows.BigInt},
		rows.Field{Name: "b", Type: rows.TinyInt, ID: 1},
		rows.Field{Name: "c", Type: rows.Decimal, ID: 2, Nullable: true},
		rows.Field{Name: "d", Type: rows.String, ID: 3},
		rows.Field{Name: "e", Type: rows.Date, ID: 4},
		rows.Field{Name: "f", Type: rows.Timestamp, ID: 5},
	)
	file, footer := d.write(t, Options{Codec: "zstd", Root: "table", Metadata: [][2]string{{"k", "v"}}})
	f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	check(t, err)
	var got []string
	for _, e := range f.Metadata().Schema[1:] {
		got = append(got, fmt.Sprint(e.RepetitionType.V, " ", e.Type.V, " ", e.LogicalType.Value, " ", e.FieldID))
	}
	want := []string{
		"REQUIRED INT64 <nil> 0",
		"REQUIRED INT32 INT(8,true) 1",
		"OPTIONAL INT64 DECIMAL(12,2) 2",
		"REQUIRED BYTE_ARRAY STRING 3",
		"REQUIRED INT32 DATE 4",
		"REQUIRED INT64 TIMESTAMP(isAdjustedToUTC=true,unit=MICROS) 5",
	}
	if !slices.Equal(got, want) {
		t.Errorf("schema:\n%s", strings.Join(got, "\n"))
	}
	if v, _ := f.Lookup("k"); v != "v" || f.Schema().Name() != "table" {
		t.Errorf("metadata %q, root %q", v, f.Schema().Name())
	}
	if id := metadataOf(t, file, footer).Schema[1].ID; id != thrift.New[int32](0) {
		t.Errorf("the first field's id is %+v, want a written zero", id)
	}
	file, footer = orders(1).write(t, Options{Codec: "zstd"})
	if metadataOf(t, file, footer).Schema[1].ID.Valid {
		t.Error("an id was written, though no field has one")
	}
}

func TestReached(t *testing.T) {
	const stepRows = 1000
	wide := orders(60_000)
	// These compress hundreds of times, so that the indexes and footer are much of the file.
	dull := newTable(rows.Field{Name: "s", Type: rows.String}, rows.Field{Name: "n", Type: rows.BigInt})
	for i := range 200_000 {
		dull.cols[0].AppendBytes([]byte("always the same"))
		dull.cols[1].AppendInt(int64(i / 50))
	}
	for _, c := range []struct {
		name    string
		table   table
		options Options
		targets []int64
	}{
		{"orders", wide, Options{Codec: "zstd"}, []int64{8 << 10, 100 << 10, 512 << 10, 1 << 20, 2 << 20}},
		{"uncompressed", wide, Options{Codec: "none"}, []int64{200 << 10, 3 << 20}},
		{"row groups", wide, Options{Codec: "snappy", RowGroupBytes: 200 << 10}, []int64{1 << 20}},
		{"dull", dull, Options{Codec: "zstd"}, []int64{2 << 10, 8 << 10}},
		{"small pages", dull, Options{Codec: "zstd", PageRows: 500}, []int64{8 << 10, 64 << 10}},
	} {
		for _, target := range c.targets {
			t.Run(fmt.Sprint(c.name, "/", target), func(t *testing.T) {
				var footer *Footer
				for _, file := range []string{"first", "second"} {
					w, err := NewWriter(io.Discard, c.table.fields, c.options)
					if check(t, err); footer != nil {
						w.Expect(footer)
					}
					n := 0
					for ; !w.Reached(target); n += stepRows {
						check(t, w.Write(c.table.cols, n, n+stepRows))
					}
					footer, err = w.Close()
					check(t, err)
					stepBytes := footer.SizeBytes * stepRows / int64(n)
					if footer.SizeBytes < target || footer.SizeBytes > target+target/50+stepBytes {
						t.Fatalf("the %s file closed at %d bytes, with steps of %d", file, footer.SizeBytes, stepBytes)
					}
				}
			})
		}
	}
}

func TestWriterRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		field  rows.Type
		column rows.Column
	}{
		"a null in a required column": {rows.Int, rows.Column{Type: rows.Int, Ints: []int64{0}, Nulls: []bool{true}}},
		"outside":                     {rows.Int, rows.Column{Type: rows.Int, Ints: []int64{1 << 31}}},
		"outside 0 to 1":              {rows.Boolean, rows.Column{Type: rows.Boolean, Ints: []int64{2}}},
		"another type":                {rows.Int, rows.Column{Type: rows.BigInt, Ints: []int64{1}}},
		"rows 0 to 1 of 0":            {rows.Int, rows.Column{Type: rows.Int}},
	} {
		w, err := NewWriter(io.Discard, []rows.Field{{Name: "c", Type: c.field}}, Options{Codec: "none"})
		check(t, err)
		_ = w.Write([]rows.Column{c.column}, 0, 1) // Close repeats the error
		if _, err := w.Close(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want %q", err, name)
		}
	}
	for _, o := range []Options{{}, {Codec: "lz4"}, {Codec: "zstd", PageRows: -1}} {
		if _, err := NewWriter(io.Discard, orders(0).fields, o); err == nil {
			t.Errorf("no error for %+v", o)
		}
	}
}

type fullDisk struct{}

var errDisk = errors.New("the disk failed")

func (fullDisk) Write([]byte) (int, error) { return 0, errDisk }

func TestWriteErrorIsKept(t *testing.T) {
	for _, n := range []int{1, 5000} {
		d := orders(n)
		w, err := NewWriter(fullDisk{}, d.fields, Options{Codec: "none"})
		check(t, err)
		check(t, w.Write(d.cols, 0, n))
		for range 2 {
			if _, err := w.Close(); !errors.Is(err, errDisk) {
				t.Fatalf("%d rows: got %v", n, err)
			}
		}
	}
}
