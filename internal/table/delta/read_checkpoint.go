package delta

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
)

func openParquet(data []byte) (*parquet.File, error) {
	return parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}

// rawBytes is the size of a file's pages before compression.
func rawBytes(file *parquet.File) (sizeBytes int64) {
	for _, group := range file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			sizeBytes += chunk.MetaData.TotalUncompressedSize
		}
	}
	return sizeBytes
}

// checkpointRow gathers the columns of one action.
type checkpointRow struct {
	add                 fileAction
	vector              vectorDescriptor
	protocol            protocol
	metaData            metaData
	sidecar             string
	keys, values        []string // of the one map that is wanted from the action
	isAdd, isMetaData   bool
	isProtocol, hasRows bool
	rows                int64
}

func text(v parquet.Value) string { return string(v.ByteArray()) }

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// checkpointColumns says where the values of each wanted column go. Tombstones are not among
// them: only VACUUM needs those.
var checkpointColumns = map[string]func(*checkpointRow, parquet.Value){
	"add.path":                          func(r *checkpointRow, v parquet.Value) { r.add.Path, r.isAdd = text(v), true },
	"add.size":                          func(r *checkpointRow, v parquet.Value) { r.add.Size = integer(v) },
	"add.stats":                         func(r *checkpointRow, v parquet.Value) { r.add.Stats = text(v) },
	"add.stats_parsed.numRecords":       func(r *checkpointRow, v parquet.Value) { r.rows, r.hasRows = integer(v), true },
	"add.partitionValues.key":           addKey,
	"add.partitionValues.value":         addValue,
	"add.deletionVector.storageType":    func(r *checkpointRow, v parquet.Value) { r.vector.StorageType = text(v) },
	"add.deletionVector.pathOrInlineDv": func(r *checkpointRow, v parquet.Value) { r.vector.PathOrInlineDv = text(v) },
	"add.deletionVector.offset":         func(r *checkpointRow, v parquet.Value) { r.vector.Offset = integer(v) },
	"add.deletionVector.sizeInBytes":    func(r *checkpointRow, v parquet.Value) { r.vector.SizeInBytes = integer(v) },
	"add.deletionVector.cardinality":    func(r *checkpointRow, v parquet.Value) { r.vector.Cardinality = integer(v) },
	"sidecar.path":                      func(r *checkpointRow, v parquet.Value) { r.sidecar = text(v) },
	"metaData.configuration.key":        addKey,
	"metaData.configuration.value":      addValue,
	"metaData.schemaString": func(r *checkpointRow, v parquet.Value) {
		r.metaData.SchemaString, r.isMetaData = text(v), true
	},
	"metaData.partitionColumns": func(r *checkpointRow, v parquet.Value) {
		r.metaData.PartitionColumns = append(r.metaData.PartitionColumns, text(v))
	},
	"protocol.minReaderVersion": func(r *checkpointRow, v parquet.Value) {
		r.protocol.MinReaderVersion, r.isProtocol = int32(integer(v)), true
	},
	"protocol.minWriterVersion": func(r *checkpointRow, v parquet.Value) { r.protocol.MinWriterVersion = int32(integer(v)) },
	"protocol.readerFeatures": func(r *checkpointRow, v parquet.Value) {
		r.protocol.ReaderFeatures = append(r.protocol.ReaderFeatures, text(v))
	},
	"protocol.writerFeatures": func(r *checkpointRow, v parquet.Value) {
		r.protocol.WriterFeatures = append(r.protocol.WriterFeatures, text(v))
	},
}

func addKey(r *checkpointRow, v parquet.Value)   { r.keys = append(r.keys, text(v)) }
func addValue(r *checkpointRow, v parquet.Value) { r.values = append(r.values, text(v)) }

// columnName leaves out the inner levels of maps and lists, which writers name as they like.
func columnName(path []string, repeated bool) string {
	if !repeated || len(path) < 3 {
		return strings.Join(path, ".")
	}
	name := path[0] + "." + path[1]
	if last := path[len(path)-1]; last == "key" || last == "value" {
		name += "." + last
	}
	return name
}

// decodeCheckpoint reads a Parquet file of actions.
func decodeCheckpoint(data []byte) (a *actions, err error) {
	defer func() {
		// parquet-go trusts the offsets and lengths in a file.
		if cause := recover(); cause != nil {
			a, err = nil, fmt.Errorf("not a valid Parquet file: %v", cause)
		}
	}()
	file, err := openParquet(data)
	if err != nil {
		return nil, err
	}
	a = &actions{rawBytes: rawBytes(file)}
	for _, f := range file.Schema().Fields() {
		a.passOver(f.Name())
	}
	for _, group := range file.RowGroups() {
		var gathered []*checkpointRow
		for _, path := range file.Schema().Columns() {
			leaf, _ := file.Schema().Lookup(path...)
			name := columnName(path, leaf.MaxRepetitionLevel > 0)
			set := checkpointColumns[name]
			if set == nil {
				continue
			}
			// A null in a map has a key, and so needs a place among the values.
			present := leaf.MaxDefinitionLevel
			if strings.HasSuffix(name, ".value") && leaf.Node.Optional() {
				present--
			}
			if gathered, err = gather(gathered, group.ColumnChunks()[leaf.ColumnIndex], group.NumRows(), present, set); err != nil {
				return nil, fmt.Errorf("column %s: %w", name, err)
			}
		}
		for _, row := range gathered {
			if err := a.takeRow(row); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

// gather reads one column into the rows. A row stays nil until it has a value.
func gather(gathered []*checkpointRow, chunk parquet.ColumnChunk, rows int64, present int, set func(*checkpointRow, parquet.Value)) ([]*checkpointRow, error) {
	values := parquet.NewColumnChunkValueReader(chunk)
	defer values.Close()
	var buffer [128]parquet.Value
	for row := -1; ; {
		n, err := values.ReadValues(buffer[:])
		for _, v := range buffer[:n] {
			if v.RepetitionLevel() == 0 {
				row++
			}
			if row == len(gathered) {
				gathered = append(gathered, nil)
			}
			if v.DefinitionLevel() >= present {
				if gathered[row] == nil {
					gathered[row] = new(checkpointRow)
				}
				set(gathered[row], v)
			}
		}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case int64(row) >= rows || (err != nil || n == 0) && int64(row+1) != rows:
			return nil, fmt.Errorf("%d rows, where the footer says %d", row+1, rows)
		case err != nil || n == 0:
			return gathered, nil
		}
	}
}

func (a *actions) takeRow(r *checkpointRow) error {
	if r == nil {
		return nil
	}
	if len(r.keys) != len(r.values) {
		return fmt.Errorf("a map has %d keys and %d values", len(r.keys), len(r.values))
	}
	pairs := make(map[string]string, len(r.keys))
	for i, key := range r.keys {
		pairs[key] = r.values[i]
	}
	switch {
	case r.isAdd:
		add := r.add
		if add.PartitionValues = pairs; r.vector.StorageType != "" {
			add.DeletionVector = new(r.vector)
		}
		if add.Stats == "" && r.hasRows {
			add.Stats = string(marshal(statistics{NumRecords: &r.rows}))
		}
		a.adds = append(a.adds, &add)
	case r.isMetaData:
		r.metaData.Configuration = pairs
		a.metaData = &r.metaData
	case r.isProtocol:
		a.protocol = &r.protocol
	case r.sidecar != "":
		a.sidecars = append(a.sidecars, r.sidecar)
	}
	return nil
}
