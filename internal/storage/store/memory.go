package store

import (
	"bytes"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// Memory is a Backend in memory.
type Memory map[string]*bytes.Buffer

// Create implements Backend.
func (m Memory) Create(path string) (io.WriteCloser, error) {
	if m[path] != nil {
		return nil, fs.ErrExist
	}
	m[path] = new(bytes.Buffer)
	return struct {
		io.Writer
		noClose
	}{Writer: m[path]}, nil
}

// Replace implements Backend.
func (m Memory) Replace(path string, data []byte) error {
	m[path] = bytes.NewBuffer(bytes.Clone(data))
	return nil
}

// Get implements Backend.
func (m Memory) Get(path string) ([]byte, error) {
	if m[path] == nil {
		return nil, fs.ErrNotExist
	}
	return bytes.Clone(m[path].Bytes()), nil
}

// List implements Backend.
func (m Memory) List(folder string) (entries []Entry, _ error) {
	for path, file := range m {
		if folder == "" || strings.HasPrefix(path, folder+"/") {
			entries = append(entries, Entry{Path: path, SizeBytes: int64(file.Len())})
		}
	}
	slices.SortFunc(entries, byPath)
	return entries, nil
}

// Open implements Backend.
func (m Memory) Open(path string) (Object, error) {
	if m[path] == nil {
		return nil, fs.ErrNotExist
	}
	return struct {
		io.ReaderAt
		noClose
	}{ReaderAt: bytes.NewReader(m[path].Bytes())}, nil
}

// Remove implements Backend.
func (m Memory) Remove(path string) error {
	if m[path] == nil {
		return fs.ErrNotExist
	}
	delete(m, path)
	return nil
}

type noClose struct{}

func (noClose) Close() error { return nil }
