package parquetfile

import (
	"math/bits"
	"slices"

	"github.com/wabench/wabench/internal/storage/rows"
)

// Upper bounds on thrift structs with every number at its longest, without names and statistics.
const (
	pageOverheadBytes  = 96 // a page's header, and its codec's
	pageIndexBytes     = 80
	chunkMetadataBytes = 320 // with a share of the row group's
	fieldMetadataBytes = 64
	fileMetadataBytes  = 64
)

// patience is the share of the open pages by which a file may pass its target before it is measured.
// A page compresses better as it grows, and each measurement that falls short costs an encoding.
const patience = 0.02

// farOff is the share of its target below which a file is taken on trust to compress like an earlier one.
const farOff = 0.8

// ratios are a column's stored bytes for each plain byte, as last seen.
type ratios struct {
	// page includes what the page added to the dictionary.
	page, dictionary float64
	// sampleRows is the most rows that page has been measured on.
	sampleRows int
}

// Reached reports whether the file would be at least this large if it were closed now. It has no
// effect on the file's bytes.
//
// A yes is exact: it comes from encoding the open pages, which Close then need not do again. A no
// comes from an upper bound, or near the target from each column's last compression ratio. It can
// therefore be late, by less than a page, if the rows suddenly compress worse.
func (w *Writer) Reached(sizeBytes int64) bool {
	if w.err != nil {
		return false
	}
	tailBytes, boundBytes, likelyBytes, sampled := w.tailBoundBytes, w.groupOffset, w.groupOffset, true
	for _, c := range w.columns {
		tailBytes += c.tailBoundBytes()
		boundBytes += c.boundBytes()
		likelyBytes += c.likelyBytes()
		// A ratio says little about a page far larger than the one that it came from.
		sampled = sampled && c.rows <= 2*c.ratios.sampleRows
	}
	if boundBytes+tailBytes < sizeBytes || sampled && likelyBytes+tailBytes-w.tailSlackBytes < sizeBytes {
		return false
	}
	if !sampled && w.expectedRatio > 0 && float64(w.groupOffset+tailBytes)+w.expectedGroupBytes() < farOff*float64(sizeBytes) {
		return false
	}
	dataBytes, exactTailBytes, err := w.measure()
	w.fail(err)
	w.tailSlackBytes = tailBytes - exactTailBytes
	return err == nil && dataBytes+exactTailBytes >= sizeBytes
}

// Expect tells the writer of an earlier file with such rows. That spares [Writer.Reached] the encoding
// of the first pages, only to learn how they compress.
func (w *Writer) Expect(earlier *Footer) {
	// Only that encoding gives the ratios of a file of one page, and of arrow-rs's large dictionaries.
	if w.options.Arrow || earlier.Rows < int64(w.options.PageRows)*3/2 {
		return
	}
	var storedBytes, rawBytes int64
	for _, group := range earlier.Groups {
		for _, chunk := range group.Chunks {
			storedBytes, rawBytes = storedBytes+chunk.SizeBytes, rawBytes+chunk.RawBytes
		}
	}
	w.expectedRatio = float64(storedBytes) / float64(max(rawBytes, 1))
}

func (w *Writer) expectedGroupBytes() (sizeBytes float64) {
	for _, c := range w.columns {
		sizeBytes += float64(len(c.ended)) + float64(c.endedEntryBytes+c.openBytes())*w.expectedRatio
	}
	return sizeBytes
}

// measure returns the exact size of the file if it were closed now, in two parts.
func (w *Writer) measure() (dataBytes, tailBytes int64, err error) {
	groups, dataBytes := w.groups, w.groupOffset
	if w.groupRows > 0 {
		var open groupInfo
		if open, dataBytes, err = w.encodeGroup(); err != nil {
			return 0, 0, err
		}
		groups = append(slices.Clip(groups), open)
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	_, _, err = w.encodeTail(&s.thrift, groups, dataBytes)
	return dataBytes, int64(s.thrift.Len()), err
}

// openBytes is the size of the open page before compression, with plain values and levels that
// alternate as badly as they can.
func (c *columnWriter) openBytes() int { return plainBytes(&c.values) + len(c.levels)/4 }

// observe takes the ratio of the draft, which must be current.
func (c *columnWriter) observe() {
	if c.rows == 0 {
		return
	}
	_, entryBytes := c.usedEntries()
	storedBytes := float64(len(c.draft)) + float64(entryBytes-c.endedEntryBytes)*c.ratios.dictionary
	c.ratios.page = storedBytes / float64(max(c.openBytes(), 1))
	c.ratios.sampleRows = max(c.ratios.sampleRows, c.rows)
}

func (c *columnWriter) likelyBytes() int64 {
	dictionaryBytes := float64(c.endedEntryBytes) * c.ratios.dictionary
	pageBytes := float64(c.openBytes()) * c.ratios.page * (1 - patience)
	return int64(len(c.ended)+pageOverheadBytes) + int64(dictionaryBytes) + int64(pageBytes)
}

// boundBytes is the most that the chunk could take if it ended now.
func (c *columnWriter) boundBytes() int64 {
	rawBytes := c.endedEntryBytes + c.openBytes()
	if (len(c.pages) > 0 || c.keepsDictionary) && !c.dictionary.full {
		// Past the first page, each value may cost both an entry and an index in a short run.
		n := c.values.Len()
		rawBytes += n * (bits.Len(uint(c.endedEntries+n)) + 1) / 8
	}
	// A codec adds a little to what it cannot compress.
	return int64(len(c.ended) + rawBytes + rawBytes/64 + 2*pageOverheadBytes)
}

// tailBoundBytes is the most that the chunk could add to the indexes and the footer.
func (c *columnWriter) tailBoundBytes() int64 {
	statisticsBytes, pageBytes := 4*8, pageIndexBytes+2*8
	if c.field.Type == rows.String {
		statisticsBytes, pageBytes = 2*maxStatisticsBytes, pageIndexBytes+2*indexBoundBytes
	}
	return int64(chunkMetadataBytes + len(c.field.Name) + statisticsBytes + (len(c.pages)+1)*pageBytes)
}

func emptyTailBoundBytes(fields []rows.Field, o Options) int64 {
	size := fileMetadataBytes + len(createdBy) + len(o.Root)
	for _, f := range fields {
		size += fieldMetadataBytes + len(f.Name)
	}
	for _, kv := range o.Metadata {
		size += fieldMetadataBytes + len(kv[0]) + len(kv[1])
	}
	return int64(size)
}
