package iceberg

import (
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// Repeat implements [layout.Repeater].
func (t *Table) Repeat(after int64) func(layout.Skipped) {
	pattern := t.Pattern(after)
	past := t.snapshots[pattern.First-t.snapshots[0].sequence:]
	like := make([]snapshot, pattern.Len())
	for i := range like {
		like[i] = *past[i]
	}
	return func(s layout.Skipped) {
		pattern.Skip(s, func(i int, number int64, at time.Duration) {
			repeated := like[i]
			repeated.sequence, repeated.time = number, at
			t.snapshots = append(t.snapshots, &repeated)
			if t.retain(&repeated, 1); !t.options.DeleteAfterCommit {
				t.config.Store.Count(repeated.metadataBytes, ledger.Metadata, new(ledger.Task), new(ledger.Work))
			}
		})
	}
}
