package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/storage/rows"
)

// requestLog records each ReadAt, and fails those after the first few if told to.
type requestLog struct {
	file      []byte
	requests  []Range
	failAfter int
}

func (l *requestLog) ReadAt(p []byte, offset int64) (int, error) {
	l.requests = append(l.requests, Range{offset, int64(len(p))})
	if l.failAfter > 0 && len(l.requests) > l.failAfter {
		return 0, errDisk
	}
	return bytes.NewReader(l.file).ReadAt(p, offset)
}

func TestRequests(t *testing.T) {
	d := orders(500)
	file, _ := d.write(t, Options{Codec: "zstd"})
	log, size := &requestLog{file: file}, int64(len(file))
	footer, err := ReadFooter(log, size)
	check(t, err)
	if want := []Range{{size - 8, 8}, {size - 8 - footer.FooterBytes, footer.FooterBytes}}; !slices.Equal(log.requests, want) {
		t.Fatalf("the footer took %v, want %v", log.requests, want)
	}

	log.requests = nil
	columns, c := []int{0, 1, 3, 6, 7}, footer.Groups[0].Chunks
	g, err := footer.Open(log, 0, columns)
	check(t, err)
	defer g.Close()
	got := newTable(d.fields...)
	for _, i := range columns {
		check(t, g.Read(i, &got.cols[i], 500))
		sameColumn(t, &got.cols[i], &d.cols[i])
	}
	want := []Range{
		{4, c[0].SizeBytes + c[1].SizeBytes},
		{c[3].Offset, c[3].SizeBytes},
		{c[6].Offset, c[6].SizeBytes + c[7].SizeBytes},
	}
	if ranges := footer.Ranges(0, columns); !slices.Equal(log.requests, want) || !slices.Equal(ranges, want) {
		t.Fatalf("the columns took %v, and Ranges gives %v; want %v", log.requests, ranges, want)
	}
}

func TestReaderRefuses(t *testing.T) {
	file, footer := orders(10).write(t, Options{Codec: "zstd"})
	for _, columns := range [][]int{{-1}, {8}, {1, 0}, {1, 1}} {
		if _, err := footer.Open(bytes.NewReader(file), 0, columns); err == nil {
			t.Errorf("opened columns %v", columns)
		}
	}
	if _, err := footer.Open(bytes.NewReader(file), 1, []int{0}); err == nil {
		t.Error("opened a row group that is not there")
	}
	if _, err := footer.Open(&requestLog{file: file, failAfter: 1}, 0, []int{0, 2}); !errors.Is(err, errDisk) {
		t.Errorf("a failing disk gives %v", err)
	}
	if _, err := footer.Open(bytes.NewReader(file[:20]), 0, []int{0}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that has shrunk gives %v", err)
	}
	g, err := footer.Open(bytes.NewReader(file), 0, []int{0})
	check(t, err)
	if g.Read(0, &rows.Column{Type: rows.String}, 1) == nil || g.Skip(1, 1) == nil || g.Skip(0, -1) == nil {
		t.Error("no error for a wrong type, column or count")
	}
	if g.Close(); g.Skip(0, 1) == nil {
		t.Error("no error after Close")
	}
}

func TestSkipLeavesPagesAlone(t *testing.T) {
	d := newTable(rows.Field{Name: "n", Type: rows.BigInt})
	for i := range 200 {
		d.cols[0].AppendInt(int64(max(i, 99)))
	}
	file, footer := d.write(t, Options{Codec: "zstd", PageRows: 100, DictionaryBytes: 64})
	g, err := footer.Open(bytes.NewReader(file), 0, []int{0})
	check(t, err)
	defer g.Close()
	// With the dictionary and its one page damaged, only a reader that passes them over can succeed.
	g.columns[0].dictionaryPage.body[0]++
	g.columns[0].pages[0].body[0]++
	got := rows.Column{Type: rows.BigInt}
	check(t, g.Skip(0, 30))
	check(t, g.Skip(0, 80))
	check(t, g.Read(0, &got, 2))
	if !slices.Equal(got.Ints, []int64{110, 111}) {
		t.Fatalf("got %v", got.Ints)
	}
}

func smallTable() table {
	d := newTable(
		rows.Field{Name: "n", Type: rows.Int},
		rows.Field{Name: "s", Type: rows.String, Nullable: true},
		rows.Field{Name: "b", Type: rows.Boolean},
	)
	for i := range int64(40) {
		appendValue(&d.cols[0], i*i)
		if i%7 == 0 {
			d.cols[1].AppendNull()
		} else {
			appendValue(&d.cols[1], i%3)
		}
		appendValue(&d.cols[2], i/3)
	}
	return d
}

func TestDamagedFiles(t *testing.T) {
	d := smallTable()
	for codec := range codecs {
		file, footer := d.write(t, Options{Codec: codec, PageRows: 20})
		for n := range file {
			if _, err := readAll(file[:n], d.fields); err == nil {
				t.Fatalf("%s: no error when cut to %d bytes", codec, n)
			}
		}
		footerStart := int(footer.SizeBytes - trailerBytes - footer.FooterBytes)
		for i := range file {
			for _, mask := range []byte{0x02, 0x04, 0x10, 0xff} {
				file[i] ^= mask
				// The footer has no checksum, so damage there can only be kept from causing a panic.
				if _, err := readAll(file, d.fields); err == nil && i < footerStart {
					d.mustBeIn(t, file)
				}
				file[i] ^= mask
			}
		}
	}
}

func TestHugeListInFooter(t *testing.T) {
	// Field 4, the row groups, as a list of 2^31-1 structs.
	file := []byte("PAR1\x49\xfc\xff\xff\xff\xff\x07\x07\x00\x00\x00PAR1")
	if _, err := ReadFooter(bytes.NewReader(file), int64(len(file))); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	d := smallTable()
	for codec := range codecs {
		file, _ := d.write(f, Options{Codec: codec, PageRows: 20})
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		got, err := readAll(file, d.fields)
		if err == nil && (got.cols[1].Len() != got.len() || got.cols[2].Len() != got.len()) {
			t.Fatal("columns of different lengths")
		}
	})
}
