package store

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Local is a Backend in the folder that it names.
type Local string

func (l Local) name(path string) string { return filepath.Join(string(l), filepath.FromSlash(path)) }

// draftEnding marks a file that is being written. It takes its name once it is whole, so that a
// process that is killed leaves no reader half of one.
const draftEnding = ".tmp"

// draft is such a file.
type draft struct {
	file     *os.File
	name     string
	writeErr error
	closed   bool
}

func (l Local) draft(path string) (*draft, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	name := l.name(path)
	file, err := os.OpenFile(name+draftEnding, flags, 0o644)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(name), 0o755); err == nil {
			file, err = os.OpenFile(name+draftEnding, flags, 0o644)
		}
	}
	if err != nil {
		return nil, err
	}
	return &draft{file: file, name: name}, nil
}

func (d *draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	d.writeErr = cmp.Or(d.writeErr, err)
	return n, err
}

func (d *draft) Close() error {
	if d.closed {
		return fs.ErrClosed
	}
	d.closed = true
	err := cmp.Or(d.writeErr, d.file.Close())
	if err == nil {
		err = os.Rename(d.file.Name(), d.name)
	}
	if err != nil {
		_ = os.Remove(d.file.Name()) // the caller has an error to report
	}
	return err
}

// abort implements aborter.
func (d *draft) abort() {
	d.writeErr = fs.ErrClosed
	_ = d.Close()
}

// Create implements Backend. It looks for the file once it has the draft, which keeps a second
// writer out.
func (l Local) Create(path string) (io.WriteCloser, error) {
	d, err := l.draft(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(d.name); !errors.Is(err, fs.ErrNotExist) {
		d.abort()
		return nil, cmp.Or(err, fs.ErrExist)
	}
	return d, nil
}

// Replace implements Backend.
func (l Local) Replace(path string, data []byte) error {
	d, err := l.draft(path)
	if err != nil {
		return err
	}
	_, _ = d.Write(data) // Close returns the error
	return d.Close()
}

// Get implements Backend.
func (l Local) Get(path string) ([]byte, error) { return os.ReadFile(l.name(path)) }

// List implements Backend.
func (l Local) List(folder string) (entries []Entry, err error) {
	err = fs.WalkDir(os.DirFS(string(l)), cmp.Or(folder, "."), func(path string, d fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && !d.IsDir() {
			if info, err = os.Stat(l.name(path)); err == nil && !info.IsDir() {
				entries = append(entries, Entry{path, info.Size(), info.ModTime()})
			}
		}
		// A table that is in use can lose a file while it is listed.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	slices.SortFunc(entries, byPath)
	return entries, err
}

func byPath(a, b Entry) int { return cmp.Compare(a.Path, b.Path) }

// Open implements Backend.
func (l Local) Open(path string) (Object, error) { return os.Open(l.name(path)) }

// Remove implements Backend.
func (l Local) Remove(path string) error { return os.Remove(l.name(path)) }
