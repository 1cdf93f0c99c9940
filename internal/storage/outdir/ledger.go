package outdir

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

const (
	ledgerName    = ".wabench-files.json"
	ledgerVersion = 1
)

// ledger records what wabench made in one folder.
type ledger struct {
	dir     string
	Version int `json:"version"`
	// Files holds each file's SHA-256: two of them while the file is being replaced.
	Files map[string][]string `json:"files"`
	// Unfinished says that the files are those of work that ended early.
	Unfinished bool `json:"unfinished,omitempty"`
	// Tables holds the fingerprint of each kept table, by its label.
	Tables map[string]string `json:"kept,omitempty"`
}

func create(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot use %q as the output folder: %w", dir, err)
	}
	return nil
}

// openLedger creates dir and reads its ledger, which is empty in a folder that is new to wabench.
func openLedger(dir string) (*ledger, error) {
	if err := create(dir); err != nil {
		return nil, err
	}
	l := &ledger{dir: dir}
	data, err := os.ReadFile(l.path(ledgerName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		l.Version = ledgerVersion
	case err != nil:
		return nil, err
	case json.Unmarshal(data, l) != nil || l.Version != ledgerVersion:
		return nil, l.refuse(ledgerName, "is not a list of files that this version of wabench can read")
	}
	if l.Files == nil {
		l.Files = map[string][]string{}
	}
	if l.Tables == nil {
		l.Tables = map[string]string{}
	}
	return l, nil
}

func (l *ledger) save() error {
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(l.path(ledgerName), append(data, '\n'))
}

func (l *ledger) path(name string) string {
	return filepath.Join(l.dir, filepath.FromSlash(name))
}

func (l *ledger) refuse(name, why string) error {
	return fmt.Errorf("%s %s; move it, or choose another folder with --out", l.path(name), why)
}

// checkFile fails unless the file is absent or as wabench wrote it.
func (l *ledger) checkFile(name string) error {
	info, err := os.Lstat(l.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || len(l.Files[name]) == 0 {
		return l.refuse(name, "would be overwritten, and wabench did not write it")
	}
	data, err := os.ReadFile(l.path(name))
	if err != nil {
		return err
	}
	if !slices.Contains(l.Files[name], hash(data)) {
		return l.refuse(name, "would be overwritten, and has changed since wabench wrote it")
	}
	return nil
}

// checkFolder fails if something other than a folder has the name.
func (l *ledger) checkFolder(name string) error {
	if info, err := os.Stat(l.path(name)); err == nil && !info.IsDir() {
		return l.refuse(name, "is a file, and wabench needs a folder of that name")
	}
	return nil
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// temporaryName matches the files that replaceFile makes.
var temporaryName = regexp.MustCompile(`^\.wabench-[A-Z2-7]{26,}\.tmp$`)

// replaceFile leaves either the old content or the new at path, through a crash or a full disk.
func replaceFile(path string, data []byte) error {
	// os.CreateTemp would make a file that only its owner can read, whatever the umask.
	temp := filepath.Join(filepath.Dir(path), ".wabench-"+rand.Text()+".tmp")
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Join(err, os.Remove(temp)))
	}
	return nil
}
