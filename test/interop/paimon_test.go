package interop

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/avro/ocf"
)

// paimonManifestsMerged relies on every snapshot adding a manifest, and only a merge dropping one.
func paimonManifestsMerged(t *testing.T, dir string) bool {
	latest, err := os.ReadFile(filepath.Join(dir, "snapshot", "LATEST"))
	must(t, err)
	data, err := os.ReadFile(filepath.Join(dir, "snapshot", "snapshot-"+string(latest)))
	must(t, err)
	var snapshot struct {
		ID               int
		BaseManifestList string
	}
	must(t, json.Unmarshal(data, &snapshot))
	list, err := os.Open(filepath.Join(dir, "manifest", snapshot.BaseManifestList))
	must(t, err)
	defer list.Close()
	records, err := ocf.NewReader(list)
	must(t, err)
	for manifests := 0; ; manifests++ {
		var record any
		err := records.Decode(&record)
		if errors.Is(err, io.EOF) {
			return manifests < snapshot.ID-1
		}
		must(t, err)
	}
}
