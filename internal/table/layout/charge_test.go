package layout_test

import (
	"testing"
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/storage/store/storetest"
)

func TestChargesAreThoseOfAFollowingReader(t *testing.T) {
	for _, sys := range allSystems {
		t.Run(sys.name, func(t *testing.T) {
			d := newDriver(t, sys, shape{partitions: 4, buckets: 2, files: 2, busy: 1, tail: 1, share: 0.7, upkeep: 4, retain: time.Hour}, false)
			var numbers []int64
			var charges []ledger.Work
			d.ingested = func() {
				var task ledger.Task
				d.ChargeChange(&task)
				numbers, charges = append(numbers, d.Current().Number), append(charges, task.Total())
			}
			for range 35 {
				d.step()
			}
			var charged ledger.Task
			d.ChargeOpening(&charged)
			cold := store.New(d.backend)
			reader, err := sys.open(cold)
			d.must(err)
			if storetest.Requests(charged.Total()) != cold.Fetched() {
				t.Errorf("opening is charged %+v, and takes %+v", charged.Total(), cold.Fetched())
			}
			// The first change also finds the reader's place, and opening has read some of the last.
			for i, number := range numbers[:25] {
				want := cold.Fetched()
				want.Add(storetest.Requests(charges[i]))
				_, err := reader.Change(number)
				if d.must(err); i > 0 && cold.Fetched() != want {
					t.Errorf("up to snapshot %d, charged %+v, and took %+v", number, want, cold.Fetched())
				}
			}
		})
	}
}
