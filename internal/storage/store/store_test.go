package store_test

import (
	"path/filepath"
	"testing"

	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/storage/store/storetest"
)

func TestLocal(t *testing.T) {
	storetest.Contract(t, func(t *testing.T) store.Backend { return store.Local(filepath.Join(t.TempDir(), "table")) })
}

func TestGuard(t *testing.T) {
	storetest.Contract(t, func(t *testing.T) store.Backend { return store.NewGuard(store.Local(t.TempDir())) })
}

func TestMemory(t *testing.T) {
	storetest.Contract(t, func(*testing.T) store.Backend { return store.Memory{} })
}
