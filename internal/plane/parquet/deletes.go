package parquet

import (
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/vector"
)

// positionsByURI holds deleted positions by the URI of their data file.
type positionsByURI map[string]*roaring.Bitmap

func (p positionsByURI) of(uri string) *roaring.Bitmap {
	if p[uri] == nil {
		p[uri] = roaring.New()
	}
	return p[uri]
}

// loadedDeletes is what a split holds in memory to apply its deletes.
type loadedDeletes struct {
	positions positionsByURI
	// keyIsLive is nil if no equality delete applies.
	keyIsLive func(keys *rows.Column, i int) bool
}

// loadDeletes reads the delete files of a split. One that several splits share is read once in a
// task, and one whose keys the query rules out not at all.
func (p *Plane) loadDeletes(split formats.Split, where *rows.Between) (*loadedDeletes, error) {
	loaded := new(loadedDeletes)
	if split.Deletes.Files == 0 {
		return loaded, nil
	}
	loaded.positions = positionsByURI{}
	uris := map[formats.FileID]string{}
	for _, run := range split.Runs {
		for _, f := range run {
			uris[f.ID] = p.uri(f)
		}
	}
	var equality []*formats.File
	for _, d := range split.Deletes.List() {
		switch {
		case d.Kind == formats.EqualityDeletes:
			if where == nil || where.Column != rows.KeyColumn || plane.Overlaps(where, d.MinKey, d.MaxKey) {
				equality = append(equality, d)
			}
		case d.Target != 0:
			if err := p.readOwnPositions(d, uris[d.Target], loaded.positions); err != nil {
				return nil, err
			}
		default:
			shared, err := p.readSharedPositions(d)
			if err != nil {
				return nil, err
			}
			for _, uri := range uris {
				if shared[uri] != nil {
					loaded.positions.of(uri).Or(shared[uri])
				}
			}
		}
	}
	var err error
	if len(equality) > 0 {
		loaded.keyIsLive, err = p.loadEquality(equality)
	}
	return loaded, err
}

// readOwnPositions adds the positions of a vector or position delete file that has a target.
func (p *Plane) readOwnPositions(d *formats.File, targetURI string, into positionsByURI) error {
	if d.Kind != formats.Vector {
		return p.readPositionFile(d, p.unlessCached(d, p.Work), into)
	}
	// The descriptor says where the blob is, so the container's footer is not read.
	p.Work.DecodeBytes += d.SizeBytes
	if p.dry {
		p.Work.Add(ledger.Work{Opens: 1, Gets: 1, ReadBytes: d.SizeBytes})
		return nil
	}
	object, err := p.Store.Open(d.Path, p.Work)
	if err != nil {
		return err
	}
	defer object.Close()
	blob := make([]byte, d.SizeBytes)
	if _, err := object.ReadAt(blob, d.Offset); err != nil {
		return fmt.Errorf("read %s: %w", d.Path, err)
	}
	positions, err := vector.Decode(blob)
	if err != nil {
		return fmt.Errorf("read %s: %w", d.Path, err)
	}
	into.of(targetURI).Or(positions)
	return nil
}

func (p *Plane) readSharedPositions(d *formats.File) (positionsByURI, error) {
	if positions, ok := p.sharedPositions[d.ID]; ok {
		return positions, nil
	}
	positions := positionsByURI{}
	p.sharedPositions[d.ID] = positions
	return positions, p.readPositionFile(d, p.sharedPiece(d), positions)
}

// unlessCached gives the work that pays for a delete file, which is nobody's if the session has kept the file.
func (p *Plane) unlessCached(d *formats.File, work *ledger.Work) *ledger.Work {
	if p.IsCached(d) {
		return new(ledger.Work)
	}
	return work
}

// sharedPiece is the same for one that several splits share.
func (p *Plane) sharedPiece(d *formats.File) *ledger.Work {
	if p.IsCached(d) {
		return new(ledger.Work)
	}
	return p.Ledger.Piece(ledger.Prepare)
}

func (p *Plane) readPositionFile(d *formats.File, work *ledger.Work, into positionsByURI) error {
	work.MergeRows += d.Rows
	var uri string
	var positions *roaring.Bitmap
	return p.readWhole(d, p.Encoding.Positions.Fields, work, func(cols []rows.Column) {
		for i, position := range cols[1].Ints {
			if positions == nil || string(cols[0].Bytes(i)) != uri {
				uri = string(cols[0].Bytes(i))
				positions = into.of(uri)
			}
			positions.Add(uint32(position))
		}
	})
}

// equalityIndex knows, for each key, which of the loaded equality delete files hold it.
//
// Upstream builds a hash set anew for each data file, from all delete files that apply. The
// ledger is charged for that, but doing it would make a long run take hours.
type equalityIndex struct {
	ordinals map[formats.FileID]int32
	// heads gives a key's latest link.
	heads *keyMap
	links []equalityLink
}

type equalityLink struct{ ordinal, previous int32 }

// loadEquality returns a test of whether a key is in none of the given files.
func (p *Plane) loadEquality(files []*formats.File) (func(*rows.Column, int) bool, error) {
	if p.equality == nil {
		p.equality = &equalityIndex{ordinals: map[formats.FileID]int32{}, heads: newKeyMap(p.Schema.Fields[rows.KeyColumn].Type, 0)}
	}
	index := p.equality
	applies := make([]bool, len(index.ordinals)+len(files))
	for _, d := range files {
		p.Work.MergeRows += d.Rows
		ordinal, loaded := index.ordinals[d.ID]
		if !loaded {
			ordinal = int32(len(index.ordinals))
			index.ordinals[d.ID] = ordinal
			err := p.readWhole(d, p.Encoding.Equality.Fields, p.sharedPiece(d), func(cols []rows.Column) {
				for i := range cols[0].Len() {
					index.links = append(index.links, equalityLink{ordinal, index.heads.swap(&cols[0], i, int32(len(index.links)))})
				}
			})
			if err != nil {
				return nil, err
			}
		}
		applies[ordinal] = true
	}
	return func(keys *rows.Column, i int) bool {
		for link := index.heads.get(keys, i); link != absent; link = index.links[link].previous {
			if applies[index.links[link].ordinal] {
				return false
			}
		}
		return true
	}, nil
}
