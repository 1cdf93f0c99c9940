package layout_test

import (
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/delta"
	"github.com/wabench/wabench/internal/table/iceberg"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/table/paimon"
)

// system is a layout, and the kind of edit that its writer makes.
type system struct {
	name string
	// marks is the kind of its delete files. With formats.Data it has none.
	marks     formats.Kind
	levels    bool
	changelog bool
	newLayout func(layout.Config) layout.Layout
	open      layout.Open
	path      func(plane.Name) string
}

var orders = []rows.Field{
	{Name: "id", Type: rows.BigInt}, {Name: "customer", Type: rows.BigInt}, {Name: "amount", Type: rows.Decimal},
	{Name: "note", Type: rows.String, Nullable: true}, {Name: "updated_at", Type: rows.Timestamp},
}

func icebergSystem(name string, marks formats.Kind, tweaks ...func(*iceberg.Options)) system {
	o := iceberg.Options{
		Version: 2, Upsert: marks == formats.EqualityDeletes, MergeManifests: true, MinCountToMerge: 100,
		ManifestBytes: 8 << 20, PreviousVersions: 100, MinSnapshots: 1, UseStartingSequence: true,
	}
	if marks == formats.Vector {
		o.Version = 3
	}
	for _, tweak := range tweaks {
		tweak(&o)
	}
	return system{
		name: name, marks: marks, open: iceberg.Open,
		newLayout: func(c layout.Config) layout.Layout { return iceberg.New(c, o) },
		path:      iceberg.Encoding(rows.Schema{Fields: orders}, o.Version, parquetfile.Options{}).Path,
	}
}

func paimonSystem(name string, tweaks ...func(*paimon.Options)) system {
	o := paimon.Options{
		Buckets: 4, MinSnapshots: 10, MaxSnapshots: math.MaxInt32, ExpireLimit: 50,
		ManifestTargetBytes: 8 << 20, ManifestMergeMinCount: 30, ManifestFullMergeBytes: 16 << 20,
	}
	for _, tweak := range tweaks {
		tweak(&o)
	}
	return system{
		name: name, levels: true, open: paimon.Open,
		newLayout: func(c layout.Config) layout.Layout { return paimon.New(c, o) },
		path:      paimon.Encoding(rows.Schema{Fields: orders}, parquetfile.Options{}, false).Path,
	}
}

func deltaSystem(name string, w delta.Writer, marks formats.Kind, tweaks ...func(*delta.Options)) system {
	o := delta.Options{
		Writer: w, Codec: "zstd", DeletionVectors: marks == formats.Vector, IndexedColumns: delta.DefaultIndexedColumns,
		PrefixRunes: delta.DefaultPrefixRunes, CheckpointInterval: 10, StatsAsStruct: w == delta.Spark,
		FileRetention: time.Hour, LogRetention: delta.DefaultLogRetention, CleanLog: true,
		Checksums: w == delta.Spark, LogVacuum: w == delta.DeltaRS,
	}
	for _, tweak := range tweaks {
		tweak(&o)
	}
	return system{
		name: name, marks: marks, changelog: o.ChangeFeed, open: delta.Open,
		newLayout: func(c layout.Config) layout.Layout { return delta.New(c, o) },
		path:      delta.Encoding(rows.Schema{Fields: orders}, o).Path,
	}
}

var (
	icebergCoW = icebergSystem("iceberg-cow", formats.Data)
	icebergMoR = icebergSystem("iceberg-mor", formats.PositionDeletes)
	icebergEq  = icebergSystem("iceberg-eq", formats.EqualityDeletes)
	icebergDV  = icebergSystem("iceberg-dv", formats.Vector)
	paimonLSM  = paimonSystem("paimon")
	deltaCoW   = deltaSystem("delta-cow", delta.Spark, formats.Data)
	deltaDV    = deltaSystem("delta-dv", delta.Spark, formats.Vector)
	deltaRS    = deltaSystem("delta-rs", delta.DeltaRS, formats.Data)

	allSystems = []system{icebergCoW, icebergMoR, icebergEq, icebergDV, paimonLSM, deltaCoW, deltaDV, deltaRS}
)

// metadataOnly is a backend that forgets all other files, so that they can be of any size.
type metadataOnly struct{ store.Memory }

func holdsRows(name string) bool {
	return strings.Contains(".parquet.puffin.bin", path.Ext(name)) && path.Ext(name) != "" && !strings.HasPrefix(name, "_delta_log")
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func (m metadataOnly) Create(name string) (io.WriteCloser, error) {
	if holdsRows(name) {
		return discard{io.Discard}, nil
	}
	return m.Memory.Create(name)
}

func (m metadataOnly) Remove(name string) error {
	if holdsRows(name) {
		return nil
	}
	return m.Memory.Remove(name)
}
