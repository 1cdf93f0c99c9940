package systems

import (
	"math"
	"strconv"

	"github.com/wabench/wabench/formats/lsm"
	"github.com/wabench/wabench/internal/engine"
)

const rocksDBDynamic, rocksDBPriority = "level_compaction_dynamic_level_bytes", "compaction_pri"

var leveled = component{
	options: []Option{
		bucketOption,
		{Name: "target_file_size_base", Default: "64 MB", kind: size(1), cutsFiles: true, inherit: sharedFileSize, Doc: "Where files roll; follows table.file_size"},
		{Name: "write_buffer_size", Default: "64 MB", kind: size(64 << 10), Doc: "One bucket's buffer, which flushes when full"},
		{Name: "level0_file_num_compaction_trigger", Default: "4", kind: count(1), Doc: "Level-0 files at which compaction starts"},
		{Name: "level0_stop_writes_trigger", Default: "36", kind: count(1), Doc: "Level-0 files at which the writer waits"},
		{Name: "max_bytes_for_level_base", Default: "4 files", kind: size(1), Doc: "Capacity of the level that level 0 goes to",
			derive: func(s *settings) string {
				return strconv.FormatInt(4*min(get[int64](s, "target_file_size_base"), math.MaxInt64/4), 10)
			}},
		{Name: "max_bytes_for_level_multiplier", Default: "10", kind: factor, Doc: "How much more each further level holds"},
		{Name: "num_levels", Default: "7", kind: countUpTo(2, 64), Doc: "Levels, with level 0"},
		{Name: rocksDBDynamic, Default: "true", kind: flag, Doc: "Capacities follow the last level's size, so it holds nine tenths of the data"},
		{Name: rocksDBPriority, Default: "kMinOverlappingRatio", kind: choice("kMinOverlappingRatio", "kRoundRobin"), Doc: "Which file a full level pushes down",
			unmodelled: []string{"kByCompensatedSize", "kOldestLargestSeqFirst", "kOldestSmallestSeqFirst"}},
	},
	follows:  map[string]string{"compaction_style": "kCompactionStyleLevel", "target_file_size_multiplier": "1"},
	upstream: upstreamNames("rocksdb"),
	build: func(s *settings, p *Parts) {
		trigger := get[int](s, "level0_file_num_compaction_trigger")
		compactor := lsm.Leveled{
			L0Trigger: trigger,
			// RocksDB's SanitizeOptions raises a lower value to the trigger.
			L0Stop:          max(get[int](s, "level0_stop_writes_trigger"), trigger),
			Levels:          get[int](s, "num_levels"),
			BaseLevelBytes:  get[int64](s, "max_bytes_for_level_base"),
			Multiplier:      get[float64](s, "max_bytes_for_level_multiplier"),
			TargetFileBytes: get[int64](s, "target_file_size_base"),
			DynamicLevels:   get[bool](s, rocksDBDynamic),
			LeastOverlap:    get[string](s, rocksDBPriority) != "kRoundRobin",
			IntraL0:         true,
		}
		p.Options["level0_stop_writes_trigger"] = strconv.Itoa(compactor.L0Stop)
		p.compactBy(engine.Background(compactor))
		needsWholeChanges(s, "bucket", "RocksDB has no changelog, so leave out that read or this system")
		p.Strategy = lsm.Strategy{
			BucketCount: buckets(s, p), TargetFileBytes: compactor.TargetFileBytes, SplitBytes: paimonSplitBytes, WholeFlushes: true,
			BufferBytes: get[int64](s, "write_buffer_size"), LoadLevel: compactor.LoadLevel,
		}
	},
}
