package parquet

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/parquetfile"
)

// selectPages reads the page indexes of the next row group. It gives nil if all of the group is to be read.
func (s *scan) selectPages() (*parquetfile.Pages, error) {
	where, file := s.sel.where, s.file
	if where == nil || !s.p.Reader.SkipsPages || s.desc.Place != formats.InStore || s.p.fileColumn(where.Column) == notStored {
		return nil, nil
	}
	tested := s.p.fileColumn(where.Column)
	indexes, ok := file.IndexRanges(s.nextGroup, tested, s.fetched)
	if !ok {
		return nil, nil
	}
	file.work.Add(ledger.Work{Gets: plane.IndexRequests, ReadBytes: indexes[0].SizeBytes + indexes[1].SizeBytes})
	if file.Groups[s.nextGroup].Chunks[tested].HasOnePage() {
		return nil, nil
	}
	// A dry run has to read them too, so they are read uncounted.
	object, err := s.p.Store.Open(file.path, new(ledger.Work))
	if err != nil {
		return nil, err
	}
	defer object.Close()
	pages, err := file.SelectPages(object, s.nextGroup, tested, s.fetched, func(lowest, highest string) bool {
		return plane.Overlaps(where, lowest, highest)
	})
	return pages, file.wrap(err)
}

// pages fetches part of a row group. The reader is nil in a dry run, and if no row is left.
func (f *openFile) pages(selected *parquetfile.Pages) (*parquetfile.GroupReader, error) {
	f.work.Add(ledger.Work{DecodeBytes: selected.RawBytes, DecodeValues: selected.Values})
	f.chargeRanges(selected.Ranges)
	if f.object == nil || len(selected.Spans) == 0 {
		return nil, nil
	}
	reader, err := f.OpenPages(f.object, selected)
	return reader, f.wrap(err)
}

// nextSpan passes over the rows that lie before the next span of the open row group, or else to the group's end.
func (s *scan) nextSpan() error {
	if len(s.spans) == 0 {
		s.position, s.spanEnd = s.groupEnd, s.groupEnd
		return nil
	}
	groupStart := s.groupEnd - s.file.Groups[s.nextGroup-1].Rows
	from := groupStart + s.spans[0].From
	for _, column := range s.fetched {
		if err := s.reader.Skip(column, int(from-s.position)); err != nil {
			return s.file.wrap(err)
		}
	}
	s.position, s.spanEnd, s.spans = from, groupStart+s.spans[0].To, s.spans[1:]
	return nil
}
