package engine

import (
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/scenarios"
)

// arrowBatchRows is how often delta-rs looks at a file's size.
const arrowBatchRows = 8192

// DeltaRS merges in one process, which reads a table's files in the order of its log's replay.
// rewriteCodec may be empty.
func DeltaRS(env scenarios.Environment, rewriteCodec string) *Engine {
	writer := plane.Writer{Rolling: plane.Rolling{BatchRows: arrowBatchRows}, ScansNewestFirst: true, RewriteCodec: rewriteCodec}
	// DELTARS_UPLOAD_PART_SIZE.
	e := newEngine("delta-rs", env, deltaRS, writer, upload{5 << 20, 5 << 20})
	// DataFusion reads page indexes, and object_store fetches several ranges at once.
	e.splits, e.Reader = byRowGroup, plane.Reader{SkipsPages: true, Vectored: true}
	return e
}
