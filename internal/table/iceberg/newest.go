package iceberg

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// naming is a way of numbering metadata files. Numbers of different ways cannot be compared: a
// catalog that takes a table over starts again at zero.
type naming uint8

const (
	hadoopNaming  naming = iota // v<N>
	catalogNaming               // <N>-<uuid>
	otherNaming
)

// metadataFile is a listed metadata file, and what its name and its first bytes say.
type metadataFile struct {
	store.Entry
	naming  naming
	version uint64
	// updatedMillis is zero if the file cannot be read, and so is sequence in format version 1.
	updatedMillis, sequence int64
}

var (
	metadataName = regexp.MustCompile(`^([^/.][^/]*?)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)
	numberedStem = regexp.MustCompile(`^(v?)(\d+)(?:-.*)?$`)
)

// SplitMetadataPath parts the location of a metadata file, with slashes, into its table's and its name.
func SplitMetadataPath(location string) (table, name string, isMetadata bool) {
	folder, name := path.Split(location)
	table, inFolder := strings.CutSuffix(folder, "/"+metadataFolder+"/")
	return table, name, inFolder && metadataName.MatchString(name)
}

// listMetadata returns the table's metadata files, oldest first.
func (r *reader) listMetadata() ([]metadataFile, error) {
	if r.listed != nil {
		return r.listed, nil
	}
	entries, err := r.store.List(metadataFolder)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		name := metadataName.FindStringSubmatch(strings.TrimPrefix(e.Path, metadataFolder+"/"))
		if name == nil {
			continue
		}
		f := metadataFile{Entry: e, naming: otherNaming}
		if stem := numberedStem.FindStringSubmatch(name[1]); stem != nil {
			f.naming = map[string]naming{"v": hadoopNaming, "": catalogNaming}[stem[1]]
			f.version, _ = strconv.ParseUint(stem[2], 10, 64) // too large a number gives the largest
		}
		r.readHead(&f)
		r.listed = append(r.listed, f)
	}
	slices.SortStableFunc(r.listed, func(a, b metadataFile) int {
		return cmp.Or(cmp.Compare(a.updatedMillis, b.updatedMillis), cmp.Compare(a.sequence, b.sequence),
			cmp.Compare(a.naming, b.naming), cmp.Compare(a.version, b.version))
	})
	return r.listed, nil
}

var (
	sequenceMember = regexp.MustCompile(`[{,]\s*"last-sequence-number"\s*:\s*(\d{1,18})\s*,`)
	updatedMember  = regexp.MustCompile(`[{,]\s*"last-updated-ms"\s*:\s*(\d{1,18})\s*,`)
)

// readHead looks in a file's first bytes, where Java puts its time and sequence number, before it
// reads the whole. Whole files add up to the square of the history's length.
func (r *reader) readHead(f *metadataFile) {
	const headBytes = 2 << 10
	if object, err := r.store.Open(f.Path, new(ledger.Work)); err == nil {
		head := make([]byte, min(f.SizeBytes, headBytes))
		n, _ := object.ReadAt(head, 0) // after a failure, the whole file is read
		_ = object.Close()
		number := func(member *regexp.Regexp) (value int64) {
			if match := member.FindSubmatch(head[:n]); match != nil {
				value, _ = strconv.ParseInt(string(match[1]), 10, 64) // 18 digits fit
			}
			return value
		}
		f.updatedMillis, f.sequence = number(updatedMember), number(sequenceMember)
	}
	if f.updatedMillis != 0 {
		return
	}
	if m, err := r.readMetadata(f.Path); err == nil {
		f.updatedMillis, f.sequence = m.UpdatedMillis, m.Sequence
	}
}

// locateNewest reads the metadata file that was written last, whatever its name, and whatever the hint says.
func (r *reader) locateNewest() error {
	files, err := r.listMetadata()
	if err != nil {
		return err
	}
	hinted, err := r.hinted(files)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return layout.ErrNoTable
	}
	newest := files[len(files)-1]
	r.path = newest.Path
	if r.metadata, err = r.readMetadata(r.path); err != nil {
		return err
	}
	// The highest number in each naming is newer after all if it follows that file: clocks can be off, or agree.
	for _, last := range lastOfEachNaming(files) {
		if last.Path == r.path {
			continue
		}
		m, err := r.readMetadata(last.Path)
		switch {
		case err != nil && (last.naming == newest.naming || last.updatedMillis == 0):
			return err // it may be the current one
		case err == nil && m.follows(r.path):
			newest, r.path, r.metadata = last, last.Path, m
		case last.naming == newest.naming && last.version > newest.version:
			r.uncounted.Add(fmt.Sprintf("%s has the highest number, but %s is newer and was read. Only the catalog knows which is current.", last.Path, r.path))
		}
	}
	if slices.ContainsFunc(files, func(f metadataFile) bool { return f != newest && f.sharesNumber(newest) }) {
		r.uncounted.Add("Some metadata files share a version number, and only the catalog knows which is current; " + r.path + " was read.")
	}
	// Readers go on from a hint that lags, as long as the names do.
	if hinted != nil && hinted.Path != r.path && (hinted.naming != hadoopNaming || newest.naming != hadoopNaming) {
		r.uncounted.Add(fmt.Sprintf("%s names %s, but %s is newer and was read. An engine that follows the hint sees an older table.", hintPath, hinted.Path, r.path))
	} else if newest.naming == otherNaming && len(files) > 1 {
		r.uncounted.Add(fmt.Sprintf("%s has no version number, and was read because it is newer than %s. Only the catalog knows which is current.",
			r.path, files[len(files)-2].Path))
	}
	return nil
}

func (f metadataFile) sharesNumber(other metadataFile) bool {
	return f.naming != otherNaming && f.naming == other.naming && f.version == other.version
}

func lastOfEachNaming(files []metadataFile) (last []metadataFile) {
	for _, n := range []naming{hadoopNaming, catalogNaming} {
		var highest *metadataFile
		for i, f := range files {
			if f.naming == n && (highest == nil || f.version >= highest.version) {
				highest = &files[i]
			}
		}
		if highest != nil {
			last = append(last, *highest)
		}
	}
	return last
}

// follows reports whether a table's log has an earlier metadata file.
func (m *tableMetadata) follows(earlier string) bool {
	return bytes.Contains(m.Log, []byte("/"+path.Base(earlier)+`"`))
}

// hinted finds the file that the version hint names by its number or its stem, if there is one. It is
// an error if the table's own numbers end before that of the hint, since the newest file is then lost.
func (r *reader) hinted(files []metadataFile) (*metadataFile, error) {
	data, err := r.store.Get(hintPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	hint := strings.TrimSpace(string(data))
	for i, f := range files {
		if stem := metadataName.FindStringSubmatch(path.Base(f.Path))[1]; stem == hint || stem == "v"+hint {
			return &files[i], nil
		}
	}
	version, err := strconv.ParseUint(hint, 10, 64)
	switch isLater := func(f metadataFile) bool { return f.naming != hadoopNaming || f.version > version }; {
	case err != nil && len(files) == 0:
		return nil, damaged(hintPath, errors.New("it names no metadata file"))
	case err == nil && !slices.ContainsFunc(files, isLater):
		return nil, damaged(fmt.Sprintf("%s/v%d.metadata.json", metadataFolder, version), fs.ErrNotExist)
	}
	return nil, nil
}

// locateAt reads one metadata file, and notes any that is newer.
func (r *reader) locateAt(file string) (err error) {
	if r.metadata, err = r.readMetadata(file); err != nil {
		return err
	}
	r.path = file
	files, err := r.listMetadata()
	if n := len(files); n > 0 && files[n-1].Path != file {
		r.uncounted.Add(files[n-1].Path + " is newer than the metadata file that was given, so files that count as unreferenced may be live.")
	}
	return err
}
