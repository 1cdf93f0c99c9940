package sizing

import (
	"math"

	"github.com/wabench/wabench/internal/storage/parquetfile"
)

// arrowDictionaryBytes is dictionary_page_size_limit in arrow-rs.
const arrowDictionaryBytes = 1 << 20

// outgrowDictionary extends the curves of a column that arrow-rs wrote to whole row groups. Once
// its dictionary is full, a row takes what it does in parquet-java. All columns get the same
// points, so that their curves can be added.
func (c *chunkCurve) outgrowDictionary(java chunkCurve) {
	measured := c.raw.rows[len(c.raw.rows)-1]
	fullRows := max(measured, measured*arrowDictionaryBytes/java.raw.at(measured))
	for _, pair := range [][2]*curve{{&c.stored, &java.stored}, {&c.raw, &java.raw}} {
		arrow, plain := *pair[0], pair[1]
		for count := measured; count < parquetfile.ArrowGroupRows; {
			count = min(2*count, parquetfile.ArrowGroupRows)
			kept := min(count, fullRows)
			pair[0].add(int(count), int64(arrow.at(kept)+plain.at(count)-plain.at(kept)))
		}
		pair[0].add(2*parquetfile.ArrowGroupRows, 2*int64(pair[0].at(parquetfile.ArrowGroupRows)))
	}
}

// arrowBytes is the size that arrow-rs takes an open file to have. It counts a column's dictionary
// uncompressed, and that holds the column's first bytes, up to its limit.
func (f *Format) arrowBytes(shape *Shape) (sizeBytes float64) {
	for i := range f.columns {
		c := f.Column(shape, i)
		if c.RawBytes <= 0 {
			continue
		}
		indexed := min(arrowDictionaryBytes/c.RawBytes, 1)
		sizeBytes += indexed*c.RawBytes + (1-indexed)*c.Bytes
		if column := &f.columns[i]; column.series != nil {
			// The raw size of a series is that of its plain values, without an index for each.
			entries := max(indexed*c.RawBytes/column.plainBytes, 1)
			sizeBytes += entries * math.Ceil(math.Log2(entries)) / 8
		}
	}
	return sizeBytes
}

// ArrowRows is how many of some rows arrow-rs takes to reach a size, or +Inf if all of them do not.
func (f *Format) ArrowRows(shape Shape, limitBytes float64) float64 {
	sizeBytes := f.arrowBytes(&shape)
	if sizeBytes < limitBytes {
		return math.Inf(1)
	}
	// The first rows fill the dictionaries, and so take more than their share.
	const corrections = 4
	for range corrections {
		shape.Rows = max(shape.Rows*limitBytes/sizeBytes, 1)
		sizeBytes = f.arrowBytes(&shape)
	}
	return shape.Rows * limitBytes / sizeBytes
}
