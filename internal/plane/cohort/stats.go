package cohort

import (
	"math"
	"math/rand/v2"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/cohorts"
)

// Describe works out the statistics that a file's footer would hold.
func (t *Table) Describe(f *formats.File) []formats.ColumnStats {
	switch file := f.Contents.(type) {
	case *rowFile:
		shape := t.shape(&file.piece)
		if f.Kind == formats.EqualityDeletes {
			var stats []formats.ColumnStats
			for i, column := range t.Schema.PrimaryKey() {
				stats = append(stats, t.Bounds(f, column))
				stats[i].SizeBytes = int64(file.format.Column(&shape, i).Bytes)
			}
			return stats
		}
		stats := make([]formats.ColumnStats, len(t.Schema.Fields))
		for column := range stats {
			stats[column] = t.Bounds(f, column)
			for _, stored := range t.Encoding.FileColumns([]int{column}) {
				// Real sizes differ a little even between files of one shape.
				sizeBytes := file.format.Column(&shape, stored).Bytes
				stats[column].SizeBytes = int64(sizeBytes + math.Sqrt(sizeBytes)*(t.chance(f, -column-1).Float64()-0.5))
			}
		}
		return stats
	case *positionFile:
		if f.Kind == formats.Vector {
			return nil
		}
		rng, shape := t.chance(f, 0), positionShape(float64(f.Rows), log2(file.regionRows/float64(f.Rows)), false)
		position := func() formats.Key { return formats.Key(rows.BigInt.Key(rng.Int64N(int64(file.regionRows) + 1))) }
		uri, a, b := formats.Key(t.Location+"/"+file.targetPath), position(), position()
		stats := []formats.ColumnStats{
			{Min: uri, Max: uri, SizeBytes: int64(t.positions().Column(&shape, 0).Bytes)},
			{Min: min(a, b), Max: max(a, b), SizeBytes: int64(t.positions().Column(&shape, 1).Bytes)},
		}
		if f.Target == 0 {
			stats[0].Max += "0"
		}
		return stats
	}
	return nil
}

// chance gives a file's column the same draws whenever it is asked about.
func (t *Table) chance(f *formats.File, column int) *rand.Rand {
	const golden = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG((uint64(f.ID)+uint64(t.Seed)<<32)*golden, uint64(column)*golden))
}

// Bounds gives one column's statistics in a data file, without its size.
func (t *Table) Bounds(f *formats.File, column int) formats.ColumnStats {
	file := f.Contents.(*rowFile)
	between := func(kind rows.Type, low, high int64) formats.ColumnStats {
		return formats.ColumnStats{Min: formats.Key(kind.Key(low)), Max: formats.Key(kind.Key(high))}
	}
	rng := t.chance(f, column)
	var stats formats.ColumnStats
	share := t.sample.Nulls(column)
	nulls := min(cohorts.Draw(rng, float64(f.Rows)*share, float64(f.Rows)*share*(1-share)), f.Rows)
	switch t.sample.Follows(column) {
	case cohorts.Key:
		stats.Min, stats.Max = f.MinKey, f.MaxKey
	case cohorts.Partition:
		stats = between(rows.Int, int64(f.Shard.Partition), int64(f.Shard.Partition))
	case cohorts.InsertDay:
		from, to := t.ages(&file.piece)
		stats = between(rows.Date, cohorts.Day(t.stream.MicrosAt(from+0.5)), cohorts.Day(t.stream.MicrosAt(to-0.5)))
	case cohorts.ChangeTime:
		from, to := t.times(&file.piece)
		stats = between(rows.Timestamp, cohorts.Timestamp(from)-rng.Int64N(jitterMicros), cohorts.Timestamp(to)-rng.Int64N(max(min(to-from, jitterMicros), 1)))
	case cohorts.Nothing:
		values, n := t.sample.Values(column), float64(f.Rows-nulls)
		if len(values) == 0 || n == 0 {
			return formats.ColumnStats{Nulls: f.Rows}
		}
		if s := file.stretch; s != nil {
			if lowest, highest, ok := s.Bounds(column, s.from, s.to); ok && highest == "" {
				return formats.ColumnStats{Nulls: f.Rows}
			} else if ok {
				return formats.ColumnStats{Min: lowest, Max: highest, Nulls: min(nulls, f.Rows-1)}
			}
		}
		low, high := cohorts.Extremes(rng, n)
		stats.Min, stats.Max = formats.Key(values[int(low*float64(len(values)-1))]), formats.Key(values[int(math.Ceil(high*float64(len(values)-1)))])
	}
	stats.Nulls = nulls
	return stats
}
