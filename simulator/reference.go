package simulator

import (
	"math"
	"slices"

	"github.com/wabench/wabench/internal/rows"
	"github.com/wabench/wabench/internal/rowsize"
	"github.com/wabench/wabench/internal/units"
	"github.com/wabench/wabench/internal/workloads"
	"github.com/wabench/wabench/scenarios"
)

// referenceSeed is fixed, so that row_bytes is one value for a scenario.
const referenceSeed = 1

// measureRows fixes the table's columns and their clean sizes.
func (l *Lab) measureRows(sampleRows int) (err error) {
	s := l.scenario
	l.table = s.Table
	measure := func() { l.schema, l.sizes, err = l.options.references.write(l.table, s.Phases, sampleRows) }
	if measure(); err != nil || s.Table.RowSizeBytes == 0 {
		return err
	}
	// A row within a tenth of the wanted size is left alone.
	bare, wanted := l.sizes.RowBytes, float64(s.Table.RowSizeBytes)
	if bare > 1.1*wanted {
		return s.Errorf([]string{"table", "row_size"}, "row_size pads the orders table, whose rows already take %s; for smaller rows, give table.columns", units.FormatSize(bare))
	}
	if bare > 0.9*wanted {
		return nil
	}
	// Stored size is close to linear in a string's length, so one trial gives the length.
	length := wanted - bare
	for range 2 {
		padding := scenarios.Column{Name: "payload", Type: "string", Length: max(int(math.Round(length)), 1)}
		l.table.Columns = append(slices.Clone(s.Table.Columns), padding)
		if measure(); err != nil {
			return err
		}
		length *= (wanted - bare) / (l.sizes.RowBytes - bare)
	}
	return nil
}

func writeReference(table scenarios.Table, phases []scenarios.Phase, sampleRows int) (rows.Schema, rowsize.Sizes, error) {
	rawRowBytes := 8
	for _, c := range table.Columns {
		rawRowBytes += 8 + c.Length
	}
	n := max(min(sampleRows, rowsize.RawBytes/rawRowBytes), 1)
	table.Rows, table.Partitions = int64(n), min(table.Partitions, 1)
	stream := workloads.New(table, phases, referenceSeed)
	sizes, err := rowsize.Measure(stream.Schema().Fields, stream.Load().Rows, table.Codec)
	return stream.Schema(), sizes, err
}
