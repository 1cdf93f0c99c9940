package delta

import (
	"math"
	"slices"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
)

// checksumFiles is allFilesInCrc.thresholdNumFiles.
const checksumFiles = 50

// checksumLists says whether a checksum file repeats every add, as it does for a small table.
func (o Options) checksumLists(files int) bool {
	return files <= checksumFiles && o.IndexedColumns <= DefaultIndexedColumns
}

// sizeBins are the lower bounds of FileSizeHistogramUtils.DEFAULT_BINS.
var sizeBins = func() []int64 {
	bins := []int64{0, 8 << 10}
	// Each stretch goes up to a size in MB, in steps of so many MB or, for zero, by doubling.
	for _, stretch := range [][2]int64{
		{4, 0}, {40, 4}, {120, 8}, {144, 4}, {576, 16}, {1408, 64}, {2048, 128}, {4096, 256}, {256 << 10, 0},
	} {
		for last := bins[len(bins)-1]; last < stretch[0]<<20; bins = append(bins, last) {
			if stretch[1] == 0 {
				last *= 2
			}
			last += stretch[1] << 20
		}
	}
	return bins
}()

// deletedBins are the lower bounds of DeletedRecordCountsHistogram.
var deletedBins = []int64{0, 1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, math.MaxInt32}

func binOf(bins []int64, n int64) int {
	above, _ := slices.BinarySearch(bins, n+1)
	return above - 1
}

// histograms are running totals of the live files: their number and bytes by size, and their
// number by deleted rows.
type histograms struct {
	files, sizes, deleted  []int64
	sizeBytes, deletedRows int64
}

func newHistograms() histograms {
	return histograms{files: make([]int64, len(sizeBins)), sizes: make([]int64, len(sizeBins)), deleted: make([]int64, len(deletedBins))}
}

// count adds a file, or with a sign of -1 takes it away.
func (h *histograms) count(f *liveFile, sign int64) {
	bin, rows := binOf(sizeBins, f.file.SizeBytes), int64(0)
	if f.vector != nil {
		rows = f.vector.Rows
	}
	h.files[bin] += sign
	h.sizes[bin] += sign * f.file.SizeBytes
	h.deleted[binOf(deletedBins, rows)] += sign
	h.sizeBytes, h.deletedRows = h.sizeBytes+sign*f.file.SizeBytes, h.deletedRows+sign*rows
}

// digits is how much longer the histograms are in JSON than empty ones.
func (h *histograms) digits() (digits int) {
	for _, bins := range [][]int64{h.files, h.sizes, h.deleted} {
		for _, n := range bins {
			for ; n >= 10; n /= 10 {
				digits++
			}
		}
	}
	return digits
}

func (t *Table) putChecksum(transactionID string, task *ledger.Task, work *ledger.Work) error {
	latest := &t.log[len(t.log)-1]
	var text []byte
	latest.checksumBytes, _ = store.Make(t.store, func() (int64, error) {
		var files []*liveFile
		if t.checksumHasFiles {
			files = t.liveFiles()
		}
		text = t.checksum(transactionID, files)
		return int64(len(text)), nil
	}, func() (int64, error) { return t.checksumBytes(transactionID), nil })
	return t.put(logPath(latest.version, checksumEnding), text, latest.checksumBytes, task, work)
}

// checksum is Spark's summary of the current version (VersionChecksum).
func (t *Table) checksum(transactionID string, files []*liveFile) []byte {
	h := &t.histograms
	summary := object{
		"txnId": transactionID, "tableSizeBytes": h.sizeBytes, "numFiles": t.live.Len(), "numMetadata": 1, "numProtocol": 1,
		"setTransactions": []any{}, "domainMetadata": []any{}, "metadata": t.metaData, "protocol": t.protocol,
		"fileSizeHistogram": object{"sortedBinBoundaries": sizeBins, "fileCounts": h.files, "totalBytes": h.sizes},
	}
	if t.options.DeletionVectors {
		summary["numDeletedRecordsOpt"], summary["numDeletionVectorsOpt"] = h.deletedRows, t.Current().DeleteFiles
		summary["deletedRecordCountsHistogramOpt"] = object{"deletedRecordCounts": h.deleted}
	}
	if t.checksumHasFiles {
		all := make([]fileAction, len(files))
		for i, f := range files {
			all[i] = t.inChecksum(f)
		}
		summary["allFiles"] = all
	}
	return append(marshal(summary), '\n')
}

func (t *Table) inChecksum(f *liveFile) fileAction {
	add := *t.spell(f).add
	add.DataChange = false
	return add
}
