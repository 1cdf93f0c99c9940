package parquetfile

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/internal/storage/rows"
)

// failer is what testing.TB and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

type table struct {
	fields []rows.Field
	cols   []rows.Column
}

func newTable(fields ...rows.Field) table { return table{fields, rows.NewColumns(fields)} }

func (d table) len() int { return d.cols[0].Len() }

func (d table) all() []int { return rows.Schema{Fields: d.fields}.All() }

func (d table) write(t failer, o Options) ([]byte, *Footer) {
	t.Helper()
	var file bytes.Buffer
	w, err := NewWriter(&file, d.fields, o)
	check(t, err)
	check(t, w.Write(d.cols, 0, d.len()))
	footer, err := w.Close()
	check(t, err)
	return file.Bytes(), footer
}

// readAll reads a file that has these fields.
func readAll(file []byte, fields []rows.Field) (table, error) {
	d, r := newTable(fields...), bytes.NewReader(file)
	footer, err := ReadFooter(r, r.Size())
	if err != nil {
		return d, err
	}
	for i, group := range footer.Groups {
		g, err := footer.Open(r, i, d.all())
		if err != nil {
			return d, err
		}
		for c := 0; c < len(fields) && err == nil; c++ {
			err = g.Read(c, &d.cols[c], int(group.Rows))
		}
		if g.Close(); err != nil {
			return d, err
		}
	}
	return d, nil
}

func sameColumn(t failer, got, want *rows.Column) {
	t.Helper()
	if got.Len() != want.Len() || len(got.Nulls) != 0 && len(got.Nulls) != got.Len() {
		t.Fatalf("%d values and %d null flags, want %d", got.Len(), len(got.Nulls), want.Len())
	}
	for i := range want.Len() {
		// Keys are compared for nulls too, since these must hold zero or "".
		if got.IsNull(i) != want.IsNull(i) || got.Key(i) != want.Key(i) {
			t.Fatalf("value %d is %.40q (null: %v), want %.40q (null: %v)", i, got.Key(i), got.IsNull(i), want.Key(i), want.IsNull(i))
		}
	}
}

func (d table) mustBeIn(t failer, file []byte) {
	t.Helper()
	got, err := readAll(file, d.fields)
	check(t, err)
	for i := range d.cols {
		sameColumn(t, &got.cols[i], &d.cols[i])
	}
}

// orders resembles the default table.
func orders(n int) table {
	d := newTable(
		rows.Field{Name: "id", Type: rows.BigInt},
		rows.Field{Name: "user_id", Type: rows.BigInt},
		rows.Field{Name: "product_id", Type: rows.Int},
		rows.Field{Name: "quantity", Type: rows.Int},
		rows.Field{Name: "amount", Type: rows.Decimal},
		rows.Field{Name: "status", Type: rows.String},
		rows.Field{Name: "updated_at", Type: rows.Timestamp},
		rows.Field{Name: "note", Type: rows.String, Nullable: true},
	)
	r := rand.New(rand.NewPCG(1, 2))
	statuses := []string{"created", "paid", "packed", "shipped", "delivered", "returned"}
	note := make([]byte, 64)
	for i := range n {
		d.cols[0].AppendInt(int64(i))
		d.cols[1].AppendInt(r.Int64N(100_000))
		d.cols[2].AppendInt(r.Int64N(10_000))
		d.cols[3].AppendInt(r.Int64N(10))
		d.cols[4].AppendInt(r.Int64N(10_000_000))
		d.cols[5].AppendBytes([]byte(statuses[r.IntN(len(statuses))]))
		d.cols[6].AppendInt(1.7e15 + r.Int64N(86_400e6))
		if r.Float64() < 0.3 {
			d.cols[7].AppendNull()
			continue
		}
		for j := range note {
			note[j] = 'a' + byte(r.IntN(26))
		}
		d.cols[7].AppendBytes(note)
	}
	return d
}

// drawTable draws each column's shape and leaves its values to a seed, which keeps large tables cheap.
func drawTable(t *rapid.T) table {
	n := rapid.OneOf(rapid.IntRange(0, 20), rapid.IntRange(90, 1500)).Draw(t, "rows")
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	var d table
	for i := range rapid.IntRange(1, 4).Draw(t, "columns") {
		f := rows.Field{
			Name:     fmt.Sprint("c", i),
			Type:     rapid.SampledFrom(testTypes).Draw(t, "type"),
			Nullable: rapid.Bool().Draw(t, "nullable"),
		}
		nullShare := rapid.SampledFrom([]float64{0.3, 0, 0.02, 0.98, 1}).Draw(t, "nulls")
		distinct := rapid.SampledFrom([]int{5, 1, 2, 200, 1 << 30}).Draw(t, "distinct")
		// From this row on, values ascend, which overflows a dictionary that began well.
		turn := rapid.IntRange(0, 2*n).Draw(t, "turn")
		c := rows.Column{Type: f.Type}
		for row := range n {
			switch {
			case f.Nullable && r.Float64() < nullShare:
				c.AppendNull()
			case row >= turn:
				appendValue(&c, int64(row))
			default:
				appendValue(&c, int64(r.IntN(distinct))*-0x61c8864680b583eb)
			}
		}
		d.fields, d.cols = append(d.fields, f), append(d.cols, c)
	}
	return d
}

var testTypes = []rows.Type{
	rows.String, rows.BigInt, rows.Int, rows.Boolean, rows.Double, rows.TinyInt, rows.Decimal, rows.Date, rows.Timestamp, rows.String,
}

func appendValue(c *rows.Column, v int64) {
	switch c.Type {
	case rows.String:
		c.AppendBytes([]byte(strings.Repeat(fmt.Sprintf("%04xé", uint16(v>>3)), int(uint64(v)%17))))
	case rows.Boolean:
		c.AppendInt(v & 1)
	case rows.TinyInt:
		c.AppendInt(int64(int8(v)))
	case rows.Int, rows.Date:
		c.AppendInt(int64(int32(v)))
	case rows.Double:
		special := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN()}
		if i := uint64(v) % 64; i < uint64(len(special)) {
			v = int64(math.Float64bits(special[i]))
		}
		c.AppendInt(v)
	default:
		c.AppendInt(v)
	}
}

func drawOptions(t *rapid.T) Options {
	return Options{
		Codec:           rapid.SampledFrom([]string{"none", "zstd", "snappy", "gzip"}).Draw(t, "codec"),
		RowGroupBytes:   rapid.SampledFrom([]int64{0, 1, 10_000}).Draw(t, "group bytes"),
		PageBytes:       rapid.SampledFrom([]int64{0, 1, 2000}).Draw(t, "page bytes"),
		DictionaryBytes: rapid.SampledFrom([]int64{0, 1, 100, 2000}).Draw(t, "dictionary bytes"),
		PageRows:        rapid.SampledFrom([]int{0, 13, 64, 100, 700}).Draw(t, "page rows"),
		Arrow:           rapid.Bool().Draw(t, "arrow"),
	}
}
