package sizing

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/timeline"
)

// stamp fills in some rows as one write would.
func stamp(file plane.FileFormat, sources []int, values []rows.Column) []rows.Column {
	const likeName = "0f3a5c1e-7b2d-4e6f-8a9c-1d2e3f4a5b6c-0_0-0-0_20260101000000000.parquet"
	e := plane.Encoding{Data: file, Sources: sources}
	return e.NewStamper(plane.Name{Millis: timeline.Epoch.UnixMilli()}, likeName, new(int64)).Stamp(values)
}

// outOfOrderSteps are the shares of outOfOrder that are measured.
const outOfOrderSteps = 4

// measureOutOfOrder gives what a row's commit time and number take beyond those of a file that one write
// made, by the steps of its share of outOfOrder. These are taken to come from some dozen commits.
func measureOutOfOrder(o parquetfile.Options) *curve {
	const count, commits = 1 << 13, 24
	fields, bytes := []rows.Field{{Name: "time", Type: rows.String}, {Name: "seqno", Type: rows.String}}, new(curve)
	o.RowGroupBytes = math.MaxInt64
	var clean float64
	for step := range outOfOrderSteps + 1 {
		rng, values := rand.New(rand.NewPCG(SampleSeed, 0)), rows.NewColumns(fields)
		var numbers [commits + 1]int
		for range count {
			commit := 0
			if rng.IntN(outOfOrderSteps) < step {
				commit = 1 + rng.IntN(commits)
			}
			numbers[commit]++
			instant := plane.Instant(timeline.Epoch.Add(time.Duration(commit) * time.Minute).UnixMilli())
			values[0].AppendBytes([]byte(instant))
			values[1].AppendBytes([]byte(instant + "_0_" + strconv.Itoa(commit*count+numbers[commit])))
		}
		rowBytes := float64(write(fields, values, count, o).SizeBytes) / count
		if step == 0 {
			clean = rowBytes
		}
		bytes.rows, bytes.bytes = append(bytes.rows, float64(step)), append(bytes.bytes, rowBytes-clean)
	}
	return bytes
}

// Log is the size of a log in a row format.
type Log struct{ fixed, row, fixedDeletes, key float64 }

// FitLog measures an encoding's logs.
func (s *Sample) FitLog(e *plane.Encoding, name plane.Name) Log {
	values := s.fill(e.Data.Fields, e.Sources, "")
	// Numbers have as many digits as they do some way into a run.
	values = e.NewStamper(name, e.Path(name), new(int64(firstValue/10))).Stamp(values)
	size := func(written, deleted int) float64 {
		cols, keys := rows.NewColumns(e.Data.Fields), rows.Column{Type: s.values[0].Type}
		for i := range cols {
			cols[i].AppendRange(&values[i], 0, written)
		}
		keys.AppendRange(&s.values[0], s.values[0].Len()-deleted, s.values[0].Len())
		file, err := e.Log.Encode(name, cols, &keys)
		if err != nil {
			panic(err)
		}
		return float64(len(file))
	}
	n := values[0].Len()
	l := Log{row: (size(n, 0) - size(1, 0)) / float64(n-1), key: (size(0, n) - size(0, 1)) / float64(n-1)}
	l.fixed, l.fixedDeletes = size(1, 0)-l.row, size(0, 1)-l.key
	return l
}

// Bytes sizes a log.
func (l Log) Bytes(written, deleted int64) int64 {
	return int64(float64(min(written, 1))*l.fixed + float64(written)*l.row + float64(min(deleted, 1))*l.fixedDeletes + float64(deleted)*l.key)
}
