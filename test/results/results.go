// Package results keeps what long tests measure: their tables, and their recordings of real engines.
package results

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"testing"
)

// Write replaces results/<name>.csv beside a test, whether or not the test's aims are met.
func Write(t *testing.T, name string, table [][]string) {
	t.Helper()
	var file bytes.Buffer
	if err := csv.NewWriter(&file).WriteAll(table); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join("results", name+".csv"), file.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}
