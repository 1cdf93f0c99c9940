//go:build !(linux || darwin || freebsd)

package store

// FreeBytes is not known on this system.
func FreeBytes(string) (bytes float64, known bool) { return 0, false }
