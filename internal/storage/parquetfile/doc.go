// Package parquetfile writes and reads flat Parquet files a column at a time, from and into
// [rows.Column]. Its files are laid out as parquet-java lays them out, so that their sizes are
// those of the JVM engines.
//
// It assembles pages from parquet-go's encodings, hash tables and thrift instead of using
// parquet-go's Writer, because that Writer cannot drop a dictionary after judging the first page,
// and costs a Value for each cell.
//
// The rules taken from parquet-java 1.15:
//
//   - Pages are v1, with a CRC and without statistics in their headers.
//   - Every column but a boolean starts with a dictionary, keeps it only if its first page is the
//     smaller for it, and goes on in plain encoding once it is full (FallbackValuesWriter).
//   - A page ends at its row limit, or within a tenth of its byte limit (ColumnWriteStoreBase).
//   - A row group ends when its finished pages and its unencoded values reach the limit
//     (InternalParquetRecordWriter).
//   - Column indexes, offset indexes and the footer follow the row groups.
//
// parquet-java tests byte limits at intervals that it predicts, of 100 rows or more. Here the
// interval is always 100 rows, so a file's bytes depend on its rows and options alone.
//
// A [Footer] may be shared between goroutines; a [Writer] or a [GroupReader] may not.
package parquetfile
