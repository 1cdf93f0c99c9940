package delta

import (
	"cmp"
	"slices"
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
)

// Repeat implements [layout.Repeater].
func (t *Table) Repeat(after int64) func(layout.Skipped) {
	pattern := t.Pattern(after)
	like := slices.Clone(t.log[max(min(after-t.log[0].version, int64(len(t.log)-1)), 0):])
	var usual batch
	for _, v := range like {
		usual.add(v.buried, 1)
	}
	since, buried, next := t.Current().Number, t.graveyard.ever, 0
	return func(s layout.Skipped) {
		checkpoint := t.segment()[0]
		pattern.Skip(s, func(_ int, number int64, at time.Duration) {
			v := like[next%len(like)]
			v.version, v.at, v.checkpointBytes, v.checkpointRawBytes = number-1, at, 0, 0
			if next++; t.options.checkpointDue(v.version) && checkpoint.checkpointBytes > 0 {
				v.checkpointBytes, v.checkpointRawBytes = checkpoint.checkpointBytes, checkpoint.checkpointRawBytes
				t.logCheckpoints++
			}
			for _, sizeBytes := range [...]int64{v.sizeBytes, v.checksumBytes, v.checkpointBytes} {
				if sizeBytes > 0 {
					t.store.Count(sizeBytes, ledger.Metadata, new(ledger.Task), new(ledger.Work))
				}
			}
			t.log = append(t.log, v)
		})
		t.directory.pass(int(s.Files), t.Current().Number)
		// The commits that were made in between have buried some already.
		missing := func(each, before, now int) int {
			return max(each*int(t.Current().Number-since)/len(like)-(now-before), 0)
		}
		ever := t.graveyard.ever
		t.graveyard.repeat(s.Snapshots, batch{
			millis(s.Until), missing(usual.tombstones, buried.tombstones, ever.tombstones),
			missing(usual.vectors, buried.vectors, ever.vectors), missing(usual.paths, buried.paths, ever.paths),
		})
	}
}

// pass counts further files in the last folder, which go with a snapshot.
func (d *directory) pass(files int, goesWith int64) {
	*d.count += files
	d.freed[goesWith], d.freeing = append(d.freed[goesWith], freedFiles{goesWith, d.count, files}), nil
}

// repeat adds the tombstones of so many commits, of which nothing is known but their number.
func (g *graveyard) repeat(commits int, b batch) {
	if g.model == nil || b.tombstones == 0 {
		return
	}
	g.batches = append(g.batches, b)
	g.sum.add(b, 1)
	g.ever.add(b, 1)
	number := g.expired + int32(len(g.batches))
	commits = min(commits, b.tombstones)
	for _, fresh := range [...]struct{ column, values int }{
		{timeColumn, commits}, {containerColumn, min(commits, b.vectors)}, {sizeColumn, cmp.Or(b.paths, 1)},
	} {
		for i := range fresh.values {
			g.model.distinct[fresh.column].Add(uint64(number)<<40+uint64(i), number)
		}
	}
}
