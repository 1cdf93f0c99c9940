package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/wabench/wabench/internal/storage/ledger"
)

// ListFrom is List without the files that sort before a name in the folder. It counts only
// those that it returns, since object stores can start a listing at any key.
func (s *Store) ListFrom(folder, name string) (entries []Entry, err error) {
	if local, ok := unguarded(s.backend).(Local); ok {
		entries, err = local.listFrom(folder, name)
	} else {
		entries, err = s.backend.List(folder)
	}
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", folder, err)
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Path < folder+"/"+name })
	s.fetched.Add(ledger.List(len(entries)))
	return entries, nil
}

// listFrom spares the earlier files their stat, which in a long log is most of a listing's time.
func (l Local) listFrom(folder, name string) (entries []Entry, _ error) {
	children, err := os.ReadDir(l.name(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, child := range children {
		if child.Name() < name && !child.IsDir() {
			continue
		}
		below, err := l.List(folder + "/" + child.Name()) // a file lists as itself
		if err != nil {
			return nil, err
		}
		entries = append(entries, below...)
	}
	slices.SortFunc(entries, byPath)
	return entries, nil
}
