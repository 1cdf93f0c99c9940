package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// lockName is a file that stays. The lock on it is the system's, and ends with its process.
const lockName = ".wabench.lock"

// Folder is one command's hold on a folder.
type Folder struct {
	dir  string
	lock *flock.Flock
	// labels are those of the tables that are being written.
	labels []string
}

// Open fails if another command holds dir. It creates nothing, so it can come before all the work
// that may yet refuse a run. The caller must close the folder.
func Open(dir string) (*Folder, error) {
	f := &Folder{dir: dir, lock: flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o666))}
	if _, err := os.Stat(f.lock.Path()); err == nil {
		if err := f.hold(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Folder) hold() error {
	switch locked, err := f.lock.TryLock(); {
	case locked, errors.Is(err, errors.ErrUnsupported): // some network file systems have no locks
		return nil
	case err != nil:
		return fmt.Errorf("cannot use %q as the output folder: %w", f.dir, err)
	}
	return fmt.Errorf("%s is in use by another wabench; wait for it, or choose another folder with --out", f.dir)
}

// Claim creates the folder and holds it. It fails if the command may write a file there that
// wabench did not write before, or that has changed since. Kept tables are checked by [Folder.Tables].
func (f *Folder) Claim(mayWrite func(name string) bool) error {
	if err := create(f.dir); err != nil {
		return err
	}
	if err := f.hold(); err != nil {
		return err
	}
	l, err := openLedger(f.dir)
	if err != nil {
		return err
	}
	if err := l.checkFolder(chartsFolder); err != nil {
		return err
	}
	for _, folder := range subfolders {
		entries, err := os.ReadDir(l.path(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			switch name := path.Join(folder, entry.Name()); {
			case mayWrite(strings.TrimPrefix(name, previousPrefix)):
				err = l.checkFile(name)
			case entry.Type().IsRegular() && temporaryName.MatchString(entry.Name()):
				err = os.Remove(l.path(name)) // its writer was killed
			}
			if err != nil {
				return err
			}
		}
	}
	// Saving now shows up a folder that cannot be written before the run instead of after it.
	return l.save()
}

// Close records the kept tables as they are now, and lets go of the folder.
func (f *Folder) Close() error { return errors.Join(f.seal(), f.lock.Unlock()) }
