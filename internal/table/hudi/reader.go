package hudi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/storage/avrofile"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// reader implements [layout.Reader].
type reader struct {
	layout.Identities
	store *store.Store

	properties map[string]string
	// legacy says that the table is of version 7 or before. Its timeline has no completion times,
	// and its logs are named after their base file.
	legacy bool
	// commits are the completed ones, by their number, and byBegin the same.
	commits   []*action
	byBegin   map[int64]*action
	lastClean *action
	// firstBegin is where the active timeline starts. What began before has been archived.
	firstBegin int64
	archived   bool
	// pendingBytes is, by its begin, the size of an action's other files.
	pendingBytes map[int64]int64

	// groups is nil until the whole table has been listed.
	groups []*group
	// surveyed says that the history is wanted, and not just a query's files.
	surveyed  bool
	uncounted layout.Notes
}

// action is a completed instant as it was listed.
type action struct {
	store.Entry
	begin, number int64
	kind          string
	// record is nil until it has been read.
	record *commitRecord
}

var instantName = regexp.MustCompile(`^(\d{14}|\d{17})(?:_(\d{17}))?\.([a-z]+)(\.requested|\.inflight)?$`)

// parseInstant reads 17 digits, or the 14 of old tables.
func parseInstant(digits string) (int64, bool) {
	if len(digits) < 14 {
		return 0, false
	}
	at, err := time.Parse("20060102150405", digits[:14])
	millis, _ := strconv.Atoi(digits[14:])
	return at.UnixMilli() + int64(millis), err == nil
}

// Open is a [layout.Open] for Hudi tables.
func Open(s *store.Store) (layout.Reader, error) {
	r := &reader{store: s, byBegin: map[int64]*action{}, pendingBytes: map[int64]int64{}}
	file, err := s.Get(propertiesPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, layout.ErrNoTable
	} else if err != nil {
		return nil, err
	}
	r.properties = parseProperties(file)
	version, err := strconv.Atoi(r.properties["hoodie.table.version"])
	if err != nil || r.properties["hoodie.table.name"] == "" {
		return nil, fmt.Errorf("%s: the table's name or version is missing", propertiesPath)
	}
	if !bytes.HasSuffix(file, []byte("\n")) {
		return nil, fmt.Errorf("%s: the last line is cut short", propertiesPath)
	}
	if r.legacy = version < 8; r.properties["hoodie.table.metadata.partitions"] != "" {
		r.uncounted.Add("The metadata table counts as stored metadata, but what commits wrote to it is not in the flows.")
	}
	if err := r.readTimeline(); err != nil || len(r.commits) == 0 {
		return r, err
	}
	_, err = r.readCommit(r.commits[len(r.commits)-1])
	return r, err
}

var unescapes = strings.NewReplacer(`\:`, ":", `\=`, "=", `\\`, `\`)

func parseProperties(file []byte) map[string]string {
	properties := map[string]string{}
	for line := range strings.Lines(string(file)) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), "="); found && !strings.HasPrefix(name, "#") {
			properties[strings.TrimSpace(name)] = unescapes.Replace(strings.TrimSpace(value))
		}
	}
	return properties
}

func (r *reader) readTimeline() error {
	folder := metaFolder
	if !r.legacy {
		folder = path.Join(metaFolder, cmp.Or(r.properties["hoodie.timeline.path"], "timeline"))
	}
	entries, err := r.store.List(folder)
	for _, e := range entries {
		dir, name := path.Split(e.Path)
		r.archived = r.archived || dir == folder+"/history/" || dir == folder+"/archived/"
		parts := instantName.FindStringSubmatch(name)
		if parts == nil || dir != folder+"/" {
			continue
		}
		begin, _ := parseInstant(parts[1])
		a := &action{Entry: e, begin: begin, number: begin, kind: parts[3]}
		if end, ok := parseInstant(parts[2]); ok {
			a.number = end
		}
		switch isCommit := slices.Contains([]string{commitAction, deltaAction, replaceAction}, a.kind); {
		case parts[4] != "" || a.kind == "inflight":
			r.pendingBytes[begin] += e.SizeBytes
		case isCommit:
			r.commits, r.byBegin[begin] = append(r.commits, a), a
		case a.kind == cleanAction:
			r.lastClean = a
		}
		if r.firstBegin == 0 && a.kind != cleanAction && a.kind != "rollback" && a.kind != "savepoint" {
			r.firstBegin = begin
		}
	}
	slices.SortStableFunc(r.commits, func(a, b *action) int { return cmp.Compare(a.number, b.number) })
	return err
}

// readRecord reads a file of the timeline, which is Avro or JSON. An empty one is a commit of nothing.
func readRecord[T any](r *reader, a *action) (record T, _ error) {
	data, err := r.store.Get(a.Path)
	if err != nil || len(data) == 0 {
		return record, err
	}
	if bytes.HasPrefix(data, []byte("{")) {
		err = json.Unmarshal(data, &record)
	} else if file, openErr := avrofile.Read(data); openErr != nil {
		err = openErr
	} else if err = avrofile.Each(file, func(read *T) error { record = *read; return nil }); err == nil && file.Len() != 1 {
		err = errors.New("the file is cut short")
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", a.Path, err)
	}
	return record, err
}

func (r *reader) readCommit(a *action) (*commitRecord, error) {
	if a.record == nil {
		record, err := readRecord[commitRecord](r, a)
		if err != nil {
			return nil, err
		}
		for _, stats := range record.Stats {
			if i := slices.IndexFunc(stats, writeStat.isImpossible); i >= 0 {
				return nil, fmt.Errorf("%s: the entry of %q has an impossible count", a.Path, stats[i].Path)
			}
		}
		a.record = &record
	}
	return a.record, nil
}

// Latest implements [layout.Reader].
func (r *reader) Latest() int64 {
	if len(r.commits) == 0 {
		return 0
	}
	return r.commits[len(r.commits)-1].number
}

// Info implements [layout.Reader].
func (r *reader) Info() layout.Info {
	info := layout.Info{
		Format: "hudi", Version: "v" + r.properties["hoodie.table.version"], Properties: maps.Clone(r.properties),
		MetadataFolders: []string{metaFolder}, MetadataNames: []string{partitionMark}, Complete: !r.archived && r.lastClean == nil,
	}
	if fields := r.properties["hoodie.table.partition.fields"]; fields != "" {
		info.PartitionBy = strings.Split(fields, ",")
	}
	text := r.properties["hoodie.table.create.schema"]
	if n := len(r.commits); n > 0 {
		text = cmp.Or(r.commits[n-1].record.Extra["schema"], text)
	}
	var schema struct{ Fields []struct{ Name string } }
	_ = json.Unmarshal([]byte(text), &schema) // a table without a schema has no columns to name
	for _, f := range schema.Fields {
		info.Columns = append(info.Columns, f.Name)
	}
	return info
}

// Versions implements [layout.Reader]. The oldest is the last before those that the cleaner retains.
func (r *reader) Versions() (versions []layout.Version, _ error) {
	r.surveyed = true
	first := 0
	if r.lastClean != nil {
		clean, err := readRecord[struct {
			Earliest string `avro:"earliestCommitToRetain"`
		}](r, r.lastClean)
		if err != nil {
			return nil, err
		}
		if r.lastClean.SizeBytes == 0 {
			r.uncounted.Add(r.lastClean.Path + " is empty, so it is not known which commits still have their files, and only the last is counted.")
		}
		// A policy that counts file versions names no commit.
		first = len(r.commits) - 1
		if earliest, ok := parseInstant(clean.Earliest); ok {
			first = slices.IndexFunc(r.commits, func(a *action) bool { return a.begin >= earliest }) - 1
		}
	}
	for i, a := range r.commits {
		record, err := r.readCommit(a)
		if err != nil {
			return nil, err
		}
		v := layout.Version{Number: a.number, Time: time.UnixMilli(a.number).UTC(), Operation: cmp.Or(record.Operation, a.kind)}
		if record.Compacted || slices.Contains([]string{"COMPACT", "LOG_COMPACT", "CLUSTER"}, record.Operation) {
			v.Cause = layout.ByCompaction
		}
		if i >= first {
			versions = append(versions, v)
		}
	}
	return versions, nil
}

// Uncounted implements [layout.Reader].
func (r *reader) Uncounted() []string { return r.uncounted }
