// Package outdir manages the folder that a run writes to.
//
// The folder may be one that a user keeps other things in, so nothing is overwritten or removed
// unless a hidden ledger there shows that wabench made it. The ledger knows a file by its hash:
// once edited, the file is the user's. A lock keeps a second command out of a folder that is in use.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const (
	chartsFolder   = "charts"
	previousPrefix = "previous-"
)

// subfolders are those that files go to.
var subfolders = []string{".", chartsFolder}

// isInside reports whether a name stays in the folder, whatever a ledger or a scenario holds.
func isInside(name string) bool {
	return fs.ValidPath(name) && filepath.IsLocal(name) && slices.Contains(subfolders, path.Dir(name))
}

// Folders lists the folders that a report in dir writes to.
func Folders(dir string) []string { return []string{dir, filepath.Join(dir, chartsFolder)} }

// File is one file of a report.
type File struct {
	// Name is relative to the folder, with forward slashes.
	Name string
	// Content is called when the file's turn comes, so a failure spares the files before it.
	Content func() ([]byte, error)
}

// Write puts files in dir, in order and each one whole or not at all, in place of those of an
// earlier call. It writes nothing if any of them would overwrite a file that is not wabench's.
//
// The first file is the result, which the others are made from. If that is not complete, the last
// one that was stays beside it as previous-<name>, until another is.
func Write(dir string, files []File, complete bool) error {
	l, err := openFor(dir, files)
	if err != nil {
		return err
	}
	result := files[0].Name
	keep := []string{result}
	if !complete {
		if err := l.keepPrevious(result); err != nil {
			return err
		}
		keep = append(keep, previousPrefix+result)
	}
	if err := l.writeAll(files[:1]); err != nil {
		return err
	}
	l.Unfinished = !complete
	// The earlier files go as soon as the first new one is safe, so that a later failure does not
	// leave an old report beside a new result.
	if err := errors.Join(l.removeAllBut(keep), l.save()); err != nil {
		return err
	}
	return l.writeAll(files[1:])
}

// keepPrevious copies a complete result that is about to give way to one that is not.
func (l *ledger) keepPrevious(name string) error {
	data, err := os.ReadFile(l.path(name))
	if l.Unfinished || errors.Is(err, fs.ErrNotExist) {
		l.Unfinished = true
		return nil
	}
	if err = errors.Join(err, l.checkFile(previousPrefix+name)); err == nil {
		err = l.write(previousPrefix+name, data)
	}
	l.Unfinished = true
	return err
}

// Add puts texts, by name, beside the files that [Write] has just written.
func Add(dir string, texts map[string]string) error {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		files = append(files, File{name, func() ([]byte, error) { return []byte(texts[name]), nil }})
	}
	l, err := openFor(dir, files)
	if err != nil {
		return err
	}
	return l.writeAll(files)
}

// openFor opens a folder's ledger, and fails unless all of the files may be written.
func openFor(dir string, files []File) (*ledger, error) {
	l, err := openLedger(dir)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if !isInside(f.Name) {
			return nil, fmt.Errorf("%q is not a name inside the output folder", f.Name)
		}
		if err := l.checkFolder(path.Dir(f.Name)); err != nil {
			return nil, err
		}
		if err := l.checkFile(f.Name); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *ledger) writeAll(files []File) error {
	for _, f := range files {
		data, err := f.Content()
		if err != nil {
			return fmt.Errorf("%s: %w", l.path(f.Name), err)
		}
		if err := l.write(f.Name, data); err != nil {
			return err
		}
	}
	return l.save()
}

// write records the new hash beside the old one first, so that the ledger knows the file
// whichever side of the rename a crash falls on.
func (l *ledger) write(name string, data []byte) error {
	sum := hash(data)
	l.Files[name] = append(l.Files[name], sum)
	if err := l.save(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.path(name)), 0o777); err != nil {
		return err
	}
	if err := replaceFile(l.path(name), data); err != nil {
		return err
	}
	l.Files[name] = []string{sum}
	return nil
}

// removeAllBut forgets every other recorded file, and removes those that are unchanged.
func (l *ledger) removeAllBut(keep []string) error {
	for _, name := range slices.Sorted(maps.Keys(l.Files)) {
		if slices.Contains(keep, name) {
			continue
		}
		if isInside(name) && l.checkFile(name) == nil {
			if err := os.Remove(l.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		delete(l.Files, name)
	}
	return nil
}
