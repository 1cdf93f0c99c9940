package storetest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/wabench/wabench/internal/storage/store"
)

// ErrInjected is the error of a [Faulty] backend.
var ErrInjected = errors.New("injected fault")

// Fault is a way for a change to fail.
type Fault string

// The faults.
const (
	// Refused fails one change, which has no effect.
	Refused Fault = "refused"
	// Unanswered fails one change after it has taken effect, as when an answer is lost.
	Unanswered Fault = "unanswered"
	// Outage refuses a change and all that follow it, so nothing can be undone. The files are then
	// as a kill would leave them.
	Outage Fault = "outage"
)

// Faulty is a backend in memory that fails a chosen change: the writing, replacing or removal of a
// file. As in a folder or a bucket, a file appears when it is whole. Reads never fail.
type Faulty struct {
	store.Memory
	// Fault strikes the change of number At, which counts from zero. If it is empty, none does.
	Fault Fault
	At    int
	// Changes lists all that were tried.
	Changes []Change
}

// Change is "write", "replace" or "remove", and a path.
type Change struct{ Verb, Path string }

func (f *Faulty) try(c Change, apply func() error) error {
	number := len(f.Changes)
	f.Changes = append(f.Changes, c)
	switch {
	case f.Fault == Refused && number == f.At, f.Fault == Outage && number >= f.At:
		return ErrInjected
	case f.Fault == Unanswered && number == f.At:
		return errors.Join(apply(), ErrInjected)
	}
	return apply()
}

// Create implements [store.Backend].
func (f *Faulty) Create(path string) (io.WriteCloser, error) {
	if f.Memory[path] != nil {
		return nil, fs.ErrExist
	}
	return &faultyFile{backend: f, path: path}, nil
}

type faultyFile struct {
	bytes.Buffer
	backend *Faulty
	path    string
	closed  bool
}

func (f *faultyFile) Close() error {
	if f.closed {
		return fs.ErrClosed
	}
	f.closed = true
	return f.backend.try(Change{"write", f.path}, func() error { return f.backend.Memory.Replace(f.path, f.Bytes()) })
}

// Replace implements [store.Backend].
func (f *Faulty) Replace(path string, data []byte) error {
	return f.try(Change{"replace", path}, func() error { return f.Memory.Replace(path, data) })
}

// Remove implements [store.Backend].
func (f *Faulty) Remove(path string) error {
	return f.try(Change{"remove", path}, func() error { return f.Memory.Remove(path) })
}
