// Package sizing tells how large a Parquet file would be without writing it, from a few real files
// that it writes to memory when it is first asked.
//
// Most columns take a size that depends on the number of rows alone. Keys, timestamps and sequence
// numbers also depend on how far apart neighbouring values are, which a [Series] describes.
package sizing

import (
	"io"
	"math"
	"slices"
	"sync"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/cohorts"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// Sample is real rows of a table, and what has been measured on them. It is safe for concurrent use.
type Sample struct {
	Schema rows.Schema
	// TextBytes is the mean length of all of a row's strings.
	TextBytes float64

	table scenarios.Table
	// values holds the rows, and sorted gives a column's values without its nulls, as keys.
	values []rows.Column
	sorted []func() []string

	lock   sync.Mutex
	codecs map[pageOptions]*measured
}

const (
	// A file of more rows than these is so many full pages, and no smaller for each.
	mostRows     = 1 << 17
	mostRawBytes = 8 << 20
	// SampleSeed gives the sample's values, such as the labels of a string column.
	SampleSeed = 1
	// QuantileRows tell where the bounds of a small file fall.
	QuantileRows = 1 << 12
)

// SampleRows is how many rows a sample needs, for files of up to fileRows.
func SampleRows(table scenarios.Table, fileRows float64) int {
	rawRowBytes := 8
	for _, c := range table.Columns {
		rawRowBytes += 8 + c.Length
	}
	n := 2
	for (n < QuantileRows || float64(n) < fileRows) && n < mostRows && n*rawRowBytes < mostRawBytes {
		n *= 2
	}
	return n
}

// NewSample makes n rows, which [SampleRows] gives.
func NewSample(table scenarios.Table, phases []scenarios.Phase, n int) *Sample {
	s := &Sample{table: table, codecs: map[pageOptions]*measured{}}
	table.Rows, table.Partitions = int64(n), min(table.Partitions, 1)
	stream := workloads.NewStream(table, phases, SampleSeed)
	s.Schema = stream.Schema()
	s.values = rows.NewColumns(s.Schema.Fields)
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	for column := range s.values {
		values := &s.values[column]
		stream.Load().Rows.Take(values, column, all)
		s.TextBytes += float64(len(values.Data)) / float64(n)
		s.sorted = append(s.sorted, sync.OnceValue(func() (keys []string) {
			for i := range min(n, QuantileRows) {
				if !values.IsNull(i) {
					keys = append(keys, values.Key(i))
				}
			}
			slices.Sort(keys)
			return keys
		}))
	}
	return s
}

// Values returns some of a column's values, in order and without nulls.
func (s *Sample) Values(column int) []string { return s.sorted[column]() }

// Nulls is the share of a column's values that are null.
func (s *Sample) Nulls(column int) float64 {
	if column == rows.KeyColumn || column > len(s.table.Columns) {
		return 0
	}
	return s.table.Columns[column-1].Nulls
}

// Follows says what a column's values go with.
func (s *Sample) Follows(column int) cohorts.Follows { return cohorts.ColumnFollows(s.table, column) }

// pageOptions are the settings that decide the size of a column chunk.
type pageOptions struct {
	codec                      string
	pageBytes, dictionaryBytes int64
	pageRows, zstdLevel        int
	arrow, duckDB              bool
}

// measured is what the table's columns take under some settings.
type measured struct {
	columns                func() []chunkCurve
	numbers, uuids, digits *seriesTable
}

func (s *Sample) measure(o parquetfile.Options) *measured {
	s.lock.Lock()
	defer s.lock.Unlock()
	key := pageOptions{o.Codec, o.PageBytes, o.DictionaryBytes, o.PageRows, o.ZstdLevel, o.Arrow, o.DuckDB}
	if s.codecs[key] == nil {
		o.RowGroupBytes, o.GroupRows = math.MaxInt64, 0
		n := s.values[0].Len()
		s.codecs[key] = &measured{
			columns: sync.OnceValue(func() []chunkCurve {
				return measureChunks(s.Schema.Fields, s.values, o, false)
			}),
			numbers: newSeriesTable(asNumbers, o, n), uuids: newSeriesTable(asUUIDs, o, n), digits: newSeriesTable(asDigits, o, n),
		}
	}
	return s.codecs[key]
}

// write encodes the first rows of some columns. It panics on settings that no system would pass.
func write(fields []rows.Field, values []rows.Column, count int, o parquetfile.Options) *parquetfile.Footer {
	w, err := parquetfile.NewWriter(io.Discard, fields, o)
	if err != nil {
		panic(err)
	}
	_ = w.Write(values, 0, count) // Close returns its error too
	footer, err := w.Close()
	if err != nil {
		panic(err)
	}
	return footer
}
