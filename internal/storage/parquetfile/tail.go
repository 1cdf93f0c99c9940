package parquetfile

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/rows"
)

// createdBy is as long as parquet-java's, which ends in a commit hash. It must follow this pattern,
// or parquet-java ignores the statistics of strings.
const createdBy = "wabench-go version 1.0.0 (build 00000000000000000000000000000000000000000)"

// encodeTail fills b with all that follows the row groups, which end at offset.
func (w *Writer) encodeTail(b *thriftBuffer, groups []groupInfo, offset int64) (meta *fileMetaData, footerBytes int, err error) {
	b.Reset()
	if meta = w.metadata(groups); w.options.DuckDB {
		groups = nil
	}
	for g, group := range groups {
		for i, chunk := range group.chunks {
			index := columnIndex(w.fields[i], chunk.pages)
			if index == nil {
				continue
			}
			c := &meta.Groups[g].Columns[i]
			c.ColumnIndexOffset = offset + int64(b.Len())
			size, err := b.put(index)
			if err != nil {
				return nil, 0, err
			}
			c.ColumnIndexLength = int32(size)
		}
	}
	for g, group := range groups {
		for i, chunk := range group.chunks {
			c := &meta.Groups[g].Columns[i]
			c.OffsetIndexOffset = offset + int64(b.Len())
			size, err := b.put(offsetIndex(w.fields[i], chunk))
			if err != nil {
				return nil, 0, err
			}
			c.OffsetIndexLength = int32(size)
		}
	}
	footerBytes, err = b.put(meta)
	b.Write(binary.LittleEndian.AppendUint32(b.AvailableBuffer(), uint32(footerBytes)))
	b.WriteString(magic)
	return meta, footerBytes, err
}

func (w *Writer) metadata(groups []groupInfo) *fileMetaData {
	meta := &fileMetaData{
		Version:   1,
		Schema:    schemaOf(w.options.Root, w.fields),
		Groups:    make([]format.RowGroup, len(groups)),
		CreatedBy: createdBy,
		Orders:    slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, len(w.fields)),
	}
	for g, group := range groups {
		out := &meta.Groups[g]
		out.NumRows, out.FileOffset, out.Ordinal = group.rows, group.chunks[0].offset, int16(g)
		out.Columns = make([]format.ColumnChunk, len(group.chunks))
		for i, chunk := range group.chunks {
			m := &out.Columns[i].MetaData
			*m = chunkMetadata(w.fields[i], chunk)
			if m.Codec = w.columns[i].codec.CompressionCodec(); w.options.DuckDB {
				m.EncodingStats, m.SizeStatistics = nil, format.SizeStatistics{}
			}
			out.TotalByteSize += m.TotalUncompressedSize
			out.TotalCompressedSize += m.TotalCompressedSize
		}
		meta.Rows += group.rows
	}
	for _, kv := range w.options.Metadata {
		meta.KeyValues = append(meta.KeyValues, format.KeyValue{Key: kv[0], Value: kv[1]})
	}
	return meta
}

func chunkMetadata(f rows.Field, chunk chunkInfo) format.ColumnMetaData {
	m := format.ColumnMetaData{
		Type:                  physicalType(f.Type),
		Encoding:              append(make([]format.Encoding, 0, 4), format.BitPacked),
		PathInSchema:          []string{f.Name},
		TotalUncompressedSize: int64(chunk.dictionary.rawBytes),
		TotalCompressedSize:   int64(chunk.dictionary.storedBytes),
		DataPageOffset:        chunk.offset + int64(chunk.dictionary.storedBytes),
		Statistics:            chunkStatistics(f.Type, chunk.pages),
	}
	if f.Nullable {
		m.Encoding = append(m.Encoding, format.RLE)
	}
	if chunk.dictionary.storedBytes > 0 {
		m.DictionaryPageOffset = chunk.offset
		m.EncodingStats = append(m.EncodingStats, format.PageEncodingStats{
			PageType: format.DictionaryPage, Encoding: plainDictionary, Count: 1,
		})
	}
	for i, p := range chunk.pages {
		// The encoding changes at most once, from dictionary to plain.
		if i == 0 || p.encoding != chunk.pages[i-1].encoding {
			m.Encoding = append(m.Encoding, p.encoding)
			m.EncodingStats = append(m.EncodingStats, format.PageEncodingStats{PageType: format.DataPage, Encoding: p.encoding})
		}
		m.EncodingStats[len(m.EncodingStats)-1].Count++
		m.NumValues += int64(p.rows)
		m.TotalUncompressedSize += int64(p.rawBytes)
		m.TotalCompressedSize += int64(p.storedBytes)
		m.SizeStatistics.UnencodedByteArrayDataBytes += int64(p.stringBytes)
	}
	m.SizeStatistics.RepetitionLevelHistogram = []int64{m.NumValues}
	m.SizeStatistics.DefinitionLevelHistogram = appendDefinitions(nil, f, m.NumValues, m.Statistics.NullCount)
	return m
}

func offsetIndex(f rows.Field, chunk chunkInfo) *format.OffsetIndex {
	index := &format.OffsetIndex{PageLocations: make([]format.PageLocation, len(chunk.pages))}
	offset, row := chunk.offset+int64(chunk.dictionary.storedBytes), int64(0)
	for i, p := range chunk.pages {
		index.PageLocations[i] = format.PageLocation{Offset: offset, CompressedPageSize: int32(p.storedBytes), FirstRowIndex: row}
		offset += int64(p.storedBytes)
		row += int64(p.rows)
		if f.Type == rows.String {
			index.UnencodedByteArrayDataBytes = append(index.UnencodedByteArrayDataBytes, int64(p.stringBytes))
		}
	}
	return index
}
