package layout

import (
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
)

// Pin keeps the files of one snapshot past its expiry. Pins must be released oldest first.
type Pin struct {
	Number int64
	// garbage is the files that nothing else keeps.
	garbage  store.Garbage
	root     store.Garbage
	released bool
}

// Pin pins the current snapshot.
func (h *History) Pin() *Pin {
	pin := &Pin{Number: h.current.Number}
	if h.pins == nil {
		h.pins = map[string]*Pin{}
	}
	for _, shard := range h.current.Shards() {
		for _, f := range append(h.current.AllDeletes(shard), h.current.Files(shard)...) {
			h.pins[f.Path] = pin
		}
	}
	return pin
}

// Release deletes what only a pin kept.
func (h *History) Release(pin *Pin) error {
	pin.released = true
	return h.deleteFrom(&pin.root, &pin.garbage)
}

// DropPinned is [History.Drop] for a file that a pin may keep, and OwnPinned the same for [History.Own].
func (h *History) DropPinned(pin *Pin, path string, sizeBytes int64) {
	h.store.Condemn(h.retained[len(h.retained)-2].garbageOf(pin), path, sizeBytes, ledger.Metadata)
}

// OwnPinned is described at [History.DropPinned].
func (h *History) OwnPinned(pin *Pin, path string, sizeBytes int64) {
	h.store.Condemn(h.retained[len(h.retained)-1].garbageOf(pin), path, sizeBytes, ledger.Metadata)
}

// Keep is [History.OwnRoot] for the file by which readers find a pin.
func (h *History) Keep(pin *Pin, path string, sizeBytes int64) {
	h.store.Condemn(&pin.root, path, sizeBytes, ledger.Metadata)
}
