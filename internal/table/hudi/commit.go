package hudi

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/table/layout"
	"github.com/wabench/wabench/internal/table/release"
)

// Commit implements [layout.Layout]. Its instant is the one that the plane has named the files by.
func (t *Table) Commit(task *ledger.Task, c layout.Commit) error {
	if err := t.Validate(c.Edit); err != nil {
		return err
	}
	replaced, err := t.slices(c)
	if err != nil {
		return err
	}
	step, err := t.Prepare(c.Add, c.Remove)
	if err != nil {
		return err
	}
	i := &instant{action: commitAction, replaced: c.Remove}
	if len(c.Add) > 0 {
		i.begin = c.Add[0].MaxSeq
	} else {
		i.begin = t.Stamps.Next()
	}
	before, w := len(task.Created), writer{t, task, task.Piece(ledger.Commit)}
	if err := w.commit(i, c, replaced); err != nil {
		written := slices.Clone(task.Created[before:])
		task.Created = task.Created[:before]
		slices.Reverse(written)
		return errors.Join(err, t.Store.Remove(written))
	}
	if t.metadata != nil {
		t.metadata.commit(w, c.Add)
	}
	for _, f := range c.Add {
		t.listed[f.Shard.Partition] = max(t.listed[f.Shard.Partition], 1) + 1 // the first is the partition's mark
	}
	step.Renumber(i.end)
	t.Append(step, c.Time)
	if t.commits = append(t.commits, i); t.options.RecordIndex && !c.IsCompaction() {
		t.index.commit(t, task, c)
	}
	return nil
}

// slices gives the files that each new base file replaces, the old one first. These must be all that
// its group has, but for the logs that have come while a compaction ran.
func (t *Table) slices(c layout.Commit) (map[formats.Shard][]*formats.File, error) {
	replaced := map[formats.Shard][]*formats.File{}
	for _, f := range c.Remove {
		replaced[f.Shard] = append(replaced[f.Shard], f)
	}
	written, count := map[formats.Shard]bool{}, 0
	for _, f := range c.Add {
		if !f.Kind.HoldsRows() || written[f.Shard] || f.Kind == formats.Log && !t.options.MergeOnRead {
			return nil, errors.New("a Hudi commit gives a file group one base file or, in a merge-on-read table, one log")
		}
		written[f.Shard] = true
		for _, old := range t.Current().Files(f.Shard) {
			if isLater := c.IsCompaction() && old.MaxSeq > f.MaxSeq; f.Kind == formats.Data && !isLater {
				count++
			}
		}
	}
	if count != len(c.Remove) || slices.ContainsFunc(c.Remove, func(f *formats.File) bool { return !written[f.Shard] }) {
		return nil, errors.New("a Hudi commit removes just the files of the groups that get a new base file")
	}
	return replaced, nil
}

var engineFacts = map[string]string{"hudi.version": release.Hudi, "engine": "SPARK"}

func (w writer) commit(i *instant, c layout.Commit, replaced map[formats.Shard][]*formats.File) error {
	if len(w.commits) == 0 {
		file := w.properties()
		w.propertiesBytes = int64(len(file))
		if err := w.Put(propertiesPath, file, w.propertiesBytes, w.task, w.work); err != nil {
			return err
		}
	}
	if err := w.markPartitions(c.Add, i.begin); err != nil {
		return err
	}
	extra, operation, pending := maps.Clone(engineFacts), "UPSERT", commitAction
	extra["schema"] = avroSchema(w.Schema.Fields)
	var drafts [3]draft
	if c.IsCompaction() {
		operation, pending = "COMPACT", compactionAction
		drafts[0] = draft{compactionSchema, c.Add, func(files []*formats.File) object { return w.plan(files, replaced) }}
	} else {
		if w.options.MergeOnRead {
			i.action, pending = deltaAction, deltaAction
		}
		drafts[1] = draft{commitSchema, c.Add, func(files []*formats.File) object {
			return object{"partitionToWriteStats": entries(w.byPartition(files, emptyStat)), "operationType": operation}
		}}
	}
	drafts[2] = draft{commitSchema, c.Add, func(files []*formats.File) object {
		stats := w.byPartition(files, func(f *formats.File) any { return w.stat(f, replaced[f.Shard]) })
		if len(files) > 0 && !c.IsCompaction() {
			// The lab knows the changes of the commit, and not of each file.
			first, merged := stats[w.partitionFolder(files[0].Shard.Partition)][0].(object), w.task.Merged
			first["numInserts"], first["numUpdateWrites"] = merged.Inserted, merged.Updated
			if !w.options.MergeOnRead {
				first["numDeletes"] = merged.Deleted
			}
		}
		return object{"partitionToWriteStats": entries(stats), "compacted": c.IsCompaction(), "extraMetadata": entries(extra), "operationType": operation}
	}}
	return w.write(i, pending, drafts)
}

func (w writer) markPartitions(files []*formats.File, begin int64) error {
	marked := map[int]bool{}
	for _, f := range files {
		if partition := f.Shard.Partition; w.listed[partition] == 0 && !marked[partition] {
			marked[partition] = true
			folder := w.partitionFolder(partition)
			mark := fmt.Appendf(nil, "#partition metadata\ncommitTime=%s\npartitionDepth=%d\n", plane.Instant(begin), min(len(folder), 1))
			if err := w.Put(path.Join(folder, partitionMark), mark, int64(len(mark)), w.task, w.work); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) byPartition(files []*formats.File, entry func(*formats.File) any) map[string][]any {
	all := map[string][]any{}
	for _, f := range files {
		folder := t.partitionFolder(f.Shard.Partition)
		all[folder] = append(all[folder], entry(f))
	}
	return all
}

var counters = []string{
	"numWrites", "numDeletes", "numUpdateWrites", "totalWriteBytes", "totalWriteErrors", "totalLogRecords", "totalUpdatedRecordsCompacted", "numInserts",
	"totalLogBlocks", "totalCorruptLogBlock", "totalRollbackBlocks", "fileSizeInBytes", "totalLogFilesCompacted", "totalLogReadTimeMs", "totalLogSizeCompacted", "numUpdates",
}

// emptyStat is a group's entry in the workload profile of an inflight commit.
func emptyStat(f *formats.File) any {
	stat := object{"fileId": fileID(f.Shard), "prevCommit": plane.Instant(f.MaxSeq)}
	for _, name := range counters {
		stat[name] = int64(0)
	}
	return stat
}

func (t *Table) stat(f *formats.File, replaced []*formats.File) object {
	stat := emptyStat(f).(object)
	maps.Copy(stat, object{
		"path": f.Path, "partitionPath": t.partitionFolder(f.Shard.Partition), "numWrites": f.Rows - f.Tombstones, "numDeletes": f.Tombstones,
		"totalWriteBytes": f.SizeBytes, "fileSizeInBytes": f.SizeBytes,
		"runtimeStats": object{"totalScanTime": int64(0), "totalCreateTime": int64(0), "totalUpsertTime": int64(0)},
	})
	switch {
	case f.Kind == formats.Log:
		maps.Copy(stat, object{"logVersion": int32(1), "logOffset": int64(0), "baseFile": "", "logFiles": []string{path.Base(f.Path)}})
	case len(replaced) == 0:
		stat["prevCommit"] = "null"
	default:
		stat["prevCommit"], stat["prevBaseFile"] = plane.Instant(replaced[0].MaxSeq), path.Base(replaced[0].Path)
	}
	return stat
}

func (t *Table) plan(files []*formats.File, replaced map[formats.Shard][]*formats.File) object {
	operations := []any{}
	for _, f := range files {
		base, logs, logBytes := replaced[f.Shard][0], []string{}, 0.0
		for _, log := range replaced[f.Shard][1:] {
			logs, logBytes = append(logs, path.Base(log.Path)), logBytes+float64(log.SizeBytes)
		}
		readMB, writeMB := (float64(base.SizeBytes)+logBytes)/(1<<20), float64(base.SizeBytes)/(1<<20)
		operations = append(operations, object{
			"baseInstantTime": plane.Instant(base.MaxSeq), "deltaFilePaths": logs, "dataFilePath": path.Base(base.Path),
			"fileId": fileID(f.Shard), "partitionPath": t.partitionFolder(f.Shard.Partition),
			"metrics": entries(map[string]float64{
				"TOTAL_LOG_FILES": float64(len(logs)), "TOTAL_LOG_FILES_SIZE": logBytes,
				"TOTAL_IO_READ_MB": readMB, "TOTAL_IO_WRITE_MB": writeMB, "TOTAL_IO_MB": readMB + writeMB,
			}),
		})
	}
	return object{"operations": operations, "extraMetadata": entries(engineFacts), "version": int32(2), "missingSchedulePartitions": []string{}}
}
