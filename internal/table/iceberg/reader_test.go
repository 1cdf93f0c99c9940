package iceberg

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/storage/avrofile"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// readAll asks a reader all that inspecting a table does.
func readAll(memory store.Memory) error {
	r, err := Open(store.New(memory))
	if err != nil {
		return err
	}
	r.Info()
	versions, err := r.Versions()
	for _, v := range versions {
		_, changeErr := r.Change(v.Number)
		_, snapshotErr := r.Snapshot(v.Number, layout.Partitions{})
		err = errors.Join(err, changeErr, snapshotErr)
	}
	return err
}

// amend changes the current metadata file.
func (l *lab) amend(change func(m map[string]any)) {
	var m map[string]any
	decoder := json.NewDecoder(l.memory[metadataPath(l.version)])
	decoder.UseNumber()
	must(l.t, decoder.Decode(&m))
	change(m)
	l.memory[metadataPath(l.version)] = bytes.NewBufferString(toJSON(m))
}

func snapshotAt(m map[string]any, i int) map[string]any {
	return m["snapshots"].([]any)[i].(map[string]any)
}

func TestNoTable(t *testing.T) {
	equal(t, "error", readAll(store.Memory{"metadata/notes.txt": new(bytes.Buffer)}), layout.ErrNoTable)
}

func TestFindingTheCurrentMetadata(t *testing.T) {
	for name, change := range map[string]func(*lab){
		"no hint":      func(l *lab) { delete(l.memory, hintPath) },
		"stale hint":   func(l *lab) { l.memory[hintPath] = bytes.NewBufferString("2\n") },
		"garbled hint": func(l *lab) { l.memory[hintPath] = bytes.NewBufferString("?") },
		"catalog": func(l *lab) {
			delete(l.memory, hintPath)
			for v := 1; v <= l.version; v++ {
				l.memory[fmt.Sprintf("metadata/%05d-%s.metadata.json", v+99997, l.newUUID())] = l.memory[metadataPath(v)]
				delete(l.memory, metadataPath(v))
			}
		},
		"gzip": func(l *lab) {
			zipped := new(bytes.Buffer)
			w := gzip.NewWriter(zipped)
			_, err := l.memory[metadataPath(5)].WriteTo(w)
			must(t, errors.Join(err, w.Close()))
			delete(l.memory, metadataPath(5))
			l.memory["metadata/v5.gz.metadata.json"] = zipped
		},
		"other scheme": func(l *lab) { l.amend(func(m map[string]any) { m["location"] = "s3a://warehouse/db/table/" }) },
		"moved":        func(l *lab) { l.amend(func(m map[string]any) { m["location"] = "file:/elsewhere" }) },
	} {
		l := sample(t, 2)
		change(l)
		equal(t, name, contents(l.stored()), contents(l.Current()))
		must(t, readAll(l.memory))
	}
}

func TestFeaturesAreNamed(t *testing.T) {
	for want, change := range map[string]func(map[string]any){
		"audit":      func(m map[string]any) { m["refs"].(map[string]any)["audit"] = map[string]any{"type": "branch"} },
		"statistics": func(m map[string]any) { m["statistics"] = []any{map[string]any{"statistics-path": "x"}} },
		"encrypted":  func(m map[string]any) { m["encryption-keys"] = []any{map[string]any{"key-id": "x"}} },
		"(2 of 4)":   func(m map[string]any) { m["current-snapshot-id"] = snapshotAt(m, 1)["snapshot-id"] },
	} {
		l := sample(t, 3)
		l.amend(change)
		if got := l.open().Uncounted(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one sentence with %q", got, want)
		}
	}
}

func TestAnErasedParentIsNotTheStart(t *testing.T) {
	l := sample(t, 2)
	l.amend(func(m map[string]any) {
		delete(snapshotAt(m, 1), "parent-snapshot-id")
		m["snapshots"] = m["snapshots"].([]any)[1:]
	})
	equal(t, "complete", l.open().Info().Complete, false)
}

func TestOperations(t *testing.T) {
	versions, err := sample(t, 2).open().Versions()
	must(t, err)
	var got []string
	for _, v := range versions {
		got = append(got, fmt.Sprint(v.Operation, " ", v.Cause == layout.ByCompaction))
	}
	equal(t, "operations", got, []string{"append false", "overwrite false", "delete false", "replace true"})
}

// TestEvolvedTable reads manifests of three specs, with few fields and other codecs, that a
// snapshot names without a list.
func TestEvolvedTable(t *testing.T) {
	memory := store.Memory{"metadata/00003-a.metadata.json": bytes.NewBufferString(`{
		"format-version": 1, "location": "/old/t", "default-spec-id": 2,
		"schema": {"fields": [{"id": 4, "name": "tags", "type": {"type": "list"}}, {"id": 1, "name": "n", "type": "long"}]},
		"partition-specs": [{"spec-id": 0, "fields": []},
			{"spec-id": 1, "fields": [{"name": "n", "transform": "identity", "source-id": 1}]},
			{"spec-id": 2, "fields": [{"name": "n", "transform": "void"}, {"name": "at month", "transform": "month"}, {"name": "b", "transform": "bucket[4]"}]}],
		"current-snapshot-id": 9,
		"snapshots": [{"snapshot-id": 9, "manifests": ["/old/t/metadata/0.avro", "/old/t/metadata/1.avro", "/old/t/metadata/2.avro"]}]}`)}
	for spec, c := range []struct {
		uri     string
		content int
		names   []string
		values  []any
		codec   avrofile.Codec
	}{
		{"file:///old/t/data/a", equalityContent, nil, nil, avrofile.Null},
		{"s3://other/b", dataContent, []string{"n"}, []any{0}, avrofile.Zstd},
		{"/old/t/data/c", dataContent, []string{"n", "renamed", "b"}, []any{nil, 13, 3}, avrofile.Deflate},
	} {
		var tuple []field
		partition := map[string]any{}
		for i, name := range c.names {
			tuple, partition[name] = append(tuple, field{1000 + i, name, optional, intType, ""}), c.values[i]
		}
		schema := structOf("manifest_entry", field{0, "status", required, intType, ""}, field{1, "snapshot_id", required, longType, ""},
			field{2, "data_file", required, structOf("r2",
				field{134, "content", required, intType, ""}, field{100, "file_path", required, stringType, ""},
				field{102, "partition", required, structOf("r102", tuple...), ""},
				field{103, "record_count", required, longType, ""}, field{105, "block_size_in_bytes", required, longType, ""}), ""})
		w := avrofile.NewWriter(avrofile.Header{Schema: schema.compile().avro, Codec: c.codec, Metadata: map[string]string{"partition-spec-id": fmt.Sprint(spec)}})
		must(t, w.Append(map[string]any{"status": added, "snapshot_id": 9, "data_file": map[string]any{
			"content": c.content, "file_path": c.uri, "partition": partition, "record_count": 5, "block_size_in_bytes": 1}}))
		data, _, err := w.Finish()
		must(t, err)
		memory[fmt.Sprintf("metadata/%d.avro", spec)] = bytes.NewBuffer(data)
	}
	r := (&lab{t: t, memory: memory}).open()
	equal(t, "info", r.Info(), layout.Info{
		Format: "iceberg", Version: "v1", Columns: []string{"tags", "n"}, PartitionBy: []string{"at month", "b"},
		Stored: []layout.StoredColumn{{FieldID: 4}, {FieldID: 1}}, MetadataFolders: []string{"metadata"}, Complete: true,
	})
	change, err := r.Change(1)
	must(t, err)
	got := map[string]string{}
	for _, f := range change.Add {
		got[f.Path] = r.PartitionName(f.Shard.Partition)
	}
	equal(t, "partitions", got, map[string]string{"data/a": "", "s3://other/b": "n=0", "data/c": "at month=1971-02/b=3"})
	equal(t, "names global deletes", strings.Contains(strings.Join(r.Uncounted(), " "), "whole table"), true)
}

func TestDamagedFilesAreNamed(t *testing.T) {
	l := sample(t, 3)
	for _, path := range append(l.paths(".avro"), metadataPath(l.version)) {
		whole := l.memory[path].Bytes()
		damage := map[string][]byte{"missing": nil, "empty": {}, "halved": whole[:len(whole)/2], "one byte short": whole[:len(whole)-1]}
		// An emptied manifest is never opened.
		if i := slices.IndexFunc(l.manifests, func(m *manifest) bool { return m.path == path }); i >= 0 && l.manifests[i].record.liveFiles() == 0 {
			continue
		}
		if strings.HasSuffix(path, ".avro") {
			damage["only a header"] = whole[:bytes.Index(whole, whole[len(whole)-16:])+16]
		}
		for name, data := range damage {
			memory := maps.Clone(l.memory)
			if memory[path] = bytes.NewBuffer(data); data == nil {
				delete(memory, path)
			}
			if err := readAll(memory); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s is %s: %v", path, name, err)
			}
		}
	}
	for want, change := range map[string]func(map[string]any){
		"format-version is 4": func(m map[string]any) { m["format-version"] = 4 },
		"current snapshot":    func(m map[string]any) { m["current-snapshot-id"] = 1 },
		"current schema":      func(m map[string]any) { m["current-schema-id"] = 1 },
		"its own ancestor":    func(m map[string]any) { snapshotAt(m, 0)["parent-snapshot-id"] = m["current-snapshot-id"] },
		"no manifest list":    func(m map[string]any) { delete(snapshotAt(m, 0), "manifest-list") },
	} {
		l := sample(t, 2)
		l.amend(change)
		if err := readAll(l.memory); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), metadataPath(5)) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// uncompressed takes the codec off a container, so that changed bytes reach the records.
func uncompressed(t failer, data []byte) []byte {
	file, err := avrofile.Read(data)
	if err != nil {
		return data
	}
	header := file.Header
	header.Codec = avrofile.Null
	w := avrofile.NewWriter(header)
	must(t, avrofile.Each(file, func(record *map[string]any) error { return w.Append(*record) }))
	data, _, err = w.Finish()
	must(t, err)
	return data
}

func FuzzReader(f *testing.F) {
	l := sample(f, 3)
	paths := append(l.paths(".avro"), metadataPath(l.version), hintPath)
	for i, path := range paths {
		f.Add(uint8(i), uncompressed(f, l.memory[path].Bytes()))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		memory := maps.Clone(l.memory)
		memory[paths[int(which)%len(paths)]] = bytes.NewBuffer(data)
		if err := readAll(memory); err != nil && !strings.Contains(err.Error(), metadataFolder+"/") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
