package store_test

import (
	"slices"
	"testing"

	"github.com/wabench/wabench/internal/storage/store"
)

func TestListFromLeavesOutEarlierNames(t *testing.T) {
	for _, backend := range []store.Backend{store.Memory{}, store.Local(t.TempDir())} {
		for _, path := range []string{"log/0/9", "log/1", "log/2.a", "log/3", "log/_x/0", "other"} {
			if err := backend.Replace(path, nil); err != nil {
				t.Fatal(err)
			}
		}
		s := store.New(backend)
		entries, err := s.ListFrom("log", "2")
		var got []string
		for _, e := range entries {
			got = append(got, e.Path)
		}
		if want := []string{"log/2.a", "log/3", "log/_x/0"}; err != nil || !slices.Equal(got, want) || s.Fetched().Lists != 1 {
			t.Errorf("%T: got %v in %d requests and error %v, want %v", backend, got, s.Fetched().Lists, err, want)
		}
	}
}
