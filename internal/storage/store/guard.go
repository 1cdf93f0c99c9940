package store

import (
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
)

var errShut = errors.New("the run has ended")

// Guard is a backend that knows which files were written through it, and that another goroutine can
// shut. So a run can be cleared away while its work is still busy with something in memory.
type Guard struct {
	backend Backend

	// lock is held for the length of each change.
	lock    sync.Mutex
	shut    bool
	open    map[*guardedFile]bool
	written map[string]bool
}

// NewGuard wraps a backend.
func NewGuard(backend Backend) *Guard {
	return &Guard{backend: backend, open: map[*guardedFile]bool{}, written: map[string]bool{}}
}

func (g *Guard) change(apply func() error) error {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.shut {
		return errShut
	}
	return apply()
}

// Shut gives up the files that are being written, and refuses every later change.
func (g *Guard) Shut() {
	_ = g.change(func() error { // it may be shut already
		for file := range g.open {
			file.discard()
		}
		g.shut = true
		return nil
	})
}

// Clear shuts the guard, and removes the files that were written through it.
func (g *Guard) Clear() error {
	g.Shut()
	return removeAll(g.backend, slices.Sorted(maps.Keys(g.written)))
}

// Create implements Backend.
func (g *Guard) Create(path string) (io.WriteCloser, error) {
	file := &guardedFile{guard: g, path: path}
	err := g.change(func() (err error) {
		if file.file, err = g.backend.Create(path); err == nil {
			g.open[file] = true
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

type guardedFile struct {
	guard *Guard
	path  string
	file  io.WriteCloser
}

func (f *guardedFile) Write(p []byte) (n int, err error) {
	err = f.guard.change(func() (err error) {
		n, err = f.file.Write(p)
		return err
	})
	return n, err
}

// Close leaves a file that fails among the open ones, to be discarded.
func (f *guardedFile) Close() error {
	return f.guard.change(func() error {
		err := f.file.Close()
		if err == nil {
			delete(f.guard.open, f)
			f.guard.written[f.path] = true
		}
		return err
	})
}

// abort implements aborter.
func (f *guardedFile) abort() {
	_ = f.guard.change(func() error { // if the guard is shut, that has discarded it
		f.discard()
		return nil
	})
}

func (f *guardedFile) discard() {
	delete(f.guard.open, f)
	discard(f.guard.backend, f.path, f.file)
}

// Replace implements Backend. A file counts as written even if that fails, since it may have landed.
func (g *Guard) Replace(path string, data []byte) error {
	return g.change(func() error {
		g.written[path] = true
		return g.backend.Replace(path, data)
	})
}

// Remove implements Backend.
func (g *Guard) Remove(path string) error {
	return g.change(func() error {
		err := g.backend.Remove(path)
		if err == nil {
			delete(g.written, path)
		}
		return err
	})
}

// Open implements Backend.
func (g *Guard) Open(path string) (Object, error) { return g.backend.Open(path) }

// Get implements Backend.
func (g *Guard) Get(path string) ([]byte, error) { return g.backend.Get(path) }

// List implements Backend.
func (g *Guard) List(folder string) ([]Entry, error) { return g.backend.List(folder) }

// unguarded returns the backend itself, for reading.
func unguarded(backend Backend) Backend {
	if g, ok := backend.(*Guard); ok {
		return g.backend
	}
	return backend
}
