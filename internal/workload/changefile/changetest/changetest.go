// Package changetest writes a scenario's changes in each format that users bring, for tests.
package changetest

import (
	"iter"
	"math"
	"strconv"
	"time"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// Change is one row's. Its values are nil, or of the Go type that JSON would spell them by.
type Change struct {
	// Op is Debezium's: r, c, u or d.
	Op string
	// Time is in whole seconds, which is all that Maxwell has.
	Time time.Time
	// Row is the new row, or the deleted one. Old is nil unless the change is an update.
	Row, Old []any
}

// Changes is a load and the changes that follow it.
type Changes struct {
	Fields []rows.Field
	All    iter.Seq[Change]
}

// Of draws a scenario's.
func Of(s *scenarios.Scenario) Changes {
	fields := workloads.NewStream(s.Table, s.Phases, s.Seed).Schema().Fields
	return Changes{fields, func(yield func(Change) bool) {
		stream, live := workloads.NewStream(s.Table, s.Phases, s.Seed), map[any][]any{}
		for _, row := range rowsOf(stream.Load().Rows, fields) {
			if live[row[0]] = row; !yield(Change{Op: "r", Time: timeline.Epoch, Row: row}) {
				return
			}
		}
		for _, commit := range timeline.New(s.Phases, 1).Commits {
			batch := stream.Next(commit)
			for i, row := range rowsOf(batch.Rows, fields) {
				at := commit.Time - commit.Interval + commit.Interval*time.Duration(i)/time.Duration(len(batch.Ops))
				c := Change{Op: "cud"[batch.Op(i) : batch.Op(i)+1], Time: timeline.Epoch.Add(at.Truncate(time.Second)), Row: row}
				if c.Op == "u" {
					c.Old = live[row[0]]
				}
				if live[row[0]] = row; !yield(c) {
					return
				}
			}
		}
	}}
}

func rowsOf(source rows.Source, fields []rows.Field) [][]any {
	all, at := make([][]any, source.Len()), make([]int32, source.Len())
	for i := range all {
		all[i], at[i] = make([]any, len(fields)), int32(i)
	}
	for column, f := range fields {
		values := rows.Column{Type: f.Type}
		source.Take(&values, column, at)
		for i, row := range all {
			row[column] = valueOf(&values, i)
		}
	}
	return all
}

func valueOf(c *rows.Column, i int) any {
	switch {
	case c.IsNull(i):
		return nil
	case c.Type == rows.String:
		return string(c.Bytes(i))
	case c.Type == rows.Double:
		return math.Float64frombits(uint64(c.Ints[i]))
	case c.Type == rows.Decimal:
		return float64(c.Ints[i]) / 100
	case c.Type == rows.Boolean:
		return c.Ints[i] != 0
	case c.Type == rows.Date:
		return time.Unix(c.Ints[i]*24*60*60, 0).UTC().Format(time.DateOnly)
	case c.Type == rows.Timestamp:
		return time.UnixMicro(c.Ints[i]).UTC().Format(time.RFC3339Nano)
	}
	return c.Ints[i]
}

func text(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case int64:
		return strconv.FormatInt(v, 10)
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}
