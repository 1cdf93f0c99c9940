package cohort

import (
	"context"
	"math"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// drawnSlices is how many of a stride's commits get keys of their own. The others repeat those.
const drawnSlices = 8

// writeStridesEquality writes a file of keys for each of a stride's commits that has any. Readers and compaction go by
// their number and bounds. The first takes all the keys' effect on rows, and the others none.
func (p *Plane) writeStridesEquality(c changes, out formats.Output) (files []*formats.File) {
	all := p.pieceOf(c, out, false)
	commits := p.Stride * -math.Expm1(-float64(c.Len())/p.Stride)
	n := min(max(int64(commits+p.rng.Float64()), 1), c.Len())
	for i := range min(n, drawnSlices) {
		at := i * n / min(n, drawnSlices)
		r := roller{p: p, out: out, format: p.equality()}
		r.write(p.pieceOf(c.with(c.Changes.Slice(at*c.Len()/n, (at+1)*c.Len()/n)), out, false))
		files = append(files, r.close()...)
	}
	for drawn := len(files); drawn > 0 && int64(len(files)) < n; {
		like := files[len(files)%drawn]
		d := &dataFile{*like, *like.Contents.(*rowFile)}
		d.ID, d.Contents = p.NewID(), &d.contents
		p.count(&d.File, int64(d.contents.RawBytes), out)
		files = append(files, &d.File)
	}
	for i, f := range files {
		file := f.Contents.(*rowFile)
		if file.isIdle = i > 0; i == 0 {
			f.MinKey, f.MaxKey = p.keys.Bounds(all.from, max(all.to-1, 0))
			file.piece = all
			file.spread = covering(&all, c.Share)
		}
	}
	return files
}

// Orphans makes further position delete files like some others, for a target that is going. They have no effect on rows.
func (t *Table) Orphans(ctx context.Context, task *ledger.Task, like []*formats.File, n int, target *formats.File) (files []*formats.File) {
	p := t.start(ctx, task)
	p.NextPiece(ledger.Commit)
	for i := range n {
		f := like[i%len(like)]
		d := &deleteFile{*f, *f.Contents.(*positionFile)}
		d.ID, d.Contents, d.Shard, d.Target = p.NewID(), &d.contents, target.Shard, target.ID
		p.count(&d.File, d.contents.rawBytes, formats.Output{})
		files = append(files, &d.File)
	}
	return files
}
