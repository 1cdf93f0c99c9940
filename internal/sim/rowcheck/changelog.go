package rowcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/sim/feed"
	"github.com/wabench/wabench/internal/sim/oracle"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

func ofKind(files []*formats.File, kind formats.Kind) []*formats.File {
	return slices.DeleteFunc(slices.Clone(files), func(f *formats.File) bool { return f.Kind != kind })
}

// ReadChanges is [Reader.Follow], compared with the window that the commits cover. A changelog that
// waits for a full compaction is stale by design, and has only the check of [Checker.Changelogs].
func (c *Checker) ReadChanges(ctx context.Context, task *ledger.Task, commits []int64, q rows.Query, truth *oracle.Window) (plansOlder bool, err error) {
	replica := truth.Replica()
	if plansOlder, err = c.Follow(ctx, task, commits, q, replica.Apply); err != nil {
		return false, err
	}
	keepsUp := func(c engine.Compaction) bool { return c.CompletesChangelog && c.EveryCommits == 1 }
	if c.Parts.LogsInCompactions && !slices.ContainsFunc(c.Parts.Compactions, keepsUp) {
		return plansOlder, nil
	}
	if err := replica.Check(); err != nil {
		return false, fmt.Errorf("the row check failed: %w", err)
	}
	return plansOlder, nil
}

// Committed replays an edit's new changelog files, if they have old rows.
func (c *Checker) Committed(ctx context.Context, edit formats.Edit) error {
	if !c.Parts.LogsBefore {
		return nil
	}
	for kind, sum := range c.replayed {
		fresh := slices.DeleteFunc(ofKind(edit.Add, kind), func(f *formats.File) bool { return f.Level > 0 }) // a log that only moves
		err := c.Files.Replay(ctx, fresh, func(cols []rows.Column, retracted bool) {
			if retracted {
				sum.Remove(cols)
			} else {
				sum.Add(cols)
			}
		})
		if err != nil {
			return err
		}
		c.replayed[kind] = sum
	}
	return c.checkTiered(edit)
}

// checkTiered holds a changelog that was copied from logs to giving the table as it was after some commit.
func (c *Checker) checkTiered(edit formats.Edit) error {
	if len(ofKind(edit.Remove, formats.Log)) == 0 {
		return nil
	}
	for _, landmark := range slices.Backward(c.Landmarks) {
		if landmark.Sum == c.replayed[formats.Changelog] {
			return nil
		}
	}
	return errors.New("the row check failed: replaying the lake's changelog gives rows that the table never held")
}

// Changelogs holds a changelog with old rows to giving the table, and one of the input to being the
// batch. complete says that the changelog of the compactions has all changes so far.
func (c *Checker) Changelogs(ctx context.Context, b feed.Batch, ingested formats.Edit, complete bool) error {
	var got, want oracle.Sum
	switch input := ofKind(ingested.Add, formats.Changelog); {
	case c.Parts.LogsBefore:
		want, got = b.After, b.After
		if len(ofKind(ingested.Add, formats.Log)) > 0 {
			got = c.replayed[formats.Log]
		}
		if complete && got == want {
			got = c.replayed[formats.Changelog]
		}
	case len(input) > 0 && c.Parts.Encoding.HasRowKinds():
		want.Add(b.Rows.Rows.(rows.Columns))
		if err := c.Files.Replay(ctx, input, func(cols []rows.Column, _ bool) { got.Add(cols) }); err != nil {
			return err
		}
	}
	if got != want {
		return fmt.Errorf("the row check failed: replaying the changelog gives %d rows that are not the %d expected", got.Rows, want.Rows)
	}
	return nil
}
