package workloads

import (
	"math"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/rowsize"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/scenarios"
)

// referenceSeed is fixed, so that row_bytes is one value for a scenario.
const referenceSeed = 1

// Sized is a table with the column that pads it to its row_size, and what its rows take in a clean
// file. Like [Stream], it is the lab's own and not part of the API.
type Sized struct {
	Table  scenarios.Table
	Schema rows.Schema
	rowsize.Sizes
	// tooWide says that the rows take more than row_size without any padding.
	tooWide bool
}

// Size writes a reference file of up to so many rows.
func Size(table scenarios.Table, phases []scenarios.Phase, sampleRows int) (Sized, error) {
	sized, err := measure(table, phases, sampleRows)
	bare, wanted := sized.RowBytes, float64(table.RowSizeBytes)
	// A row within a tenth of the wanted size is left alone.
	if err != nil || bare > 0.9*wanted {
		sized.tooWide = wanted > 0 && bare > 1.1*wanted
		return sized, err
	}
	// Stored size is close to linear in a string's length, so one trial gives the length.
	length, padded := wanted-bare, table
	for range 2 {
		padding := scenarios.Column{Name: "payload", Type: "string", Length: max(int(math.Round(length)), 1)}
		padded.Columns = append(slices.Clone(table.Columns), padding)
		if sized, err = measure(padded, phases, sampleRows); err != nil {
			break
		}
		length *= (wanted - bare) / (sized.RowBytes - bare)
	}
	return sized, err
}

// Check refuses a row_size that the scenario's table cannot be padded to.
func (z Sized) Check(s *scenarios.Scenario) error {
	if !z.tooWide {
		return nil
	}
	return s.Errorf([]string{"table", "row_size"},
		"row_size pads the orders table, whose rows already take %s; for smaller rows, give table.columns", units.FormatSize(z.RowBytes))
}

func measure(table scenarios.Table, phases []scenarios.Phase, sampleRows int) (Sized, error) {
	rawRowBytes := 8
	for _, c := range table.Columns {
		rawRowBytes += 8 + c.Length
	}
	sample := table
	sample.Rows = int64(max(min(sampleRows, rowsize.RawBytes/rawRowBytes), 1))
	sample.Partitions = min(table.Partitions, 1)
	stream := NewStream(sample, phases, referenceSeed)
	sizes, err := rowsize.Measure(stream.Schema().Fields, stream.Load().Rows, table.Codec)
	return Sized{Table: table, Schema: stream.Schema(), Sizes: sizes}, err
}
