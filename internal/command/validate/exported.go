package validate

import (
	"fmt"
	"path"

	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
)

// ReadExport passes on the rows of the Parquet files and row files in a folder, a chunk at a time.
func ReadExport(backend store.Backend, folder string, schema rows.Schema, take func([]rows.Column)) error {
	files, err := backend.List(folder)
	if err != nil {
		return err
	}
	for _, f := range files {
		switch path.Ext(f.Path) {
		case ".parquet":
			err = readFile(backend, f, schema, take)
		case ".rows":
			err = readRows(backend, f, schema, take)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	return nil
}

func readFile(backend store.Backend, f store.Entry, schema rows.Schema, take func([]rows.Column)) error {
	file, err := backend.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	footer, err := parquetfile.ReadFooter(file, f.SizeBytes)
	if err != nil {
		return err
	}
	for i, group := range footer.Groups {
		reader, err := footer.Open(file, i, schema.All())
		if err != nil {
			return err
		}
		err = readGroup(reader, group.Rows, rows.NewColumns(schema.Fields), take)
		if reader.Close(); err != nil {
			return err
		}
	}
	return nil
}

func readGroup(reader *parquetfile.GroupReader, count int64, chunk []rows.Column, take func([]rows.Column)) error {
	for ; count > 0; count -= chunkRows {
		for i := range chunk {
			chunk[i].Reset()
			if err := reader.Read(i, &chunk[i], int(min(count, chunkRows))); err != nil {
				return err
			}
		}
		take(chunk)
	}
	return nil
}
