package delta

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Bounds that exclude nothing. No UTF-8 text reaches highest.
const (
	lowestNumber formats.Key = "\x00\x00\x00\x00\x00\x00\x00\x00"
	highest      formats.Key = "\xff\xff\xff\xff\xff\xff\xff\xff"
)

const (
	secondsPerDay   = 24 * 60 * 60
	timestampLayout = "2006-01-02T15:04:05.000Z07:00"
	// arrowBoundBytes is where arrow-rs cuts the statistics that delta-rs copies into the log.
	arrowBoundBytes = 64
)

var decimalUnit = math.Pow10(rows.DecimalScale)

// statistics is the content of an add action's stats.
type statistics struct {
	NumRecords  *int64                     `json:"numRecords"`
	MinValues   map[string]json.RawMessage `json:"minValues,omitempty"`
	MaxValues   map[string]json.RawMessage `json:"maxValues,omitempty"`
	NullCount   map[string]json.RawMessage `json:"nullCount,omitempty"`
	TightBounds *bool                      `json:"tightBounds,omitempty"`
}

// indexed lists the columns that get statistics (delta.dataSkippingNumIndexedCols). They come
// first, since the lab's partition column is last.
func (o Options) indexed(schema tableSchema) []column {
	columns := schema.columns[:len(schema.columns)-len(schema.partitionBy)]
	if o.IndexedColumns < 0 {
		return columns
	}
	return columns[:min(len(columns), o.IndexedColumns)]
}

// hasBounds leaves out booleans for Spark (SkippingEligibleDataType).
func (o Options) hasBounds(c column) bool { return c.kind != rows.Boolean || o.Writer == DeltaRS }

// collect keeps of a new file's statistics what the log has room for.
func (o Options) collect(schema tableSchema, f *formats.File) statistics {
	s := statistics{
		NumRecords: new(f.Rows), MinValues: map[string]json.RawMessage{},
		MaxValues: map[string]json.RawMessage{}, NullCount: map[string]json.RawMessage{},
	}
	if o.DeletionVectors {
		s.TightBounds = new(true)
	}
	indexed := o.indexed(schema)
	for i, c := range indexed[:min(len(indexed), len(f.Columns))] {
		stats := f.Columns[i]
		s.NullCount[c.stored] = strconv.AppendInt(nil, stats.Nulls, 10)
		if stats.Nulls == f.Rows || !o.hasBounds(c) {
			continue
		}
		if c.kind == rows.String {
			stats.Min, stats.Max = o.truncate(string(stats.Min), string(stats.Max))
		}
		lower, upper := formatBound(c.kind, stats.Min), formatBound(c.kind, stats.Max)
		if lower != nil && upper != nil {
			s.MinValues[c.stored], s.MaxValues[c.stored] = lower, upper
		}
	}
	return s
}

// truncate widens the bounds of a string column.
func (o Options) truncate(lower, upper string) (formats.Key, formats.Key) {
	if !utf8.ValidString(lower) || !utf8.ValidString(upper) {
		return "", highest
	}
	if o.Writer == DeltaRS {
		return truncateAsArrow(lower, upper)
	}
	if runes := []rune(lower); len(runes) > o.PrefixRunes {
		lower = string(runes[:o.PrefixRunes])
	}
	// StatisticsCollection.truncateMaxStringAgg ends the prefix with a character above the next one.
	runes := []rune(upper)
	for i := o.PrefixRunes; i < len(runes); i++ {
		for _, above := range []rune{'\x7f', utf8.MaxRune} {
			if runes[i] < above {
				return formats.Key(lower), formats.Key(append(runes[:i], above))
			}
		}
	}
	return formats.Key(lower), formats.Key(upper)
}

func truncateAsArrow(lower, upper string) (formats.Key, formats.Key) {
	prefix := func(s string) string { return strings.ToValidUTF8(s[:min(len(s), arrowBoundBytes)], "") }
	if len(upper) > arrowBoundBytes {
		runes := []rune(prefix(upper))
		for last := len(runes) - 1; last >= 0; last-- {
			if runes[last]++; utf8.ValidRune(runes[last]) {
				upper = string(runes[:last+1])
				break
			}
		}
	}
	return formats.Key(prefix(lower)), formats.Key(upper)
}

// formatBound returns nil for a value that JSON cannot hold.
func formatBound(kind rows.Type, key formats.Key) json.RawMessage {
	if kind == rows.String {
		if !utf8.ValidString(string(key)) {
			return nil
		}
		return marshal(key)
	}
	if len(key) != len(highest) {
		return nil
	}
	switch v := kind.Value(string(key)); kind {
	case rows.Boolean:
		return strconv.AppendBool(nil, v != 0)
	case rows.Double:
		text, _ := json.Marshal(math.Float64frombits(uint64(v))) // nil for NaN and the infinities
		return text
	case rows.Decimal:
		return strconv.AppendFloat(nil, float64(v)/decimalUnit, 'f', rows.DecimalScale, 64)
	case rows.Date:
		return marshal(time.Unix(v*secondsPerDay, 0).UTC().Format(time.DateOnly))
	case rows.Timestamp:
		return marshal(time.UnixMicro(v).UTC().Format(timestampLayout))
	default:
		return strconv.AppendInt(nil, v, 10)
	}
}

// parseValue reads a partition value, or a bound without its quotes.
func parseValue(kind rows.Type, text string) (formats.Key, error) {
	var v int64
	var err error
	switch kind {
	case rows.String:
		return formats.Key(text), nil
	case rows.Boolean:
		var set bool
		if set, err = strconv.ParseBool(text); set {
			v = 1
		}
	case rows.Double, rows.Decimal:
		var x float64
		x, err = strconv.ParseFloat(text, 64)
		if v = int64(math.Float64bits(x)); kind == rows.Decimal {
			v = int64(math.Round(x * decimalUnit)) // exact, at the lab's twelve digits
		}
	case rows.Date:
		var day time.Time
		day, err = time.Parse(time.DateOnly, text)
		v = day.Unix() / secondsPerDay
	case rows.Timestamp:
		var instant time.Time
		instant, err = time.Parse(time.RFC3339, text)
		v = instant.UnixMicro()
	default:
		v, err = strconv.ParseInt(text, 10, 64)
	}
	return formats.Key(kind.Key(v)), err
}

func parseBound(kind rows.Type, bound json.RawMessage) (formats.Key, error) {
	text := string(bound)
	if text == "" || text == "null" {
		return "", errNoBound
	}
	if text[0] == '"' {
		if err := json.Unmarshal(bound, &text); err != nil {
			return "", err
		}
	}
	return parseValue(kind, text)
}

var errNoBound = errors.New("no bound")

// describe sets a data file's rows and bounds from what the log says. The writer uses it too, so
// that its snapshot knows no more than a reader's.
func (s statistics) describe(f *formats.File, schema tableSchema, partitionValues map[string]string) {
	if s.NumRecords != nil {
		f.Rows = *s.NumRecords
	}
	f.Columns = make([]formats.ColumnStats, len(schema.columns))
	for i, c := range schema.columns {
		stats := &f.Columns[i]
		if stats.Max = highest; c.known && c.kind != rows.String {
			stats.Min = lowestNumber
		}
		switch text := partitionValues[c.stored]; {
		case c.partition && text == "":
			stats.Nulls = f.Rows
		case !c.known:
		case c.partition:
			if value, err := parseValue(c.kind, text); err == nil {
				stats.Min, stats.Max = value, value
			}
		default:
			s.narrow(stats, c)
		}
	}
	if len(f.Columns) > 0 {
		f.MinKey, f.MaxKey = f.Columns[rows.KeyColumn].Min, f.Columns[rows.KeyColumn].Max
	}
}

func (s statistics) narrow(stats *formats.ColumnStats, c column) {
	if nulls, err := strconv.ParseInt(string(s.NullCount[c.stored]), 10, 64); err == nil {
		stats.Nulls = nulls
	}
	if lower, err := parseBound(c.kind, s.MinValues[c.stored]); err == nil {
		stats.Min = lower
	}
	if upper, err := parseBound(c.kind, s.MaxValues[c.stored]); err == nil {
		if stats.Max = upper; c.kind == rows.Timestamp {
			// Writers cut a timestamp down to milliseconds, even an upper bound.
			stats.Max = formats.Key(c.kind.Key(c.kind.Value(string(upper)) + 999))
		}
	}
}
