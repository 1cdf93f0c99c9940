package sizing

import (
	"cmp"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/cohorts"
)

// Shape is all that a file's size depends on.
type Shape struct {
	Rows float64
	// Key also stands for the positions of a position delete file.
	Key, Time, Sequence, RowID Series
	// WithID is the share of rows that carry their row id, and do not inherit it.
	WithID float64
	// Blank is the share of the table's values that partial updates have left null.
	Blank float64
	// OutOfOrder is the share of rows that were last changed by another write than their neighbours.
	OutOfOrder float64
	// Sorted lists those of the table's columns that the rows are sorted by.
	Sorted []int
	// SameKey is the share of rows that repeat their neighbour's key, and Copies of those that repeat
	// all its values. A repeat compresses to next to nothing.
	SameKey, Copies float64
}

// Constant is the source of a field that holds one value, which the caller of [Sample.Format] gives.
const Constant = math.MinInt

// Format sizes the files of one schema and settings.
type Format struct {
	columns []column
	// The sums are of the columns that are the table's, and of the format's own.
	tableSum, ownSum chunkCurve
	// tail is all but the column chunks of a file of one row group, and footer the part that is read.
	tail, footer curve
	groupBytes   float64
	groupRows    float64
	pages        pages
	arrow        bool
	// sources is as in [plane.Encoding].
	sources []int
	trailer func(rows int64) [][2]string
	// strayBytes is nil unless the rows are stamped.
	strayBytes *curve
}

// column is a curve, a series, or a series with a curve for when it is null.
type column struct {
	*chunkCurve
	series *seriesTable
	of     role
	nulls  float64
	// plainBytes is what a value of the series takes before compression.
	plainBytes float64
}

type role uint8

const (
	asKey role = iota
	asTime
	asSequence
	asRowID
)

const defaultGroupBytes = 128 << 20

// Format fits a kind of file. sources is as in [plane.Encoding]; the fields beyond it, and those
// whose source is Constant, hold the text.
func (s *Sample) Format(file plane.FileFormat, sources []int, text string) *Format {
	f := &Format{groupBytes: float64(cmp.Or(file.Options.RowGroupBytes, defaultGroupBytes)), trailer: file.Options.Trailer}
	f.groupRows, file.Options.Trailer = float64(cmp.Or(file.Options.GroupRows, math.MaxInt64)), nil
	m := s.measure(file.Options)
	sources = append(slices.Clip(sources), slices.Repeat([]int{Constant}, len(file.Fields)-len(sources))...)
	values := s.fill(file.Fields, sources, text)
	if f.sources = sources; slices.Contains(sources, plane.CommitTime) {
		values, f.strayBytes = stamp(file, sources, values), measureOutOfOrder(file.Options)
	}
	own := f.measureTail(file, values)
	f.pages, f.arrow = pagesOf(values, sources, file.Options), file.Options.Arrow

	var tableCurves, ownCurves [2][]curve
	for i, source := range sources {
		c := column{series: m.numbers, plainBytes: 8}
		switch {
		case source == plane.KeyCopy || source == rows.KeyColumn:
			if file.Fields[i].Type == rows.String {
				c.series, c.plainBytes = m.uuids, 4+rows.UUIDLength
			}
		case source == plane.RecordKey:
			if c.series, c.plainBytes = m.digits, float64(parquetfile.PlainBytes(&values[i]))/float64(values[i].Len()); s.values[0].Type == rows.String {
				c.series = m.uuids
			}
		case source == plane.Sequence:
			c.of = asSequence
		case source > 0 && s.Follows(source) == cohorts.ChangeTime && s.Nulls(source) < 1:
			c.of, c.nulls = asTime, s.Nulls(source)
		case source > 0:
			c = column{chunkCurve: &m.columns()[source]}
			tableCurves[0], tableCurves[1] = append(tableCurves[0], c.stored), append(tableCurves[1], c.raw)
		default:
			if c.chunkCurve, c.of = &own[i], asRowID; source != plane.RowID {
				c.series = nil
			}
			ownCurves[0], ownCurves[1] = append(ownCurves[0], c.stored), append(ownCurves[1], c.raw)
		}
		f.columns = append(f.columns, c)
	}
	f.tableSum = chunkCurve{stored: sumOf(tableCurves[0]), raw: sumOf(tableCurves[1])}
	f.ownSum = chunkCurve{stored: sumOf(ownCurves[0]), raw: sumOf(ownCurves[1])}
	return f
}

// tailRows are enough for a footer's numbers to reach their usual length.
const tailRows = 1 << 12

func (s *Sample) fill(fields []rows.Field, sources []int, text string) []rows.Column {
	values := rows.NewColumns(fields)
	for i, source := range sources {
		c := &values[i]
		if source == plane.KeyCopy {
			source = rows.KeyColumn
		}
		for row := range min(s.values[0].Len(), tailRows) {
			switch {
			case source >= 0 && s.values[source].Type == c.Type:
				c.AppendRange(&s.values[source], row, row+1)
			case source == plane.RowID || source == plane.UpdatedSeq || plane.IsStamp(source):
				c.AppendNull()
			case c.Type == rows.String:
				c.AppendBytes([]byte(text))
			case c.Type == rows.BigInt:
				c.AppendInt(int64(row))
			default:
				c.AppendInt(0)
			}
		}
	}
	return values
}

// measureTail fits what surrounds the column chunks, and returns their own curves.
func (f *Format) measureTail(file plane.FileFormat, values []rows.Column) []chunkCurve {
	file.Options.RowGroupBytes = math.MaxInt64
	curves := make([]chunkCurve, len(values))
	for count := 1; ; count = min(8*count, values[0].Len()) {
		footer := write(file.Fields, values, count, file.Options)
		tailBytes := footer.SizeBytes
		for i, chunk := range footer.Groups[0].Chunks {
			tailBytes -= chunk.SizeBytes
			curves[i].stored.add(count, chunk.SizeBytes)
			curves[i].raw.add(count, chunk.RawBytes)
			curves[i].dictionary.add(count, chunk.DictionaryBytes)
		}
		f.tail.add(count, tailBytes)
		f.footer.add(count, footer.FooterBytes)
		if count == values[0].Len() {
			return curves
		}
	}
}

// Chunks is the size of some columns in all row groups, compressed and not, and the count of their values.
type Chunks struct{ Bytes, RawBytes, Values float64 }

// Add adds more columns.
func (c *Chunks) Add(o Chunks) {
	*c = Chunks{c.Bytes + o.Bytes, c.RawBytes + o.RawBytes, c.Values + o.Values}
}

func (c *chunkCurve) at(count float64) Chunks {
	if c == nil || c.stored.rows == nil {
		return Chunks{}
	}
	return Chunks{Bytes: c.stored.at(count), RawBytes: c.raw.at(count)}
}

// File is the sizes of one file.
type File struct {
	Chunks
	SizeBytes, FooterBytes, Groups int64
}

// Size sizes a file.
func (f *Format) Size(shape *Shape) File {
	file := File{Groups: 1}
	if shape.Blank > 0 || shape.SameKey > 0 || shape.Sorted != nil || f.strayBytes != nil {
		for i := range f.columns {
			file.Add(f.Column(shape, i))
		}
	} else {
		file.Chunks = f.tableSum.at(shape.Rows)
		file.Add(f.ownSum.at(shape.Rows))
		file.Values = shape.Rows * float64(len(f.columns))
		for i := range f.columns {
			if c := &f.columns[i]; c.series != nil {
				file.Add(c.ofSeries(shape, 1))
			}
		}
	}
	if file.Bytes > f.groupBytes || shape.Rows > f.groupRows {
		file.Groups = int64(math.Ceil(max(file.Bytes/f.groupBytes, shape.Rows/f.groupRows)))
	}
	// The schema is in a footer once, and each row group adds about as much again.
	repeats := float64(file.Groups+1) / 2
	file.FooterBytes = int64(f.footer.level(shape.Rows) * repeats)
	file.SizeBytes = int64(file.Bytes + f.tail.level(shape.Rows)*repeats)
	return file
}

// Close adds what a writer puts into the footer last.
func (f *Format) Close(file File, rowCount int64) File {
	if f.trailer == nil {
		return file
	}
	for _, pair := range f.trailer(rowCount) {
		sizeBytes := int64(len(pair[0]) + len(pair[1]))
		file.SizeBytes, file.FooterBytes = file.SizeBytes+sizeBytes, file.FooterBytes+sizeBytes
	}
	return file
}

// Below is a quick test that so many rows stay under a size, whatever their shape. It may say no
// although they do.
func (f *Format) Below(rows, limitBytes float64) bool {
	mostBytes := f.tableSum.at(rows).Bytes + f.ownSum.at(rows).Bytes + f.tail.level(rows)
	for i := range f.columns {
		if c := &f.columns[i]; c.series != nil {
			mostBytes += 2 * rows * c.plainBytes
		}
	}
	return 2*mostBytes+f.OpenBytes(rows) < limitBytes && mostBytes < f.groupBytes
}

// Column sizes one of a file's columns.
func (f *Format) Column(shape *Shape, i int) Chunks {
	c, source, filled := &f.columns[i], f.sources[i], 1.0
	chunks := Chunks{Values: shape.Rows}
	if source > rows.KeyColumn && shape.Blank > 0 {
		// So many bits say which rows are null.
		filled = max(1-shape.Blank, 1/shape.Rows/2)
		chunks.Bytes = shape.Rows / 8 * min(4*min(shape.Blank, filled), 1)
	}
	if source == rows.KeyColumn || source == plane.KeyCopy {
		filled *= 1 - shape.SameKey
	} else if source > rows.KeyColumn {
		filled *= 1 - shape.Copies
	}
	if chunks.Add(c.at(shape.Rows * filled)); c.series != nil {
		chunks.Add(c.ofSeries(shape, filled))
	}
	if slices.Contains(shape.Sorted, source) {
		// The place of a row among its neighbours says that many bits of its values, which the
		// columns share. No column falls below its page headers.
		chunks.Bytes = max(chunks.Bytes-shape.Rows*math.Log2(max(shape.Rows, 1))/8/float64(len(shape.Sorted)), c.at(1).Bytes)
	}
	if source == plane.CommitSeqno {
		chunks.Bytes += shape.Rows * f.strayBytes.at(shape.OutOfOrder*outOfOrderSteps)
	}
	return chunks
}

func (c *column) ofSeries(shape *Shape, filled float64) Chunks {
	series, present := shape.Key, 1.0
	switch c.of {
	case asTime:
		series, present = shape.Time, 1-c.nulls
	case asSequence:
		series = shape.Sequence
	case asRowID:
		series, present = shape.RowID, shape.WithID
	case asKey:
	}
	if present <= 0 {
		return Chunks{}
	}
	count := shape.Rows * present * filled
	chunks := Chunks{Bytes: c.series.bytes(series, max(count, 1)), RawBytes: count * c.plainBytes}
	if c.nulls > 0 {
		chunks.Add(Chunks{Bytes: shape.Rows / 8, RawBytes: shape.Rows / 8}) // a bit says which rows are null
	}
	return chunks
}

// PathBytes is what each further data file adds to a position delete file of this format.
func PathBytes(file plane.FileFormat, uri func(n int) string) float64 {
	const paths, each = 64, 16
	size := func(count int) int64 {
		values := rows.NewColumns(file.Fields)
		for row := range paths * each {
			values[0].AppendBytes([]byte(uri(row * count / (paths * each))))
			values[1].AppendInt(int64(row))
		}
		return writeAll(file, values).SizeBytes
	}
	return float64(size(paths)-size(1)) / (paths - 1)
}

func writeAll(file plane.FileFormat, values []rows.Column) *parquetfile.Footer {
	return write(file.Fields, values, values[0].Len(), file.Options)
}

// Sources says what each column holds, as in [plane.Encoding].
func (f *Format) Sources() []int { return f.sources }
