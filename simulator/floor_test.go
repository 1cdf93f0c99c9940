package simulator

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/store"
)

// floor is the least that rewriting or reading some files can cost: parquet-go's decoders, encoders
// and zstd on their pages, from the store and back to it. It looks up no dictionary, builds none, and
// writes no header or footer.
type floor struct {
	b              *testing.B
	files, written store.Memory
	out            io.Writer
	// columns, unless nil, names the only ones to decode.
	columns             []string
	encodes             bool
	encoded, compressed []byte
}

func (f *floor) must(err error) {
	if err != nil {
		f.b.Fatal(err)
	}
}

func (f *floor) time(files []*formats.File) time.Duration {
	start := time.Now()
	for _, desc := range files {
		data, err := f.files.Open(desc.Path)
		f.must(err)
		f.out, err = f.written.Create(fmt.Sprint(len(f.written)))
		f.must(err)
		file, err := parquet.OpenFile(data, desc.SizeBytes, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		f.must(err)
		for _, group := range file.RowGroups() {
			for i, chunk := range group.ColumnChunks() {
				if f.columns == nil || slices.Contains(f.columns, file.Schema().Columns()[i][0]) {
					f.chunk(chunk.Pages())
				}
			}
		}
	}
	return time.Since(start)
}

func (f *floor) chunk(pages parquet.Pages) {
	for first := true; ; first = false {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			f.must(pages.Close())
			return
		}
		if f.must(err); f.encodes {
			if first && page.Dictionary() != nil {
				f.encode(page.Dictionary().Page())
			}
			f.encode(page)
		}
		parquet.Release(page)
	}
}

func (f *floor) encode(page parquet.Page) {
	var err error
	if page.Dictionary() != nil {
		f.encoded, err = page.Type().Encode(f.encoded, page.Data(), &parquet.RLEDictionary)
	} else {
		f.encoded, err = page.Type().Encode(f.encoded, page.Data(), &parquet.Plain)
	}
	f.must(err)
	f.compressed, err = parquet.Zstd.Encode(f.compressed, f.encoded)
	f.must(err)
	_, err = f.out.Write(f.compressed)
	f.must(err)
}
