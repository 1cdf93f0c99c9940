// Package slow keeps the long tests out of `go test ./...`. Their names start with TestSlow, and `make slow` runs them.
package slow

import (
	"os"
	"testing"
)

// Only skips a test unless WABENCH_SLOW is set.
func Only(t *testing.T) {
	t.Helper()
	if os.Getenv("WABENCH_SLOW") == "" {
		t.Skip("takes long: make slow")
	}
}
