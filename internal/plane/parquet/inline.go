package parquet

import (
	"bytes"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// inMemory is a Parquet file of rows that the catalog holds, so that they are read as any others are.
type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func encodeInlined(cols plane.Inlined, fields []rows.Field) (inMemory, *parquetfile.Footer, error) {
	var file bytes.Buffer
	w, err := parquetfile.NewWriter(&file, fields, parquetfile.Options{Codec: "none"})
	if err != nil {
		return inMemory{}, nil, err
	}
	_ = w.Write(cols, 0, cols[0].Len()) // Close returns its error too
	footer, err := w.Close()
	return inMemory{bytes.NewReader(file.Bytes())}, footer, err
}

// inline keeps the rows of a stream in a descriptor, for the layout to put into the catalog.
func (r *roller) inline(s stream) ([]*formats.File, error) {
	all := rows.NewColumns(r.format.Fields)
	err := drain(s, func(cols []rows.Column) error {
		appendAll(all, cols)
		return nil
	})
	if err != nil || all[0].Len() == 0 {
		return nil, err
	}
	_, footer, err := encodeInlined(all, r.format.Fields)
	if err != nil {
		return nil, err
	}
	f, _ := r.p.newFile(r.out)
	r.describe(f, footer)
	f.Rows, f.Contents = footer.Rows, plane.Inlined(all)
	r.p.Inlined(f)
	return []*formats.File{f}, nil
}

// openInlined charges for the catalog's answer, which takes no request to the store.
func (p *Plane) openInlined(f *formats.File, work *ledger.Work) (*openFile, error) {
	work.Add(ledger.Work{ReadBytes: f.SizeBytes, DecodeBytes: f.SizeBytes})
	fields := p.Encoding.Data.Fields
	if f.Kind != formats.Data {
		fields = p.Encoding.Positions.Fields
	}
	object, footer, err := encodeInlined(f.Contents.(plane.Inlined), fields)
	file := &openFile{Footer: footer, path: f.Path, work: new(ledger.Work)}
	if !p.dry {
		file.object = object
	}
	return file, err
}
