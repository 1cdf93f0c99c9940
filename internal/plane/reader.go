package plane

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

// Reader is the habits of an engine's Parquet reader. The zero value fetches whole column chunks, one after another.
type Reader struct {
	// SkipsPages says that under a predicate it reads a row group's page indexes, and then of each
	// column only the dictionary and the pages with rows that may match.
	SkipsPages bool
	// Vectored says that it asks for all ranges of a row group at once.
	Vectored bool
}

// IndexRequests fetch a row group's column index for the predicate, and its offset indexes.
const IndexRequests = 2

// AsyncGets is how many of the requests for one row group's ranges wait beside another.
func (r Reader) AsyncGets(ranges int64) int64 {
	if !r.Vectored {
		return 0
	}
	return max(ranges-1, 0)
}

// largestCachedBytes is spark.sql.iceberg.executor-cache.max-entry-size.
const largestCachedBytes = 64 << 20

// IsCached reports whether the task finds a delete file in its session's cache. It must ask only once
// for each. A file's size there is Iceberg's estimate (BaseDeleteLoader), and vectors are never kept.
func (t *Task) IsCached(d *formats.File) bool {
	cache := &t.Ledger.Cache
	if cache.DeleteBytes == 0 || d.Kind == formats.Vector || !cache.Saw(d.MaxSeq) {
		return false
	}
	sizeBytes := d.Rows
	if d.Kind == formats.EqualityDeletes {
		sizeBytes *= estimatedKeyBytes(t.files.Schema.Fields[rows.KeyColumn].Type)
	}
	if sizeBytes > min(cache.DeleteBytes, largestCachedBytes) {
		return false
	}
	cache.DeleteBytes = max(cache.DeleteBytes-t.files.Store.Weight.Of(sizeBytes), 0)
	return true
}

// estimatedKeyBytes is TypeUtil.estimateSize.
func estimatedKeyBytes(key rows.Type) int64 {
	if key == rows.String {
		return 54
	}
	return 8
}
