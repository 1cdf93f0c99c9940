package systems

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wabench/wabench/internal/table/release"
	"github.com/wabench/wabench/internal/text/units"
)

var rocksDBCodecs = map[string]string{"zstd": "kZSTD", "snappy": "kSnappyCompression", "gzip": "kZlibCompression", "none": "kNoCompression"}

var rocksDBTooling = tooling{
	driver: RocksDB, validated: "RocksDB " + release.RocksDB + ", in rows only", replay: replayRocksDB,
	knobs: func(s *settings, scope Scope) []Knob {
		const multiplier = "max_bytes_for_level_multiplier"
		return []Knob{
			bucketKnob(s, "bucket"),
			countKnob(s, "level0_file_num_compaction_trigger", scope.MaxCommits, 1, 2, 4, 6, 8, 12, 16, 24),
			sizeKnob(s, scope, largestFileBytes, "target_file_size_base"),
			sizeKnob(s, scope, 16*largestFileBytes, "max_bytes_for_level_base"),
			Ladder(get[float64](s, multiplier), []float64{2, 4, 6, 10, 20}, 1, math.Inf(1), units.ExactNumber, multiplier),
		}
	},
	scripts: func(system System, p *Parts, _ Deployment) []Script {
		options := columnFamilyOptions(system, p.settings)
		lines := []string{`[CFOptions "default"]`}
		for _, name := range slices.Sorted(maps.Keys(options)) {
			lines = append(lines, "  "+name+"="+options[name])
		}
		comment := fmt.Sprintf("For the OPTIONS file of RocksDB, which compacts by itself. No lakehouse format has this policy.\n"+
			"The lab's bucket = %d stands for that many databases in each partition, by a hash of the key.", get[int](p.settings, "bucket"))
		return []Script{{"rocksdb", "ini", []Step{{Purpose: "create", Comment: comment, Statements: lines}}}}
	},
}

func columnFamilyOptions(system System, s *settings) map[string]string {
	var always []string
	if s.isChosen("target_file_size_base") {
		always = append(always, "max_bytes_for_level_base") // RocksDB's own default does not follow the file size
	}
	options := literals(s.valuesOf(func(name string) bool {
		return name != "bucket" && slices.ContainsFunc(system.strategy.options, func(o Option) bool { return o.Name == name })
	}, always...))
	options["compression"] = rocksDBCodecs[codec(s, "file.compression")] // its default is not the layout's
	maps.Copy(options, system.strategy.follows)
	return options
}

func replayRocksDB(system System, p *Parts, site Site) Replay {
	s, options := p.settings, columnFamilyOptions(system, p.settings)
	entries := pairs(options, func(name, value string) string { return fmt.Sprintf("    %q: %q", name, value) })
	partitioned := map[bool]string{true: "True", false: "False"}[s.Schema.Partitioned]
	return Replay{
		Create: python("table = Rocks(%q, {\n%s\n}, %d, %d, %s)", LocalPath(site.Location()), entries, len(s.Schema.Fields), get[int](s, "bucket"), partitioned),
		Load:   func(l Load) []Statement { return python("table.load(%q, %d)", LocalPath(l.Files[0]), l.LabBytes) },
		Commit: func(b Batch) []Statement { return python("table.commit(%q)", LocalPath(b.URI)) },
		Export: func(folder string) []Statement { return python("table.export(%q)", LocalPath(folder)+"/all.rows") },
	}
}
