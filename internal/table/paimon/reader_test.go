package paimon

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/avrofile"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

func recordsOf[T any](t tester, backend store.Memory, path string) (records []T) {
	file, err := avrofile.Read(backend[path].Bytes())
	check(t, err)
	check(t, avrofile.Each(file, func(r *T) error { records = append(records, *r); return nil }))
	return records
}

func encode[T any](t tester, schema *avro.Schema, records []T) []byte {
	w := avrofile.NewWriter(avrofile.Header{Schema: schema, Codec: avrofile.Null})
	for _, r := range records {
		check(t, w.Append(r))
	}
	data, _, err := w.Finish()
	check(t, err)
	return data
}

// foreign is a table as another writer might leave it, without hints or the sizes of files.
type foreign struct {
	t       tester
	backend store.Memory
}

func newForeign(t tester, schemas ...string) foreign {
	x := foreign{t, store.Memory{}}
	for id, text := range schemas {
		x.put(schemaPath(int64(id)), []byte(text))
	}
	return x
}

func (x foreign) put(path string, data []byte) { x.backend[path] = bytes.NewBuffer(data) }

// list stores a list of one manifest with the given entries, or of none.
func (x foreign) list(name string, entries ...entryRecord) {
	var manifests []listRecord
	if len(entries) > 0 {
		manifests = []listRecord{{Version: recordVersion, Name: name + "-manifest"}}
		x.put(manifestPath(name+"-manifest"), encode(x.t, entrySchema, entries))
	}
	x.put(manifestPath(name), encode(x.t, listSchema, manifests))
}

func (x foreign) snapshot(id int64, kind, base, delta, more string) {
	x.put(snapshotPath(id), fmt.Appendf(nil, `{"id":%d,"commitKind":%q,"baseManifestList":%q,"deltaManifestList":%q%s}`, id, kind, base, delta, more))
}

// first makes a first snapshot of the given entries, and opens the table.
func (x foreign) first(more string, entries ...entryRecord) *reader {
	x.list("empty")
	x.list("first", entries...)
	x.snapshot(1, commitAppend, "empty", "first", more)
	return open(x.t, x.backend)
}

func newEntry(name string, partition []byte) entryRecord {
	return entryRecord{Version: recordVersion, Partition: partition, File: fileRecord{
		fileFacts: fileFacts{Name: name, SizeBytes: 100, Rows: 5, Tombstones: new(int64)},
	}}
}

const appendSchema = `{"version":3,"fields":[{"id":0,"name":"n","type":"INT"}]}`

func TestOpenWithoutSnapshots(t *testing.T) {
	if _, err := Open(store.New(store.Memory{})); !errors.Is(err, layout.ErrNoTable) {
		t.Errorf("an empty store gives %v", err)
	}
	r := open(t, newForeign(t, appendSchema).backend)
	versions, err := r.Versions()
	check(t, err)
	equal(t, "latest, versions and files", []int{int(r.Latest()), len(versions), len(readFiles(t, r, 0))}, []int{0, 0, 0})
}

func TestHintsAreOnlyHints(t *testing.T) {
	x := plainFixture(t, defaults())
	for range 12 {
		x.add(0, 1)
	}
	for _, hint := range []string{"12\n", "3", "40", "0", "-1", "", "nonsense", "9223372036854775807"} {
		x.backend[latestHint] = bytes.NewBufferString(hint)
		equal(t, "latest with the hint "+hint, open(t, x.backend).Latest(), 12)
	}
	delete(x.backend, latestHint)
	equal(t, "latest without a hint", open(t, x.backend).Latest(), 12)
}

func TestInfoOfTheLabsTable(t *testing.T) {
	options := defaults()
	options.Properties = map[string]string{"num-levels": "6"}
	x := plainFixture(t, options)
	x.add(3, 1)
	r := open(t, x.backend)
	readFiles(t, r, 1)
	equal(t, "properties", r.Info().Properties, map[string]string{"bucket": "2", "num-levels": "6", "primary-key": "day,id"})
	equal(t, "partition columns", r.Info().PartitionBy, []string{"day"})
	equal(t, "partition", r.PartitionName(3), "day=3")
}

func TestPartitionFolders(t *testing.T) {
	partition := newRow(3)
	partition.set(0, rows.Date, keyFor(rows.Date, 19723))
	partition.set(1, rows.String, "a:b")
	partition.setNull(2)
	const rest = "/z=__DEFAULT_PARTITION__/bucket-0/f"
	for _, c := range []struct{ options, path string }{
		{``, "d=19723/s=a%3Ab" + rest},
		{``, "d=2024-01-01/s=a:b" + rest},
		{`"partition.legacy-name":"false","data-file.path-directory":"data"`, "data/d=2024-01-01/s=a%3Ab" + rest},
	} {
		x := newForeign(t, `{"version":3,"partitionKeys":["d","s","z"],"options":{`+c.options+`},"fields":[
			{"id":0,"name":"d","type":"DATE"},{"id":1,"name":"s","type":"STRING"},{"id":2,"name":"z","type":"INT"}]}`)
		x.put(c.path, nil)
		r := x.first("", newEntry("f", partition.data))
		f := readFiles(t, r, 1)[0]
		equal(t, "path", f.Path, c.path)
		equal(t, "name", r.PartitionName(f.Shard.Partition), "d=2024-01-01/s=a:b/z=__DEFAULT_PARTITION__")
	}
}

func TestStatisticsFollowTheLatestSchema(t *testing.T) {
	x := newForeign(t,
		`{"fields":[{"id":0,"name":"gone","type":"INT"},{"id":1,"name":"old","type":"INT"},{"id":2,"name":"cast","type":"INT"},
			{"id":3,"name":"nested","type":{"type":"ARRAY","element":"INT"}}]}`,
		`{"fields":[{"id":1,"name":"new","type":"BIGINT"},{"id":2,"name":"cast","type":"STRING"},
			{"id":3,"name":"nested","type":{"type":"ARRAY","element":"INT"}},{"id":4,"name":"added","type":"INT"}]}`)
	bounds := formats.ColumnStats{Min: keyFor(rows.Int, -1), Max: keyFor(rows.Int, 9), Nulls: 2}
	e := newEntry("f", nil)
	e.File.StatsColumns = &[]string{"old", "cast"}
	e.File.ValueStats = statsOf([]rows.Field{{Type: rows.Int}, {Type: rows.Int}}, []formats.ColumnStats{bounds, bounds}, 5)
	r := x.first("", e)
	equal(t, "columns", r.Info().Columns, []string{"new", "cast", "nested", "added"})
	equal(t, "statistics", readFiles(t, r, 1)[0].Columns, []formats.ColumnStats{bounds, {Max: noUpperBound, Nulls: 2}, {Max: noUpperBound}, {Nulls: 5}})
}

func TestOldManifests(t *testing.T) {
	x := newForeign(t, `{"fields":[{"id":0,"name":"k","type":"BIGINT NOT NULL"}],"primaryKeys":["k"]}`)
	x.first("", newEntry("replaced below", nil))
	// Early releases made every record nullable, and had fewer fields.
	old := avro.MustParse(`["null",` + record("record", required("_VERSION", avroInt), required("_KIND", avroInt),
		required("_BUCKET", avroInt), optional("_FILE", record("file", required("_FILE_NAME", avroString),
			required("_ROW_COUNT", avroLong), required("_MIN_KEY", avroBytes), required("_MAX_KEY", avroBytes),
			required("_VALUE_STATS", record("stats", optional("_NULL_COUNTS", arrayOf(`["null","long"]`))))))) + `]`)
	key := keyFor(rows.BigInt, 4)
	x.put(manifestPath("first-manifest"), encode(t, old, []map[string]any{{"_VERSION": 2, "_KIND": 0, "_BUCKET": 1, "_FILE": map[string]any{
		"_FILE_NAME": "f.orc", "_ROW_COUNT": 3, "_MIN_KEY": rowOf(rows.BigInt, key), "_MAX_KEY": rowOf(rows.BigInt, key),
		"_VALUE_STATS": map[string]any{"_NULL_COUNTS": []any{nil}},
	}}}))
	r := open(t, x.backend)
	equal(t, "files", readFiles(t, r, 1), []formats.File{{
		Shard: formats.Shard{Bucket: 1}, Path: "bucket-1/f.orc", Rows: 3, MinKey: key, MaxKey: key, Columns: []formats.ColumnStats{{Max: noUpperBound}},
	}})
	equal(t, "properties", r.Info().Properties, map[string]string{"bucket": "1", "file.format": "orc", "primary-key": "k"})
	equal(t, "uncounted", r.Uncounted(), []string{noteTombstones})
}

func TestChangelogsAndOverwrites(t *testing.T) {
	x := newForeign(t, appendSchema)
	x.list("log", newEntry("changelog-0", nil))
	x.first(`,"deltaRecordCount":5,"changelogManifestList":"log"`, newEntry("data-0", nil))
	x.list("second", newEntry("data-1", nil))
	x.snapshot(2, commitOverwrite, "empty", "second", "")
	r := open(t, x.backend)
	var got []string
	for id := range int64(2) {
		change, err := r.Change(id + 1)
		check(t, err)
		for _, f := range change.Remove {
			got = append(got, "-"+f.Path)
		}
		for _, f := range change.Add {
			got = append(got, fmt.Sprint("+", f.Path, " ", f.Kind == formats.Changelog))
		}
		got = append(got, fmt.Sprint(change.ChangedRows, " rows"))
	}
	equal(t, "changes", got, []string{
		"+bucket-0/data-0 false", "+bucket-0/changelog-0 true", "5 rows", "-bucket-0/data-0", "+bucket-0/data-1 false", "-1 rows",
	})
	equal(t, "live files", len(readFiles(t, r, 1)), 1)
}

func TestUncountedFeaturesAreNamed(t *testing.T) {
	x := newForeign(t, strings.Replace(appendSchema, "{", `{"options":{"data-evolution.enabled":"true"},`, 1))
	external, postponed := newEntry("a", nil), newEntry("b", nil)
	external.File.ExternalPath, external.File.ExtraFiles = new("s3://elsewhere/a"), []string{"a.index"}
	postponed.Bucket = postponedBucket
	x.put("tag/tag-a", nil)
	x.put("branch/branch-b/schema/schema-0", nil)
	r := x.first(`,"statistics":"s"`, external, postponed)
	files := readFiles(t, r, 1)
	equal(t, "paths", []string{files[0].Path, files[1].Path}, []string{"bucket-postpone/b", "s3://elsewhere/a"})
	x.put(manifestPath("first-manifest"), []byte("ORC and so on"))
	_, err := r.Snapshot(1, layout.Partitions{})
	wantError(t, err, "manifest/first-manifest: is in orc")
	equal(t, "uncounted", r.Uncounted(), slices.Sorted(slices.Values([]string{
		noteEvolution, noteStatistics, noteExternal, noteExtraFiles, notePostponed,
		sideFolders[0].note, sideFolders[1].note, fmt.Sprintf(noteFormat, "orc"),
	})))
}

func TestExternalVectorsAndGlobalIndexes(t *testing.T) {
	x := newForeign(t, appendSchema)
	data := newEntry("a", nil)
	data.File.ExternalPath = new("s3://elsewhere/bucket-0/a")
	x.put(manifestPath("indexes"), encode(t, indexSchema, []indexRecord{
		{Partition: data.Partition, Type: vectorIndex, Name: "v", ExternalPath: new("s3://elsewhere/v"),
			Vectors: &[]*vectorRange{{DataFile: "a", Offset: 1, Length: 20, Rows: new(int64(2))}}},
		{Partition: data.Partition, Type: "btree", Name: "g", SizeBytes: 70},
	}))
	r := x.first(`,"indexManifest":"indexes"`, data)
	r.Info() // after which indexes are read
	change, err := r.Change(1)
	check(t, err)
	file, vector, index := change.Add[0], change.Add[1], change.Add[2]
	equal(t, "the vector's target", vector.Target, file.ID)
	equal(t, "the index", fmt.Sprint(index.Path, index.SizeBytes, index.Kind == formats.Index), "index/g70 true")
	equal(t, "uncounted", r.Uncounted(), []string{noteExternal})
}

func TestDamagedFilesAreNamed(t *testing.T) {
	x := plainFixture(t, defaults())
	x.commit(formats.Edit{Remove: x.add(0, 2)[:1]})
	check(t, readAll(x.backend))
	for path, data := range x.backend {
		if path == latestHint || data.Len() == 0 {
			continue
		}
		damaged := maps.Clone(x.backend)
		whole := data.Bytes()
		for _, content := range [][]byte{nil, []byte("{}"), whole[:len(whole)/2], whole[:len(whole)-1], make([]byte, len(whole))} {
			damaged[path] = bytes.NewBuffer(content)
			wantError(t, readAll(damaged), path)
		}
		if !strings.HasPrefix(path, snapshotFolder) { // a missing snapshot is an expired or undone one
			delete(damaged, path)
			wantError(t, readAll(damaged), path)
		}
	}
}

func TestImpossibleEntriesAreErrors(t *testing.T) {
	key := rowOf(rows.String, "longer than a word")
	for naming, spoil := range map[string]func(*entryRecord){
		"version 1":  func(e *entryRecord) { e.Version = 1 },
		"impossible": func(e *entryRecord) { e.File.Name = "../f" },
		"or level":   func(e *entryRecord) { e.File.Level = -1 },
		"twice":      func(e *entryRecord) { e.File.Name = "good" },
		"binary row": func(e *entryRecord) { e.File.MaxKey = key[:len(key)-wordBytes] },
		"schema-4":   func(e *entryRecord) { e.File.SchemaID = 4 },
	} {
		x := newForeign(t, `{"fields":[{"id":0,"name":"k","type":"STRING"}],"primaryKeys":["k"]}`)
		good := newEntry("good", nil)
		good.File.MinKey, good.File.MaxKey = key, key
		bad := good
		bad.File.Name = "bad"
		spoil(&bad)
		x.first("", good, bad)
		wantError(t, readAll(x.backend), naming)
		wantError(t, readAll(x.backend), "manifest/first-manifest")
	}
}

// FuzzReader replaces one file of a table. The files are uncompressed and their sizes unrecorded,
// so that changes reach the records.
func FuzzReader(f *testing.F) {
	lab := newFixture(f, everyType(rows.String, true), defaults())
	lab.add(0, 2)
	x := newForeign(f, lab.backend[schemaPath(0)].String())
	x.first("", recordsOf[entryRecord](f, lab.backend, lab.manifests[0].path)...)
	x.put(latestHint, hintText(1))
	paths := slices.Sorted(maps.Keys(x.backend))
	for i, path := range paths {
		f.Add(uint8(i), x.backend[path].Bytes())
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		backend := maps.Clone(x.backend)
		backend[paths[int(which)%len(paths)]] = bytes.NewBuffer(data)
		err := readAll(backend)
		if err != nil && !slices.ContainsFunc([]string{schemaPrefix, snapshotPrefix, manifestPath("")}, func(p string) bool { return strings.Contains(err.Error(), p) }) {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
