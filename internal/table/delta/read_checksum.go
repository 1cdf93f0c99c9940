package delta

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// totals sum up some live files.
type totals struct{ files, sizeBytes, deletedRows int64 }

// count adds a file, or with a sign of -1 takes it away. It ignores nil.
func (t *totals) count(f *fileAction, sign int64) {
	if f == nil {
		return
	}
	if t.files, t.sizeBytes = t.files+sign, t.sizeBytes+sign*f.Size; f.DeletionVector != nil {
		t.deletedRows += sign * f.DeletionVector.Cardinality
	}
}

// totalsAfter gives those of a version, from the reader's state and what [reader.touched] took from it.
func (r *reader) totalsAfter(version int64, touched *state, a *actions) totals {
	if r.state.version == version {
		return r.state.totals
	}
	after := touched.clone()
	after.totals = r.state.totals
	after.apply(a)
	return after.totals
}

// checkWhole looks for a commit that was cut off at the end of a line, which is still good JSON.
// The version's checksum file can prove that. Without one, the commit's own metrics can suggest it.
func (r *reader) checkWhole(version int64, a *actions, got totals) error {
	commit, path := logPath(version, commitEnding), logPath(version, checksumEnding)
	if _, listed := r.log.commits[version]; !listed {
		return nil
	}
	if !r.log.checksums[version] {
		if a.lacksFiles() {
			r.note("%s has fewer files than its commitInfo counts. If it was cut short, the figures are wrong.", commit)
		}
		return nil
	}
	data, err := r.store.Get(path)
	if err != nil {
		return err
	}
	var want struct{ NumFiles, TableSizeBytes, NumDeletedRecordsOpt *int64 }
	if json.NewDecoder(bytes.NewReader(data)).Decode(&want) != nil {
		r.note("%s cannot be read, so its version was not checked against it.", path)
		return nil
	}
	differs := func(recorded *int64, counted int64) bool { return recorded != nil && *recorded != counted }
	if differs(want.NumFiles, got.files) || differs(want.TableSizeBytes, got.sizeBytes) || differs(want.NumDeletedRecordsOpt, got.deletedRows) {
		return fmt.Errorf("%s: the log up to here gives %d files of %d bytes with %d deleted rows, which is not what %s records",
			commit, got.files, got.sizeBytes, got.deletedRows, path)
	}
	return nil
}

func (a *actions) lacksFiles() bool {
	m := a.metrics()
	added := max(m["numfiles"], m["numaddedfiles"], m["numfilesadded"], m["numtargetfilesadded"])
	removed := max(m["numremovedfiles"], m["numfilesremoved"], m["numtargetfilesremoved"])
	return added > int64(len(a.adds)+len(a.changes)) && !a.addsAllRows(m) || removed > int64(len(a.removes))
}

// addsAllRows reports whether the added files may hold all the rows that were written. Spark also counts
// the file of a task without rows, which it does not add.
func (a *actions) addsAllRows(metrics map[string]int64) bool {
	written, counted := metrics["numoutputrows"]
	if !counted {
		return false
	}
	for _, add := range a.adds {
		var stats struct{ NumRecords *int64 }
		if json.Unmarshal([]byte(add.Stats), &stats) != nil || stats.NumRecords == nil {
			return true
		}
		written -= *stats.NumRecords
	}
	return written <= 0
}
