// Package scratch makes temporary files and folders that do not pile up when a process is killed.
//
// A folder is locked for as long as its process lives, and the next one that is made beside it
// removes it if nobody holds that lock. A file has no name from the start, where the system allows.
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

const (
	lockName = ".lock"
	// markName is made once the lock is held, so a folder that has it and no holder is abandoned.
	markName = ".wabench-scratch"
	workName = "work"
)

var folderName = regexp.MustCompile(`^wabench-\d+$`)

// Folder is a temporary folder.
type Folder struct {
	// Path is empty at first, and the caller's to fill, or to rename.
	Path string
	lock *flock.Flock
}

// NewFolder makes a folder in parent, or in the system's temporary folder if that is empty.
func NewFolder(parent string) (*Folder, error) {
	root, err := os.MkdirTemp(parent, "wabench-")
	if err != nil {
		return nil, err
	}
	f := at(root)
	// On a file system without locks the folder stays unmarked, and so is never swept.
	if locked, _ := f.lock.TryLock(); locked {
		err = os.WriteFile(filepath.Join(root, markName), nil, 0o600)
	}
	if err = errors.Join(err, os.Mkdir(f.Path, 0o777)); err != nil {
		return nil, errors.Join(err, f.Remove())
	}
	sweep(filepath.Dir(root))
	return f, nil
}

func at(root string) *Folder {
	return &Folder{filepath.Join(root, workName), flock.New(filepath.Join(root, lockName))}
}

// Remove removes the folder with all that it holds.
func (f *Folder) Remove() error {
	// The mark goes last, so that a removal that is cut short is taken up by a later sweep.
	err := os.RemoveAll(f.Path)
	if err = errors.Join(err, f.lock.Unlock()); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Dir(f.Path))
}

// sweep removes the abandoned folders that it can. The others are no concern of this process.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !folderName.MatchString(entry.Name()) {
			continue
		}
		root := filepath.Join(parent, entry.Name())
		if _, err := os.Lstat(filepath.Join(root, markName)); err != nil {
			continue
		}
		f := at(root)
		f.lock = flock.New(f.lock.Path(), flock.SetFlag(os.O_RDONLY)) // its owner may just be removing it
		if locked, _ := f.lock.TryLock(); locked {
			_ = f.Remove()
		}
	}
}
