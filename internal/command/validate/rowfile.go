package validate

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
)

// A row file holds changes for the drivers that have no Parquet reader, as a message queue would. Each
// is the letter of its operation, and then for each column one of these tags. A number follows in 8
// bytes, and a text after its length in 4. All are big-endian. Rows.java is the other side.
const (
	nullTag = iota
	numberTag
	textTag
)

func (in *inputs) writeRows(path string, schema rows.Schema, changes rows.Changes) error {
	file, err := in.backend.Create(path)
	if err != nil {
		return err
	}
	chunk := rows.NewColumns(schema.Fields)
	var data []byte
	var at []int32
	for from := 0; from < changes.Rows.Len() && err == nil; from += chunkRows {
		data, at = data[:0], at[:0]
		for i := from; i < min(from+chunkRows, changes.Rows.Len()); i++ {
			at = append(at, int32(i))
		}
		for i := range chunk {
			chunk[i].Reset()
			changes.Rows.Take(&chunk[i], i, at)
		}
		for i := range at {
			data = appendRow(append(data, opLetters[changes.Op(from+i)]...), chunk, i)
		}
		_, err = file.Write(data)
	}
	return errors.Join(err, file.Close())
}

func appendRow(data []byte, columns []rows.Column, i int) []byte {
	for n := range columns {
		switch column := &columns[n]; {
		case column.IsNull(i):
			data = append(data, nullTag)
		case column.Type == rows.String:
			text := column.Bytes(i)
			data = append(binary.BigEndian.AppendUint32(append(data, textTag), uint32(len(text))), text...)
		default:
			data = binary.BigEndian.AppendUint64(append(data, numberTag), uint64(column.Ints[i]))
		}
	}
	return data
}

// readRows passes on the rows of a row file, a chunk at a time.
func readRows(backend store.Backend, f store.Entry, schema rows.Schema, take func([]rows.Column)) error {
	file, err := backend.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	in, chunk := bufio.NewReader(io.NewSectionReader(file, 0, f.SizeBytes)), rows.NewColumns(schema.Fields)
	for {
		if _, err := in.ReadByte(); errors.Is(err, io.EOF) {
			take(chunk)
			return nil
		} else if err != nil {
			return err
		}
		if chunk[0].Len() == chunkRows {
			take(chunk)
			chunk = rows.NewColumns(schema.Fields)
		}
		for i := range chunk {
			if err := readValue(in, &chunk[i]); err != nil {
				return err
			}
		}
	}
}

func readValue(in *bufio.Reader, into *rows.Column) error {
	tag, err := in.ReadByte()
	switch {
	case err != nil:
	case tag == nullTag:
		into.AppendNull()
	case tag == numberTag:
		var number int64
		err = binary.Read(in, binary.BigEndian, &number)
		into.AppendInt(number)
	default:
		var length uint32
		if err = binary.Read(in, binary.BigEndian, &length); err == nil {
			text := make([]byte, length)
			_, err = io.ReadFull(in, text)
			into.AppendBytes(text)
		}
	}
	return err
}
