package parquet

import (
	"fmt"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
)

// openFile is a Parquet file being read, or in a dry run only charged for.
type openFile struct {
	*parquetfile.Footer
	path   string
	object store.Object // nil in a dry run
	work   *ledger.Work
	habits plane.Reader
	// onServer, unless nil, gets the work when the file is closed, without its requests.
	onServer *ledger.Work
}

const maxCachedFooters = 1 << 16

func (p *Plane) open(f *formats.File, work *ledger.Work) (*openFile, error) {
	switch f.Place {
	case formats.InCatalog:
		return p.openInlined(f, work)
	case formats.OnServer:
		file, err := p.openInStore(f, new(ledger.Work))
		if err == nil {
			file.onServer = work
		}
		return file, err
	}
	return p.openInStore(f, work)
}

func (p *Plane) openInStore(f *formats.File, work *ledger.Work) (*openFile, error) {
	if !p.dry {
		return p.openStored(f, work)
	}
	footer := p.footers[f.ID]
	if footer == nil {
		file, err := p.openStored(f, new(ledger.Work))
		if err != nil {
			return nil, err
		}
		file.close()
		if len(p.footers) == maxCachedFooters {
			clear(p.footers)
		}
		footer, p.footers[f.ID] = file.Footer, file.Footer
	}
	work.Add(ledger.Work{Opens: 1, Gets: plane.FooterRequests, ReadBytes: plane.TailBytes + footer.FooterBytes})
	return &openFile{Footer: footer, path: f.Path, work: work, habits: p.Reader}, nil
}

func (p *Plane) openStored(f *formats.File, work *ledger.Work) (*openFile, error) {
	object, err := p.Store.Open(f.Path, work)
	if err != nil {
		return nil, err
	}
	file := &openFile{path: f.Path, object: object, work: work, habits: p.Reader}
	if file.Footer, err = parquetfile.ReadFooter(object, f.SizeBytes); err != nil {
		file.close()
		return nil, file.wrap(err)
	}
	return file, nil
}

func (f *openFile) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("read %s: %w", f.path, err)
}

func (f *openFile) close() {
	if f.object != nil {
		_ = f.object.Close() // nothing was written
	}
	if f.onServer != nil {
		f.work.Gets, f.work.AsyncGets = 0, 0
		f.onServer.Add(*f.work)
	}
}

// group fetches columns of a row group. The reader is nil in a dry run. Decoding is charged in
// full, as upstream's readers do it, even where this one passes over pages.
func (f *openFile) group(index int, columns []int) (*parquetfile.GroupReader, error) {
	for _, column := range columns {
		f.work.DecodeBytes += f.Groups[index].Chunks[column].RawBytes
		f.work.DecodeValues += f.Groups[index].Rows
	}
	if f.object == nil || f.habits.Vectored {
		f.chargeRanges(f.Ranges(index, columns))
	}
	if f.object == nil {
		return nil, nil
	}
	reader, err := f.Open(f.object, index, columns)
	return reader, f.wrap(err)
}

// chargeRanges adds what the store does not count of a row group's requests, which in a dry run is all.
func (f *openFile) chargeRanges(ranges []parquetfile.Range) {
	f.work.AsyncGets += f.habits.AsyncGets(int64(len(ranges)))
	for i := 0; f.object == nil && i < len(ranges); i++ {
		f.work.Add(ledger.Work{Gets: 1, ReadBytes: ranges[i].SizeBytes})
	}
}

// readWhole reads every row of a delete file or a log, in as many of its fields as it has.
func (p *Plane) readWhole(f *formats.File, fields []rows.Field, work *ledger.Work, each func([]rows.Column)) error {
	file, err := p.open(f, work)
	if err != nil {
		return err
	}
	defer file.close()
	fields = fields[:min(len(fields), len(file.Names))]
	cols, columns := make([]rows.Column, len(fields)), rows.Schema{Fields: fields}.All()
	for i, field := range fields {
		cols[i] = newColumn(field.Type)
	}
	defer recycle(cols)
	for index, group := range file.Groups {
		reader, err := file.group(index, columns)
		if err != nil {
			return err
		}
		if reader == nil {
			continue
		}
		for left := int(group.Rows); left > 0; left -= chunkRows {
			for i := range cols {
				cols[i].Reset()
				if err := reader.Read(i, &cols[i], min(left, chunkRows)); err != nil {
					reader.Close()
					return file.wrap(err)
				}
			}
			each(cols)
		}
		reader.Close()
	}
	return nil
}
