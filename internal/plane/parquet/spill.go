package parquet

import (
	"errors"
	"io"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/scratch"
)

// spill is a scratch file of sorted runs. Like an engine's own, it is not counted.
type spill struct {
	fields []rows.Field
	file   *scratch.File
	size   int64
}

// spilledRun is a Parquet file within it.
type spilledRun struct {
	offset int64
	footer *parquetfile.Footer
}

// spillGroupBytes is what a reader holds of each run.
const spillGroupBytes = 1 << 20

func (s *spill) write(run stream) (_ spilledRun, err error) {
	if s.file == nil {
		if s.file, err = scratch.NewFile("spill"); err != nil {
			run.close()
			return spilledRun{}, err
		}
	}
	w, err := parquetfile.NewWriter(s.file, s.fields, parquetfile.Options{Codec: "none", RowGroupBytes: spillGroupBytes})
	if err != nil {
		run.close()
		return spilledRun{}, err
	}
	err = drain(run, func(cols []rows.Column) error { return w.Write(cols, 0, cols[0].Len()) })
	footer, closing := w.Close()
	if err = errors.Join(err, closing); err != nil {
		return spilledRun{}, err
	}
	s.size += footer.SizeBytes
	return spilledRun{s.size - footer.SizeBytes, footer}, nil
}

func (s *spill) read(run spilledRun) stream {
	file := io.NewSectionReader(s.file, run.offset, run.footer.SizeBytes)
	return &concat{n: len(run.footer.Groups), open: func(group int) (stream, error) {
		cols := rows.NewColumns(s.fields)
		reader, err := run.footer.Open(file, group, rows.Schema{Fields: s.fields}.All())
		if err != nil {
			return nil, err
		}
		defer reader.Close()
		for i := range cols {
			err = errors.Join(err, reader.Read(i, &cols[i], int(run.footer.Groups[group].Rows)))
		}
		return &oneChunk{cols}, err
	}}
}

func (s *spill) remove() {
	if s.file != nil {
		// Nothing depends on the file any more.
		_ = s.file.Close()
	}
}

type oneChunk struct{ cols []rows.Column }

func (c *oneChunk) next() (cols []rows.Column, _ error) {
	cols, c.cols = c.cols, nil
	return cols, nil
}

func (*oneChunk) close() {}
