package hudi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/wabench/wabench/internal/plane"
)

const (
	historyFolder = timelineFolder + "/history"
	// So many files of one layer of the history are merged into one of the next
	// (hoodie.timeline.compaction.batch.size), and so many of its manifests are kept.
	layerFiles, keptManifests = 10, 3
)

// archivedRow is HoodieLSMTimelineInstant.
type archivedRow struct {
	Begin    string `parquet:"instantTime,optional"`
	End      string `parquet:"completionTime,optional"`
	Action   string `parquet:"action,optional"`
	Metadata []byte `parquet:"metadata,optional"`
	Plan     []byte `parquet:"plan,optional"`
	Version  int32  `parquet:"version"`
}

// archive is the history that has left the active timeline (LSMTimelineWriter).
type archive struct {
	// files come oldest first, so their layers descend.
	files     []archiveFile
	manifests []stored
	version   int
}

type archiveFile struct {
	stored
	layer       int
	first, last int64
	// rows are kept for encoding the next layer.
	rows []archivedRow
}

func (a *archive) listed() int { return len(a.files) + len(a.manifests) + min(a.version, 1) }

// archivable lowers a count of the oldest commits until none of them began after one that stays, or
// that is still to complete. A reader takes all that began before the active timeline for committed.
func (w writer) archivable(commits int, pinned int64) int {
	firstKept := slices.MinFunc(w.commits[commits:], func(a, b *instant) int { return cmp.Compare(a.begin, b.begin) }).begin
	for commits > 0 && (w.commits[commits-1].end > pinned || w.commits[commits-1].end > firstKept) {
		commits--
		firstKept = min(firstKept, w.commits[commits].begin)
	}
	return commits
}

// archiveOld trims the active timeline. It never takes a commit that the cleaner still keeps.
func (w writer) archiveOld(pinned int64) error {
	least := max(w.options.MinCommits, w.options.CommitsRetained+1)
	if len(w.commits) <= least+w.options.MaxCommits-w.options.MinCommits {
		return nil
	}
	commits := w.archivable(len(w.commits)-least, pinned)
	if commits == 0 {
		return nil
	}
	cleans, _ := slices.BinarySearchFunc(w.cleans, w.commits[commits].begin, func(i *instant, begin int64) int { return cmp.Compare(i.begin, begin) })
	cleans = max(min(cleans, len(w.cleans)-1), 0) // the last one says what is left
	old := slices.Concat(w.commits[:commits], w.cleans[:cleans])
	slices.SortFunc(old, func(a, b *instant) int { return cmp.Compare(a.begin, b.begin) })

	file := archiveFile{first: old[0].begin, last: old[len(old)-1].begin}
	var gone []stored
	var wholeBytes, sampleBytes int64
	for _, i := range old {
		plan, done := i.files[0], i.completed()
		file.rows = append(file.rows, archivedRow{plane.Instant(i.begin), plane.Instant(i.end), i.action, done.data, plan.data, 1})
		wholeBytes, sampleBytes = wholeBytes+plan.sizeBytes+done.sizeBytes, sampleBytes+int64(len(plan.data)+len(done.data))
		w.work.Add(done.read())
		gone = append(gone, i.files[:]...)
	}
	if err := w.putArchive(file, float64(wholeBytes)/float64(sampleBytes)); err != nil {
		return err
	}
	w.commits, w.cleans, w.uncleaned = w.commits[commits:], w.cleans[cleans:], w.uncleaned-commits
	for n := len(w.archive.files) - layerFiles; n >= 0 && w.archive.files[n].layer == w.archive.files[n+layerFiles-1].layer; n = len(w.archive.files) - layerFiles {
		layer := w.archive.files[n:]
		merged := archiveFile{layer: layer[0].layer + 1, first: layer[0].first, last: layer[layerFiles-1].last}
		for _, f := range layer {
			merged.rows, merged.sizeBytes, gone = append(merged.rows, f.rows...), merged.sizeBytes+f.sizeBytes, append(gone, f.stored)
			w.work.Add(f.read())
		}
		w.archive.files = w.archive.files[:n]
		if err := w.putArchive(merged, 1); err != nil {
			return err
		}
	}
	if err := w.putManifest(); err != nil {
		return err
	}
	if a := &w.archive; len(a.manifests) > keptManifests {
		gone, a.manifests = append(gone, a.manifests[0]), a.manifests[1:]
	}
	return w.remove(gone...)
}

// putArchive stores a file. Its rows may be samples, which stand for so many times their size.
func (w writer) putArchive(file archiveFile, times float64) error {
	var data bytes.Buffer
	if file.rows != nil {
		if err := parquet.Write(&data, file.rows, parquet.Compression(&parquet.Gzip), parquet.DataPageVersion(1), parquet.SkipPageBounds("metadata"), parquet.SkipPageBounds("plan")); err != nil {
			return err
		}
		file.sizeBytes = int64(float64(data.Len()) * times)
	}
	file.path = fmt.Sprintf("%s/%s_%s_%d.parquet", historyFolder, plane.Instant(file.first), plane.Instant(file.last), file.layer)
	if len(file.rows) > w.Store.Sample(0) {
		file.rows = nil // a merged file is sized as the sum of its parts
	}
	w.archive.files = append(w.archive.files, file)
	return w.Put(file.path, data.Bytes(), file.sizeBytes, w.task, w.work)
}

func (w writer) putManifest() error {
	a := &w.archive
	var files []object
	for _, f := range a.files {
		files = append(files, object{"fileName": path.Base(f.path), "fileLen": f.sizeBytes})
	}
	data, err := json.MarshalIndent(object{"files": files}, "", "  ")
	if err != nil {
		return err
	}
	a.version++
	manifest := stored{path: historyFolder + "/manifest_" + strconv.Itoa(a.version), sizeBytes: int64(len(data))}
	a.manifests = append(a.manifests, manifest)
	if err := w.Put(manifest.path, data, manifest.sizeBytes, w.task, w.work); err != nil {
		return err
	}
	return w.Overwrite(historyFolder+"/_version_", []byte(strconv.Itoa(a.version)), w.task, w.work)
}
