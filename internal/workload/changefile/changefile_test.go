package changefile

import (
	"cmp"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/klauspost/compress/zstd"

	"github.com/wabench/wabench/internal/storage/rows"
)

// show reads a file, and spells out its changes with each value as its type has it.
func show(t testing.TB, content string, o Options) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f"), []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	r := &Reader{Options: o}
	types, changes, out := Types{Reader: r}, []*Change(nil), new(strings.Builder)
	err := r.Read(t.Context(), filepath.Join(dir, "f"), func(c *Change) error {
		changes = append(changes, kept(c))
		return types.Add(c)
	})
	if err = cmp.Or(err, types.Settle()); err != nil {
		return strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "")
	}
	for i, name := range r.Columns {
		fmt.Fprintf(out, "%s:%s ", name, types.Describe(i).Type)
	}
	fmt.Fprintln(out, r.Formats)
	for _, c := range changes {
		fmt.Fprint(out, strings.Fields("insert update delete snapshot truncate tombstone")[c.Op])
		for i, text := range c.Values {
			fmt.Fprint(out, " ", spellValue(types.Column(i), text))
		}
		if c.Timed {
			fmt.Fprint(out, " at ", spellTime(time.UnixMicro(c.Micros)))
		}
		fmt.Fprintln(out)
	}
	return out.String() + strings.ReplaceAll(strings.Join(r.TakeRemarks(), "\n"), dir+string(filepath.Separator), "")
}

func spellValue(c *Column, text string) any {
	value := rows.Column{Type: c.Type}
	switch {
	case text == Unchanged:
		return "(unchanged)"
	case !c.Parser()(&value, text):
		panic(fmt.Sprintf("%q does not fit the type that it settled", text))
	case value.IsNull(0):
		return "-"
	case c.Type == rows.String || c.Type == rows.Double:
		return text
	case c.Type == rows.Date:
		return spellDays(value.Ints[0])
	case c.Type == rows.Timestamp:
		return spellTime(time.UnixMicro(value.Ints[0]))
	}
	return value.Ints[0]
}

// Run with -rewrite to accept new results.
func TestFiles(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var o Options
			for name, into := range map[string]any{
				"key": &o.Key, "time": &o.Time, "table": &o.Table, "header": &o.Header, "dates": &o.Dates, "decimal": &o.Decimal,
			} {
				d.MaybeScanArgs(t, name, into)
			}
			return show(t, d.Input, o)
		})
	})
}

func TestCompressedFiles(t *testing.T) {
	const text = "op,id\nI,1\n"
	encoder, _ := zstd.NewWriter(nil)
	bzipped, _ := hex.DecodeString("425a6839314159265359d159a8590000045d8000100004200000200420c000200021934c9a10c087aec9c95f177245385090d159a859")
	for _, content := range [][]byte{encoder.EncodeAll([]byte(text), nil), bzipped} {
		if got, want := show(t, string(content), Options{}), show(t, text, Options{}); got != want {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
		if got := show(t, string(content[:len(content)-6]), Options{}); !strings.Contains(got, "EOF") {
			t.Errorf("%q, cut short, gives %q", content, got)
		}
	}
}

func TestBytesThatAreNoText(t *testing.T) {
	for content, want := range map[string]string{
		"op,id,v\nI,1,caf\xe9\n": "insert 1 café", "op,id\nI,a\x81\nI,a\x8d\n": "f:2: the key has a character that could not be decoded",
		"o\x00p\x00,\x00": "save it as UTF-8", "PK\x03\x04": "a workbook",
		"PAR1 and no more": "damaged or cut short", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00\x4b": "f: ", "op,id\rI,1\rD,1\r": "delete 1",
	} {
		if got := show(t, content, Options{}); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"files", "order", "connectors"} {
		cases, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			f.Fatal(err)
		}
		for _, block := range strings.Split(string(cases), "\nread")[1:] {
			input, _, _ := strings.Cut(block[strings.Index(block, "\n")+1:], "\n----\n")
			f.Add(input, strings.Contains(input, "ts"))
		}
	}
	f.Fuzz(func(t *testing.T, content string, timed bool) {
		// show also checks that every value fits its column's type.
		o := Options{Time: map[bool]string{true: "ts"}[timed]}
		got := show(t, content, o)
		var zipped strings.Builder
		w, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
		if _, err := io.WriteString(w, content); err != nil || w.Close() != nil {
			t.Fatal("cannot zip: ", err)
		}
		if again := show(t, zipped.String(), o); again != got && !strings.HasPrefix(content, "\x1f\x8b") {
			t.Errorf("plain gives\n%s\nand gzipped\n%s", got, again)
		}
	})
}
