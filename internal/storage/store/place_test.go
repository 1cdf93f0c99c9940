package store_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
)

func noError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func vacant(t *testing.T, location string) *store.Place {
	t.Helper()
	p, err := store.Vacant(t.Context(), location)
	noError(t, err)
	return p
}

func TestOneRunToAPlace(t *testing.T) {
	location := filepath.Join(t.TempDir(), "table")
	first, second := vacant(t, location), vacant(t, location)
	noError(t, first.Claim())
	lost := second.Claim()
	noError(t, second.Release())
	_, late := store.Vacant(t.Context(), location)
	for _, err := range []error{lost, late} {
		if !errors.Is(err, fs.ErrExist) || !strings.Contains(err.Error(), location+" is in use by another run") {
			t.Errorf("got %v, want the place to be in use", err)
		}
	}
	noError(t, first.Release(), vacant(t, location).Claim())
}

func TestClearingSparesWhatOthersMade(t *testing.T) {
	root := t.TempDir()
	at := func(path string) string { return filepath.Join(root, filepath.FromSlash(path)) }
	noError(t, os.MkdirAll(at("disk/theirs"), 0o777))
	if err := os.Symlink(at("disk"), at("link")); err != nil {
		t.Skip("no links here:", err)
	}
	for _, name := range []string{"link", "new"} {
		p := vacant(t, at(name))
		noError(t, p.Claim())
		guard := store.NewGuard(p.Backend)
		s := store.New(guard)
		for _, path := range []string{"theirs/a", "ours/deep/b", "ours/gone"} {
			noError(t, s.Put(path, nil, 0, new(ledger.Task), new(ledger.Work)))
		}
		noError(t, p.Backend.Remove("ours/gone"))
		unfinished, err := guard.Create("ours/unfinished")
		noError(t, err)
		if name == "link" {
			noError(t, os.WriteFile(at("link/ours/notes.txt"), nil, 0o666))
		}
		noError(t, guard.Clear(), p.Release())
		if _, err := guard.Create("late"); err == nil || unfinished.Close() == nil {
			t.Error("a write after the end succeeded")
		}
	}
	var left []string
	noError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		left = append(left, path)
		return err
	}))
	if want := []string{".", "disk", "disk/ours", "disk/ours/notes.txt", "disk/theirs", "link"}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

func TestALocalFileAppearsWhole(t *testing.T) {
	local := store.Local(t.TempDir())
	file, err := local.Create("snapshot")
	noError(t, err)
	_, err = file.Write([]byte("half"))
	noError(t, err)
	if _, err := local.Get("snapshot"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading an open file: %v, want fs.ErrNotExist", err)
	}
	if _, err := local.Create("snapshot"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second writer: %v, want fs.ErrExist", err)
	}
	noError(t, file.Close())
	_, err = local.Get("snapshot")
	noError(t, err)
}
