package fit

import (
	"cmp"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/rowsize"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/internal/workload/changefile"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// The sample of whole rows ends at the first of these.
const (
	sampleRows   = 100_000
	sampleValues = 2_000_000
	sampleBytes  = 32 << 20
)

// sample is some rows as text, and the types of all.
type sample struct {
	changefile.Types
	rows          [][]string
	values, bytes int
	// codec, unless empty, is the one that sizes are matched under, in place of the default.
	codec string
}

func (s *sample) keep(c *changefile.Change) {
	if len(s.rows) >= sampleRows || s.values >= sampleValues || s.bytes >= sampleBytes || slices.Contains(c.Values, changefile.Unchanged) {
		return
	}
	s.rows, s.values = append(s.rows, slices.Clone(c.Values)), s.values+len(c.Values)
	for _, text := range c.Values {
		s.bytes += len(text)
	}
}

// column gives the sample's values of one, once the types are settled.
func (s *sample) column(i int) rows.Column {
	values, parse := rows.Column{Type: s.Column(i).Type}, s.Column(i).Parser()
	for _, row := range s.rows {
		if i < len(row) {
			parse(&values, row[i])
		} else {
			values.AppendNull()
		}
	}
	return values
}

// distinct is how many equally likely values would give as many different ones as a column has, or zero
// if it hardly repeats any.
func distinct(c *rows.Column) int64 {
	seen, values := map[string]bool{}, 0.0
	for i := range c.Len() {
		if !c.IsNull(i) {
			seen[c.Key(i)], values = true, values+1
		}
	}
	found := float64(len(seen))
	if found >= 0.99*values || found > values/2 && (c.Type == rows.String || c.Type == rows.Double) || c.Type == rows.Boolean || c.Type == rows.Timestamp && found > values/100 {
		return 0
	}
	return int64(math.Round(rounded(solve(found, 100*values, func(k float64) bool { return -k*math.Expm1(-values/k) < found }), 2)))
}

// solve finds where a test stops holding, between two bounds.
func solve(low, high float64, holds func(float64) bool) float64 {
	for range 40 {
		if middle := (low + high) / 2; holds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}

// writeColumns describes the columns beside the key. A free text gets the length at which the lab's
// words take as much room as it does. The inserts of a phase date the rows.
func (s *sample) writeColumns(d *draft, keys []int, like scenarios.Phase, kind func(storedKeyBytes float64) string, wanted func(column int) bool) error {
	var fields []rows.Field
	var values rows.Columns
	var table scenarios.Table
	order := slices.Clone(keys)
	for i := range s.Columns {
		if !slices.Contains(keys, i) && wanted(i) {
			order = append(order, i)
		}
	}
	for n, i := range order {
		fields, values = append(fields, rows.Field{Name: s.Columns[i], Type: s.Column(i).Type, Nullable: n >= len(keys) || s.Column(i).Nulls > 0}), append(values, s.column(i))
		if c := s.Describe(i); n >= len(keys) {
			c.Distinct = distinct(&values[n])
			table.Columns = append(table.Columns, c)
		}
	}
	if len(s.rows) == 0 || len(order) == 0 {
		d.line("keys = %q", kind(0))
		d.ask("No whole row was seen, so the columns are unknown, and those of an orders table stand in.")
		return nil
	}
	codec := cmp.Or(s.codec, "zstd")
	theirs, err := rowsize.Measure(fields, values, codec)
	if err != nil {
		return err
	}
	// Kinds of key differ most in what is left of them under zstd.
	packed := theirs
	if codec != "zstd" {
		if packed, err = rowsize.Measure(fields, values, "zstd"); err != nil {
			return err
		}
	}
	table.Rows, table.Keys = int64(len(s.rows)), kind(packed.Of(rows.Schema{Fields: fields[:len(keys)]}.All()))
	var ours rowsize.Sizes
	for round := range 3 {
		for i := 0; round > 0 && i < len(table.Columns); i++ {
			if c := &table.Columns[i]; c.Type == "string" && c.Distinct == 0 && c.Nulls < 1 {
				c.Length = int(min(max(math.Round(float64(c.Length)*theirs.ColumnBytes[len(keys)+i]/ours.ColumnBytes[1+i]), 1), 1e6))
			}
		}
		stream := workloads.NewStream(table, []scenarios.Phase{like}, 1)
		if ours, err = rowsize.Measure(stream.Schema().Fields, stream.Load().Rows, codec); err != nil {
			return err
		}
	}
	d.line("keys = %q", table.Keys)
	d.say("Fit: in Parquet, %s of your rows take %s each, and as many of these %s (%+.0f%%). The length of a free text is the one that takes as much room.",
		count(float64(len(s.rows))), units.FormatSize(theirs.RowBytes), units.FormatSize(ours.RowBytes), 100*(ours.RowBytes/theirs.RowBytes-1))
	if math.Abs(ours.RowBytes/theirs.RowBytes-1) > 0.15 {
		d.ask("That is far off, and so all bytes will be. A time that is given as a number takes less room as a timestamp, and other columns with fewer distinct values.")
	}
	d.columns(table.Columns)
	return nil
}

// unorderedKeys picks the kind that takes about as much room: a random number takes 8 bytes, and a UUID 19.
func unorderedKeys(storedKeyBytes float64) string {
	if storedKeyBytes > 13 {
		return "uuid"
	}
	return "random"
}
