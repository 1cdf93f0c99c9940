package delta

import (
	"math"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/metasize"
)

// part is something that a simulated table learns the size of.
type part struct {
	name string
	// variant tells actions with a vector from those without, and checksums with files likewise.
	variant bool
}

// sampleLines is the most actions of a commit that are encoded to learn their length.
const sampleLines = 24

// linesBytes is the length of the actions of the items that belong to a part, of which there are count.
func linesBytes[T any](t *Table, p part, count int, items []T, belongs func(T) bool, appendLine func([]byte, T) []byte) int64 {
	if count == 0 {
		return 0
	}
	rate, _ := t.sizes.Rate(p, count, func(from int) (metasize.Rate, error) {
		own, n := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !belongs(item) }), min(count, sampleLines)
		var lines []byte
		for i := range n {
			lines = appendLine(lines, own[(from+i*count/n)%count])
		}
		return metasize.Measured(metasize.Size{}, n, metasize.Size{Stored: float64(len(lines))}), nil
	})
	sizeBytes, _ := rate.At(count).Bytes()
	return sizeBytes
}

func (t *Table) filesBytes(name string, files []*liveFile, appendLine func([]byte, *liveFile) []byte) int64 {
	vectors := 0
	for _, f := range files {
		if f.vector != nil {
			vectors++
		}
	}
	return linesBytes(t, part{name, true}, vectors, files, func(f *liveFile) bool { return f.vector != nil }, appendLine) +
		linesBytes(t, part{name, false}, len(files)-vectors, files, func(f *liveFile) bool { return f.vector == nil }, appendLine)
}

// actionsBytes is the length of a commit's actions on files.
func (t *Table) actionsBytes(tx *transaction) int64 {
	return t.store.Weight.Of(t.filesBytes("add", tx.adds, t.appendAdd) +
		linesBytes(t, part{name: "cdc"}, len(tx.changes), tx.changes, func(*formats.File) bool { return true }, t.appendChange) +
		t.filesBytes("remove", tx.removes, func(entry []byte, f *liveFile) []byte { return t.appendRemove(entry, f, tx) }))
}

func (t *Table) checksumBytes(transactionID string) int64 {
	digits := t.histograms.digits()
	rate, _ := t.sizes.Rate(part{"checksum", t.checksumHasFiles}, 0, func(int) (metasize.Rate, error) {
		return metasize.Rate{Fixed: metasize.Size{Stored: float64(len(t.checksum(transactionID, nil)) - digits)}}, nil
	})
	sizeBytes, _ := rate.Fixed.Bytes()
	if t.checksumHasFiles {
		sizeBytes += t.store.Weight.Of(t.filesBytes("checksum file", t.liveFiles(), func(text []byte, f *liveFile) []byte {
			return append(append(text, marshal(t.inChecksum(f))...), ',')
		}))
	}
	return sizeBytes + int64(digits)
}

// A sample of a large checkpoint has sampleRuns runs of neighbouring files, from all over the table.
const sampleRuns, runFiles = 16, 16

// checkpointSize adds what tombstones take to the size of a checkpoint without them.
func (t *Table) checkpointSize() (metasize.Size, error) {
	rate, err := t.sizes.Rate(part{name: "checkpoint"}, t.live.Len(), t.sampleCheckpoint)
	if err != nil {
		return metasize.Size{}, err
	}
	tombstones, err := t.tombstonesSize()
	return rate.At(t.weighed(t.live.Len())).Plus(1, tombstones), err
}

// sampleCheckpoint takes the size of a file from two checkpoints, since the first few files also
// bring the bounds of every column.
func (t *Table) sampleCheckpoint(from int) (metasize.Rate, error) {
	files := t.liveFiles()
	few := (len(files) + 1) / 2
	if all := files; len(all) > (sampleRuns+2)*runFiles {
		few, files = 2*runFiles, nil
		for i := range few + sampleRuns*runFiles {
			place := float64(i/runFiles) * float64(len(all)) / (sampleRuns + 2)
			files = append(files, all[(from+int(math.Floor(place))+i%runFiles)%len(all)])
		}
	}
	small, err := t.encodeCheckpoint(files[:few], nil)
	if err != nil {
		return metasize.Rate{}, err
	}
	large, err := t.encodeCheckpoint(files, nil)
	if err != nil {
		return metasize.Rate{}, err
	}
	rate := metasize.Measured(metasize.Size{}, len(files)-few, large.size().Plus(-1, small.size()))
	rate.Fixed = large.size().Plus(-float64(len(files)), rate.PerEntry)
	return rate, nil
}

// weighed gives a count for all partitions, of which a simulation may have only some.
func (t *Table) weighed(n int) int { return int(t.store.Weight.Of(int64(n))) }
