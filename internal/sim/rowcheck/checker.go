package rowcheck

import (
	"context"
	"fmt"
	"sort"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/sim/feed"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/table/layout"
)

// Checker follows one table through a run.
type Checker struct {
	Reader
	// Landmarks are in order. The first is the load's.
	Landmarks []Landmark
	// replayed is, by the kind of file, the first rows with all changes that such files hold applied.
	replayed map[formats.Kind]oracle.Sum
}

// Landmark is a snapshot that changed the table's rows, and what a full scan of it must return.
type Landmark struct {
	Number int64
	Sum    oracle.Sum
}

// Revealed notes that the current snapshot is the one that brought a batch in.
func (c *Checker) Revealed(b feed.Batch) {
	if c.Landmarks == nil {
		c.replayed = map[formats.Kind]oracle.Sum{formats.Changelog: b.After, formats.Log: b.After}
	}
	c.Landmarks = append(c.Landmarks, Landmark{c.Layout.Current().Number, b.After})
}

// LandmarkOf finds the one whose rows a snapshot must hold.
func (c *Checker) LandmarkOf(number int64) int {
	return max(sort.Search(len(c.Landmarks), func(i int) bool { return c.Landmarks[i].Number > number })-1, 0)
}

// Read runs a query and compares its rows with the oracle's. A stale one must give the oracle's
// rows once the logs that it leaves out are laid over its files.
func (c *Checker) Read(ctx context.Context, task *ledger.Task, q rows.Query, truth *oracle.State) (rowCount int64, _ error) {
	var got oracle.Sum
	if err := c.Query(ctx, task, q, got.Add); err != nil {
		return 0, err
	}
	rowCount = got.Rows
	again := func(q rows.Query, emit func([]rows.Column)) error {
		return c.fresh(ctx, c.Layout.Current().Number, q, emit)
	}
	if c.Parts.FreshStrategy != nil && c.hasLogs() {
		got = oracle.Sum{}
		if err := again(q, got.Add); err != nil {
			return 0, err
		}
	}
	if want := truth.Expect(q); got != want {
		return 0, fmt.Errorf("the row check failed: %s (%d rows returned, %d expected)", truth.Diagnose(q, again), got.Rows, want.Rows)
	}
	return rowCount, nil
}

func (c *Checker) hasLogs() bool {
	snap := c.Layout.Current()
	for _, shard := range snap.Shards() {
		if len(ofKind(snap.Files(shard), formats.Log)) > 0 {
			return true
		}
	}
	return false
}

// Verify checks the whole table, uncounted, whatever reads the scenario has: as it is, as a second
// layout publishes it, and as of its tags and the oldest retained snapshot, which are the first to
// suffer if expiry deletes too much.
func (c *Checker) Verify(ctx context.Context, truth *oracle.State) error {
	if _, err := c.Read(ctx, new(ledger.Task), c.all(), truth); err != nil {
		return err
	}
	var earlier []int64
	if tagged, ok := c.Layout.(layout.Tagged); ok {
		earlier = tagged.Tags()
	}
	if oldest := c.Layout.Oldest(); oldest != c.Layout.Current().Number {
		earlier = append(earlier, oldest)
	}
	for _, number := range earlier {
		var got oracle.Sum
		if err := c.fresh(ctx, number, c.all(), got.Add); err != nil {
			return fmt.Errorf("time travel to snapshot %d: %w", number, err)
		}
		if want := c.Landmarks[c.LandmarkOf(number)].Sum; got != want {
			return fmt.Errorf("the row check failed: time travel to snapshot %d gave other rows than the table then held (%d returned, %d expected)",
				number, got.Rows, want.Rows)
		}
	}
	if c.Parts.OpenPublished == nil {
		return nil
	}
	got, err := c.ScanPublished(ctx)
	if want := truth.Expect(c.all()); err == nil && got != want {
		err = fmt.Errorf("the row check failed: the published table has other rows than its source (%d returned, %d expected)", got.Rows, want.Rows)
	}
	return err
}
