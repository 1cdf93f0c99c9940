package validate

import (
	"context"

	"github.com/wabench/wabench/internal/command/inspect"
	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/table/layout"
)

// counter counts a real table between its steps. Its methods are those of [inspect.Follower].
type counter interface {
	Look(layout.Cause) (gauges map[string]float64, _ error)
	EndLoad()
	Flows() (metrics map[string]float64, strayBytes int64)
}

func (r *replay) newCounter(ctx context.Context) (counter, error) {
	if engines.Of(r.System) == engines.RocksDB {
		return selfCounted{r.session}, nil
	}
	return inspect.Follow(ctx, r.site.Location(), r.Parts)
}

// selfCounted takes RocksDB's own counts. Its files are not Parquet, so of their bytes only those of a row are kept.
type selfCounted struct{ session *engines.Session }

func (c selfCounted) Look(layout.Cause) (map[string]float64, error) {
	counts := c.session.Counts
	return map[string]float64{"data_files": counts["data_files"], "l0_files": counts["l0_files"], "sorted_runs": counts["sorted_runs"]}, nil
}

func (selfCounted) EndLoad() {}

func (c selfCounted) Flows() (map[string]float64, int64) {
	counts := c.session.Counts
	return map[string]float64{
		"rows_written": counts["rows_written"], "data_files_written": counts["data_files_written"],
		bytesPerRow: series.Ratio(counts["bytes_ingest"]+counts["bytes_compaction"], counts["rows_written"]),
	}, 0
}
