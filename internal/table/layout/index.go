package layout

import "github.com/wabench/wabench/formats"

// Index is a map from the IDs of live files. Commits add and remove files by runs of neighbouring
// IDs, which it keeps together so that most need no hashing. The zero value is empty. Not even Get
// is safe for concurrent use.
type Index[T any] struct {
	blocks map[formats.FileID]*block[T]
	// recent has the blocks that were used last, each at its number's remainder.
	recent [16]*block[T]
	count  int
}

const blockIDs = 32

type block[T any] struct {
	number formats.FileID
	count  int
	values [blockIDs]*T
}

func (x *Index[T]) block(id formats.FileID) *block[T] {
	number := id / blockIDs
	recent := &x.recent[number%formats.FileID(len(x.recent))]
	if *recent == nil || (*recent).number != number {
		*recent = x.blocks[number]
	}
	return *recent
}

// Len counts the files.
func (x *Index[T]) Len() int { return x.count }

// Get returns nil for a file that is not there.
func (x *Index[T]) Get(id formats.FileID) *T {
	if b := x.block(id); b != nil {
		return b.values[id%blockIDs]
	}
	return nil
}

// Set takes any value but nil.
func (x *Index[T]) Set(id formats.FileID, value *T) {
	b := x.block(id)
	if b == nil {
		if b = (&block[T]{number: id / blockIDs}); x.blocks == nil {
			x.blocks = map[formats.FileID]*block[T]{}
		}
		x.blocks[b.number] = b
	}
	if b.values[id%blockIDs] == nil {
		b.count, x.count = b.count+1, x.count+1
	}
	b.values[id%blockIDs] = value
}

// Delete does nothing for a file that is not there.
func (x *Index[T]) Delete(id formats.FileID) {
	b := x.block(id)
	if b == nil || b.values[id%blockIDs] == nil {
		return
	}
	if b.values[id%blockIDs], b.count, x.count = nil, b.count-1, x.count-1; b.count == 0 {
		delete(x.blocks, b.number)
		x.recent[b.number%formats.FileID(len(x.recent))] = nil
	}
}
