// Package storetest checks that a backend keeps the contract of [store.Backend].
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
)

// Contract runs each check on an empty backend of its own.
func Contract(t *testing.T, empty func(*testing.T) store.Backend) {
	for name, check := range map[string]func(*testing.T, store.Backend){
		"round trip": roundTrip, "no overwrite": noOverwrite, "replace": replace, "missing": missing,
		"ranges": ranges, "list": list, "discard": discard, "counts": counts,
	} {
		t.Run(name, func(t *testing.T) { check(t, empty(t)) })
	}
}

// Create writes a new file in pieces.
func Create(b store.Backend, path string, data []byte) error {
	file, err := b.Create(path)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(data, 70_000) {
		if _, err := file.Write(piece); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	return file.Close()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noise(sizeBytes int) []byte {
	data := make([]byte, sizeBytes)
	_, _ = rand.NewChaCha8([32]byte{byte(sizeBytes)}).Read(data) // it cannot fail
	return data
}

func wantFile(t *testing.T, b store.Backend, path string, want []byte) {
	t.Helper()
	got, err := b.Get(path)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("%s holds %d bytes that are not the %d written", path, len(got), len(want))
	}
}

func wantList(t *testing.T, b store.Backend, folder string, want ...string) {
	t.Helper()
	entries, err := b.List(folder)
	must(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprintf("%s %d", e.Path, e.SizeBytes))
	}
	if !slices.Equal(got, want) {
		t.Errorf("List(%q) = %q, want %q", folder, got, want)
	}
}

func roundTrip(t *testing.T, b store.Backend) {
	for path, sizeBytes := range map[string]int{"empty": 0, "data/day=a b%2F+é/file": 1, "large": 17 << 20} {
		must(t, Create(b, path, noise(sizeBytes)))
		wantFile(t, b, path, noise(sizeBytes))
	}
	wantList(t, b, "", "data/day=a b%2F+é/file 1", "empty 0", "large 17825792")
}

func noOverwrite(t *testing.T, b store.Backend) {
	must(t, Create(b, "a", []byte("first")))
	if err := Create(b, "a", []byte("second")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second Create: %v, want fs.ErrExist", err)
	}
	if err := store.New(b).Put("a", []byte("third"), 0, &ledger.Task{}, &ledger.Work{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Put: %v, want fs.ErrExist", err)
	}
	wantFile(t, b, "a", []byte("first"))
}

func replace(t *testing.T, b store.Backend) {
	for _, text := range []string{"a long one", "short"} {
		must(t, b.Replace("snapshot/LATEST", []byte(text)))
		wantFile(t, b, "snapshot/LATEST", []byte(text))
	}
	wantList(t, b, "", "snapshot/LATEST 5")
}

func missing(t *testing.T, b store.Backend) {
	must(t, Create(b, "gone", noise(1)))
	must(t, b.Remove("gone"))
	for _, path := range []string{"gone", "never/there"} {
		if _, err := b.Get(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Get(%q): %v, want fs.ErrNotExist", path, err)
		}
		object, err := b.Open(path)
		if err == nil {
			_, err = object.ReadAt(make([]byte, 1), 0)
			must(t, object.Close())
		}
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %q: %v, want fs.ErrNotExist", path, err)
		}
	}
	wantList(t, b, "")
	must(t, Create(b, "gone", noise(2)))
}

func ranges(t *testing.T, b store.Backend) {
	data := noise(1000)
	must(t, Create(b, "a", data))
	object, err := b.Open("a")
	must(t, err)
	for _, r := range []struct{ offset, length int }{{0, 1}, {0, 1000}, {1, 1}, {500, 100}, {992, 8}, {992, 9}, {0, 2000}, {1000, 1}, {5000, 1}, {3, 0}} {
		got := make([]byte, r.length)
		n, err := object.ReadAt(got, int64(r.offset))
		want := data[min(r.offset, len(data)):min(r.offset+r.length, len(data))]
		var wantErr error
		if len(want) < r.length {
			wantErr = io.EOF
		}
		if !bytes.Equal(got[:n], want) || !errors.Is(err, wantErr) {
			t.Errorf("ReadAt(%+v) = %d, %v; want %d bytes of the file, %v", r, n, err, len(want), wantErr)
		}
	}
	must(t, object.Close())
}

func list(t *testing.T, b store.Backend) {
	for i, path := range []string{"data/x/1", "data-old/2", "data.txt", "data/0", "data/x.y"} {
		must(t, Create(b, path, noise(i)))
	}
	wantList(t, b, "", "data-old/2 1", "data.txt 2", "data/0 3", "data/x.y 4", "data/x/1 0")
	wantList(t, b, "data", "data/0 3", "data/x.y 4", "data/x/1 0")
	wantList(t, b, "data/x", "data/x/1 0")
	wantList(t, b, "dat")
}

func discard(t *testing.T, b store.Backend) {
	s := store.New(b)
	w, err := s.Create("a", 0, &ledger.Task{}, &ledger.Work{})
	must(t, err)
	_, err = w.Write(noise(100_000))
	must(t, err)
	w.Discard()
	wantList(t, b, "")
	if s.StoredBytes() != 0 {
		t.Errorf("a discarded file counts %d bytes", s.StoredBytes())
	}
}

// counts checks that written less removed less overwritten is what the backend holds.
func counts(t *testing.T, b store.Backend) {
	s, random := store.New(b), rand.New(rand.NewPCG(1, 2))
	var task ledger.Task
	var work ledger.Work
	var goneBytes int64
	sizes := map[string]int64{}
	for step := range 100 {
		path, data := fmt.Sprint("folder/", random.IntN(10)), noise(random.IntN(9000))
		old, exists := sizes[path]
		goneBytes, sizes[path] = goneBytes+old, int64(len(data))
		switch {
		case random.IntN(3) == 0:
			must(t, s.Replace(path, data, 0, &task, &work))
		case exists:
			must(t, s.Remove([]string{path}))
			delete(sizes, path)
		default:
			must(t, s.Put(path, data, 0, &task, &work))
		}
		entries, err := b.List("")
		must(t, err)
		var heldBytes int64
		for _, e := range entries {
			heldBytes += e.SizeBytes
		}
		if s.StoredBytes() != heldBytes || work.WriteBytes-goneBytes != heldBytes || task.Written[0] != work.WriteBytes {
			t.Fatalf("step %d: the backend holds %d bytes; the store counts %d, with %d written (%d by the task) and %d gone",
				step, heldBytes, s.StoredBytes(), work.WriteBytes, task.Written[0], goneBytes)
		}
	}
}
