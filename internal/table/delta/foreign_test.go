package delta

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// foreignLog has mapped and nested columns, two partition columns and every kind of path and vector.
var foreignLog = []string{
	`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"writerFeatures":["columnMapping","catalogManaged"]}}
{"metaData":{"partitionColumns":["City","n"],"configuration":{"delta.columnMapping.mode":"name"},"schemaString":` + string(marshal(
		`{"type":"struct","fields":[
		{"name":"id","type":"long","metadata":{"delta.columnMapping.physicalName":"c1"}},
		{"name":"nest","type":{"type":"struct","fields":[]},"metadata":{"delta.columnMapping.physicalName":"c2"}},
		{"name":"city","type":"string","metadata":{"delta.columnMapping.physicalName":"c3"}},
		{"name":"n","type":"short","metadata":{"delta.columnMapping.physicalName":"c4"}}]}`)) + `}}
{"add":{"path":"a%20b/1","size":1,"dataChange":true,"partitionValues":{"c3":"a b","c4":null},"stats":"{\"numRecords\":9,\"minValues\":{\"c1\":3,\"c2\":{\"x\":1}},\"maxValues\":{\"c1\":7},\"nullCount\":{\"c2\":{\"x\":0}}}"}}
{"add":{"path":"s3a://old/table/x/2","size":2,"dataChange":true,"deletionVector":{"storageType":"i","pathOrInlineDv":"00000","sizeInBytes":4,"cardinality":1}}}
{"add":{"path":"s3a://other/3","size":3,"dataChange":true,"deletionVector":{"storageType":"p","pathOrInlineDv":"file:/old/v.bin","offset":1,"sizeInBytes":34,"cardinality":2}}}
{"commitInfo":["anything"]}`,
	`{"commitInfo":{"operation":"MERGE","timestamp":5,"operationMetrics":{"num_target_rows_inserted":1,"num_target_rows_updated":"2","num_target_rows_deleted":4}}}
{"remove":{"path":"a b/1","dataChange":true}}
{"novelty":{}}`,
}

func stored(files map[string]string) store.Memory {
	backend := store.Memory{}
	for path, text := range files {
		backend[path] = bytes.NewBufferString(text)
	}
	return backend
}

func TestForeignTable(t *testing.T) {
	r, err := Open(store.New(stored(map[string]string{
		logPath(0, commitEnding): foreignLog[0], logPath(1, commitEnding): foreignLog[1], "x/2": "", "v.bin": "", lastCheckpoint: "{",
	})))
	must(t, err)
	equal(t, "partition columns", r.Info().PartitionBy, []string{"city", "n"})
	s, err := r.Snapshot(1, layout.Partitions{})
	must(t, err)
	var got []string
	for _, f := range content(s) {
		got = append(got, fmt.Sprintf("%s: %d bytes, %d rows", f.Path, f.SizeBytes, f.Rows))
	}
	equal(t, "files", got, []string{
		"x/2: 2 bytes, 0 rows", ": 0 bytes, 1 rows", "s3a://other/3: 3 bytes, 0 rows", "v.bin: 42 bytes, 2 rows", "a b/1: 1 bytes, 9 rows",
	})
	change, err := r.Change(2)
	must(t, err)
	removed := change.Remove[0]
	equal(t, "changed rows", change.ChangedRows, 7)
	equal(t, "partition", r.PartitionName(removed.Shard.Partition), "city=a b/n="+nullPartition)
	equal(t, "columns", removed.Columns, []formats.ColumnStats{
		bounds(rows.BigInt, 3, 7), {Max: highest}, {Min: "a b", Max: "a b"}, {Max: highest, Nulls: 9},
	})
	notes := strings.Join(r.Uncounted(), "\n")
	for _, word := range []string{"catalogManaged", "novelty", "no statistics", "Inline"} {
		equal(t, "a note on "+word, strings.Contains(notes, word), true)
	}
	equal(t, "notes", len(r.Uncounted()), 4)
}

func TestKindsOfCheckpoint(t *testing.T) {
	x := busy(t, Spark)
	classic := x.backend[logPath(6, checkpointEnding)].String()
	header := string(appendAction(appendAction(nil, "protocol", x.protocol), "metaData", x.metaData))
	for name, files := range map[string]map[string]string{
		"in parts": {
			logPath(6, ".checkpoint.0000000001.0000000002.parquet"): classic, logPath(6, ".checkpoint.0000000002.0000000002.parquet"): classic,
			logPath(7, ".checkpoint.0000000001.0000000002.parquet"): "the other part is missing",
		},
		"with a sidecar": {
			logPath(6, ".checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"): header + `{"sidecar":{"path":"s.parquet"}}`,
			sidecarFolder + "/s.parquet":                                        classic,
		},
	} {
		backend := stored(files)
		backend[logPath(7, commitEnding)] = x.backend[logPath(7, commitEnding)]
		r, err := Open(store.New(backend))
		must(t, err)
		s, err := r.Snapshot(8, layout.Partitions{})
		must(t, err)
		equal(t, name, content(s), content(x.Current()))
		change, err := r.Change(7)
		must(t, err)
		metadataBytes, err := change.MetadataBytes()
		must(t, err)
		equal(t, name+" is counted", metadataBytes > int64(len(classic)), true)
	}
}

func TestNoTable(t *testing.T) {
	for _, backend := range []store.Backend{stored(map[string]string{logFolder + "/notes.txt": ""}), store.Local(t.TempDir())} {
		if _, err := Open(store.New(backend)); !errors.Is(err, layout.ErrNoTable) {
			t.Errorf("got %v", err)
		}
	}
}

// readAll asks a reader for everything.
func readAll(backend store.Memory) error {
	r, err := Open(store.New(backend))
	if err != nil {
		return err
	}
	versions, err := r.Versions()
	for _, v := range versions {
		_, changeErr := r.Change(v.Number)
		_, snapshotErr := r.Snapshot(v.Number, layout.Partitions{})
		err = errors.Join(err, changeErr, snapshotErr)
	}
	return err
}

func TestDamageNamesTheFile(t *testing.T) {
	whole := busy(t, Spark).backend
	commit, checkpoint := logPath(7, commitEnding), logPath(6, checkpointEnding)
	parquet := whole[checkpoint].String()
	for _, c := range [][2]string{
		{commit, ""}, {commit, whole[commit].String()[:100]}, {commit, `{"add":{"size":1}}`}, {commit, `{"add":{"path":"a","size":"1"}}`},
		{commit, `{"add":{"path":"a","deletionVector":{"storageType":"u","pathOrInlineDv":"short"}}}`},
		{commit, `{"metaData":{"schemaString":"{"}}`}, {logPath(0, commitEnding), `{"commitInfo":{}}`}, {logPath(2, commitEnding), "["},
		{checkpoint, parquet[:len(parquet)/2]}, {checkpoint, parquet[:4] + strings.Repeat("\xff", 2000) + parquet[2004:]},
	} {
		backend := maps.Clone(whole)
		backend[c[0]] = bytes.NewBufferString(c[1])
		if err := readAll(backend); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%s as %.40q: got %v", c[0], c[1], err)
		}
	}
}

func FuzzReader(f *testing.F) {
	whole := busy(f, DeltaRS).backend
	paths := []string{logPath(5, checkpointEnding), logPath(0, commitEnding), logPath(6, commitEnding), lastCheckpoint}
	for i, path := range paths {
		f.Add(uint8(i), whole[path].Bytes())
	}
	f.Add(uint8(2), []byte(foreignLog[0]))
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		backend := maps.Clone(whole)
		backend[paths[int(which)%len(paths)]] = bytes.NewBuffer(data)
		if err := readAll(backend); err != nil && !strings.Contains(err.Error(), logFolder) {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
