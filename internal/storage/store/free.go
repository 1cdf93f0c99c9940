//go:build linux || darwin || freebsd

package store

import (
	"path/filepath"
	"syscall"
)

// FreeBytes is the room at a location, which need not exist yet. It is not known for S3.
func FreeBytes(location string) (bytes float64, known bool) {
	p, err := parse(location)
	if err != nil || p.bucket != "" {
		return 0, false
	}
	for folder := p.folder; ; folder = filepath.Dir(folder) {
		var disk syscall.Statfs_t
		if syscall.Statfs(folder, &disk) == nil {
			return float64(disk.Bavail) * float64(disk.Bsize), true
		}
		if folder == filepath.Dir(folder) {
			return 0, false
		}
	}
}
