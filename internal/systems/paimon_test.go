package systems

import (
	"testing"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/formats/lsm"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/scenarios"
)

func TestPaimonTablesCarryTheirOptions(t *testing.T) {
	paimon, _ := Find(All, "paimon")
	leveled, _ := Find(All, "lsm-leveled")
	unbucketed := struct{ formats.Strategy }{}
	for _, c := range []struct {
		system System
		// An empty value in want is an option that must be absent.
		given, want map[string]string
	}{
		{paimon, map[string]string{"target-file-size": "1.5 MB", "num-sorted-run.compaction-trigger": "3"}, map[string]string{
			"bucket": "1", "file.compression.zstd-level": "1", "target-file-size": "1572864 B", "num-levels": "4", "snapshot.time-retained": "5400000 ms",
			"manifest.merge-min-count": "30", "compaction.optimization-interval": "", paimonMarker: "", "primary-key": "id",
		}},
		{leveled, map[string]string{"bucket": "3"}, map[string]string{"bucket": "3", "num-levels": "7", "num_levels": "", paimonMarker: "lsm-leveled"}},
		{paimon.Lend("mine", lsm.Strategy{BucketCount: 5}, lsm.Leveled{Levels: 3}), nil, map[string]string{"bucket": "5", "num-levels": "3", paimonMarker: "plug-in"}},
		{paimon.Lend("unbucketed", unbucketed, nil), nil, map[string]string{"bucket": "-1", "num-levels": "", paimonMarker: "plug-in"}},
	} {
		schema := rows.Schema{Fields: []rows.Field{{Name: "id"}}}
		parts, errs := c.system.Build(Context{Schema: schema, Environment: scenarios.Environment{Writers: 2}, Retain: 90 * time.Minute}, c.given)
		if len(errs) > 0 {
			t.Fatal(errs)
		}
		s := store.New(store.Memory{})
		if err := parts.NewLayout(layout.Config{Store: s, Schema: schema}).Commit(new(ledger.Task), layout.Commit{}); err != nil {
			t.Fatal(err)
		}
		r, err := parts.Open(s)
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range c.want {
			if got := r.Info().Properties[name]; got != want {
				t.Errorf("%s: %s is %q, want %q", c.system.Name, name, got, want)
			}
		}
	}
}
