package parquet

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/rows"
)

// chunkRows is about how many rows move through a stream at once.
const chunkRows = 2048

// stream gives rows a chunk at a time.
type stream interface {
	// next returns at least one row, valid until the next call, or nil at the end.
	next() ([]rows.Column, error)
	close()
}

// selection says which rows and columns of a split to give.
type selection struct {
	// columns are the table's or the format's.
	columns []int
	where   *rows.Between
	// keepTombstones gives the tombstones that win a merge.
	keepTombstones bool
	// hits are applied to the files that they point into.
	hits map[formats.FileID]*marks
	// only, unless nil, holds the positions of the rows to give.
	only *roaring.Bitmap
	// keys, unless nil, holds the keys of the rows to give.
	keys *keyMap
	// probed says that each row's key is then looked up.
	probed bool
	// resolved is that of [formats.Source].
	resolved *changes
	// fromBytes and toBytes are those of [formats.Split].
	fromBytes, toBytes int64
	// maySplit says that the split is one file, and its reading a piece of its own.
	maySplit bool
}

func drain(s stream, each func([]rows.Column) error) error {
	defer s.close()
	for {
		cols, err := s.next()
		if cols == nil || err != nil {
			return err
		}
		if err := each(cols); err != nil {
			return err
		}
	}
}

// concat reads n streams one after another, opening each when its turn comes.
type concat struct {
	n       int
	open    func(i int) (stream, error)
	opened  int
	current stream
}

func (c *concat) next() ([]rows.Column, error) {
	for {
		if c.current != nil {
			if cols, err := c.current.next(); cols != nil || err != nil {
				return cols, err
			}
			c.close()
		}
		if c.opened == c.n {
			return nil, nil
		}
		s, err := c.open(c.opened)
		if err != nil {
			return nil, err
		}
		c.current = s
		c.opened++
	}
}

func (c *concat) close() {
	if c.current != nil {
		c.current.close()
		c.current = nil
	}
}

// openSplit streams the live rows of a split.
func (p *Plane) openSplit(split formats.Split, sel selection) stream {
	sel.fromBytes, sel.toBytes = split.FromBytes, split.ToBytes
	return &concat{n: 1, open: func(int) (stream, error) {
		if len(split.Logs) > 0 {
			return p.openOverlay(split, sel)
		}
		deletes, err := p.loadDeletes(split, sel.where)
		if err != nil {
			return nil, err
		}
		if !split.Merge {
			return p.openRun(slices.Concat(split.Runs...), sel, deletes, sel.probed), nil
		}
		if !slices.Contains(p.Encoding.Sources, plane.Sequence) {
			return nil, errors.New("this system's files have no sequence numbers to merge by")
		}
		return p.openMerge(split, sel, deletes), nil
	}}
}

// openRun streams files one after another. keyed says that each row's key is then compared.
func (p *Plane) openRun(files []*formats.File, sel selection, deletes *loadedDeletes, keyed bool) stream {
	return &concat{n: len(files), open: func(i int) (stream, error) {
		return p.openScan(files[i], sel, deletes, keyed)
	}}
}

// notStored is the fileColumn of a partition column that the format keeps only in its metadata.
const notStored = -1

// fileColumn says where in a data file a column of the table or the format is.
func (p *Plane) fileColumn(column int) int {
	if column == changeType {
		return len(p.Encoding.Sources)
	}
	return p.Encoding.FileColumn(column)
}
