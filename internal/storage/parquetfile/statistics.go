package parquetfile

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

const (
	// A chunk has no bounds if together they are this long (ParquetMetadataConverter.MAX_STATS_SIZE).
	maxStatisticsBytes = 4096
	// parquet.columnindex.truncate.length
	indexBoundBytes = 64
)

// bounds returns the least and greatest of some values, in the form of rows.Column.Key. Strings are
// cut at maxStatisticsBytes, since no statistic shows more. It fails on a value that its type
// cannot store.
func bounds(c *rows.Column) (lowKey, highKey string, err error) {
	switch c.Type {
	case rows.String:
		low, high := c.Bytes(0), c.Bytes(0)
		for i := range c.Len() {
			v := c.Bytes(i)
			// The first byte settles most comparisons.
			if len(v) > 0 && len(low) > 0 && v[0] > low[0] && v[0] < high[0] {
				continue
			}
			if bytes.Compare(v, high) > 0 {
				high = v
			} else if bytes.Compare(v, low) < 0 {
				low = v
			}
		}
		return string(low[:min(len(low), maxStatisticsBytes)]), string(high[:min(len(high), maxStatisticsBytes)]), nil
	case rows.Double:
		low, high := c.Ints[0], c.Ints[0]
		for _, v := range c.Ints {
			if rank := rows.Double.Rank(v); rank > rows.Double.Rank(high) {
				high = v
			} else if rank < rows.Double.Rank(low) {
				low = v
			}
		}
		return c.Type.Key(low), c.Type.Key(high), nil
	}
	low, high := c.Ints[0], c.Ints[0]
	for _, v := range c.Ints {
		low, high = min(low, v), max(high, v)
	}
	if t := columnTypes[c.Type]; t.highest != 0 && (low < t.lowest || high > t.highest) {
		return "", "", fmt.Errorf("values from %d to %d are outside %d to %d", low, high, t.lowest, t.highest)
	}
	return c.Type.Key(low), c.Type.Key(high), nil
}

func chunkStatistics(t rows.Type, pages []pageInfo) format.Statistics {
	var s format.Statistics
	var low, high string
	found := false
	for _, p := range pages {
		s.NullCount += int64(p.nulls)
		if p.nulls == p.rows {
			continue
		}
		if !found {
			low, high, found = p.low, p.high, true
		}
		low, high = min(low, p.low), max(high, p.high)
	}
	if found && len(low)+len(high) < maxStatisticsBytes {
		s.MinValue, s.MaxValue = statistic(t, low), statistic(t, high)
		// Old readers compare strings as signed bytes, so they get bounds only where that is harmless.
		if t != rows.String || low == high {
			s.Min, s.Max = s.MinValue, s.MaxValue
		}
	}
	return s
}

// appendDefinitions appends how many rows are at each definition level.
func appendDefinitions(histogram []int64, f rows.Field, count, nulls int64) []int64 {
	if f.Nullable {
		return append(histogram, nulls, count-nulls)
	}
	return append(histogram, count)
}

// columnIndex returns nil if some page cannot be bounded.
func columnIndex(f rows.Field, pages []pageInfo) *format.ColumnIndex {
	n := len(pages)
	index := &format.ColumnIndex{
		NullPages: make([]bool, n), NullCounts: make([]int64, n),
		MinValues: make([][]byte, n), MaxValues: make([][]byte, n),
	}
	lows, highs := make([]string, 0, n), make([]string, 0, n)
	for i, p := range pages {
		index.NullPages[i], index.NullCounts[i] = p.nulls == p.rows, int64(p.nulls)
		index.RepetitionLevelHistogram = append(index.RepetitionLevelHistogram, int64(p.rows))
		index.DefinitionLevelHistogram = appendDefinitions(index.DefinitionLevelHistogram, f, int64(p.rows), int64(p.nulls))
		if p.nulls == p.rows {
			continue
		}
		low, high, ok := indexBounds(f.Type, p.low, p.high)
		if !ok {
			return nil
		}
		lows, highs = append(lows, low), append(highs, high)
		index.MinValues[i], index.MaxValues[i] = statistic(f.Type, low), statistic(f.Type, high)
	}
	sorted := func() bool { return slices.IsSorted(lows) && slices.IsSorted(highs) }
	if sorted() {
		index.BoundaryOrder = format.Ascending
		return index
	}
	slices.Reverse(lows)
	slices.Reverse(highs)
	if sorted() {
		index.BoundaryOrder = format.Descending
	}
	return index
}

// indexBounds widens a page's bounds to short ones. NaN has no place in an index.
func indexBounds(t rows.Type, low, high string) (shortLow, shortHigh string, ok bool) {
	if t == rows.Double {
		isNaN := func(key string) bool { return math.IsNaN(math.Float64frombits(uint64(t.Value(key)))) }
		return low, high, !isNaN(low) && !isNaN(high)
	}
	if len(high) <= indexBoundBytes {
		return truncate(low), high, true
	}
	// A prefix is below the string, so raise its last character that can be raised in place.
	for prefix := truncate(high); prefix != ""; {
		r, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		if utf8.RuneLen(r+1) == size {
			return truncate(low), prefix + string(r+1), true
		}
	}
	return "", "", false
}

// truncate cuts a string to at most indexBoundBytes, between characters.
func truncate(s string) string {
	if len(s) <= indexBoundBytes {
		return s
	}
	end := indexBoundBytes
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}
