package systems

import (
	"testing"
	"time"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/systems/compact"
	"github.com/wabench/wabench/scenarios"
)

func buildDeltaSystem(name, codec string, options map[string]string) (*Parts, []OptionError) {
	system, _ := Find(All, name)
	return system.Build(Context{
		Schema: rows.Schema{Fields: []rows.Field{{Name: "id"}}},
		Table:  scenarios.Table{Codec: codec, FileSizeBytes: 1 << 20}, Retain: -1, Environment: scenarios.Environment{Writers: 4},
	}, options)
}

func TestDeltaOptionsAreSpeltInAnyCaseAndWithoutThePrefix(t *testing.T) {
	p, errs := buildDeltaSystem("delta-dv", "zstd", map[string]string{
		"optimize.MAXFILESIZE": "2 MB", "lab.purge": "true", "delta.autoOptimize.autoCompact": "true",
		"spark.databricks.delta.autoCompact.minNumFiles": "3", "delta.deletedFileRetentionDuration": "interval 1 week",
		"optimize.maxThreads": "1", "delta.enabledeletionvectors": "false",
	})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	if want := (compact.Optimize{MinFileBytes: 1 << 20, MaxFileBytes: 2 << 20, MaxDeletedRatio: 0.05, Purge: true}); p.Compactor() != want {
		t.Errorf("OPTIMIZE is %+v, want %+v", p.Compactor(), want)
	}
	if want := (compact.Optimize{MinFileBytes: 1 << 19, MaxFileBytes: 1 << 20, MaxDeletedRatio: 0.05, MinSmallFiles: 3}); p.Compactions[1].Compactor != want {
		t.Errorf("auto compaction is %+v, want %+v", p.Compactions[1].Compactor, want)
	}
	if *p.Retain != 7*24*time.Hour || len(p.Unmodelled) != 2 {
		t.Errorf("retains for %v, and does not model %v", *p.Retain, p.Unmodelled)
	}
	twice := map[string]string{"optimize.maxFileSize": "1", sparkDelta + "optimize.maxFileSize": "2"}
	if _, errs := buildDeltaSystem("delta-cow", "zstd", twice); len(errs) != 1 {
		t.Errorf("an option under both names gives %v", errs)
	}
}

func TestDeltaRSChangesCodecOnlyWhenNative(t *testing.T) {
	for codec, want := range map[string][2]string{"native": {"snappy", "zstd"}, "snappy": {"snappy", ""}} {
		p, errs := buildDeltaSystem("delta-rs", codec, nil)
		if len(errs) > 0 {
			t.Fatal(errs)
		}
		if got := [2]string{p.Encoding.Data.Options.Codec, p.Engine.Writer.RewriteCodec}; got != want {
			t.Errorf("%s: writes and rewrites with %q, want %q", codec, got, want)
		}
	}
}
