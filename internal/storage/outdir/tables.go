package outdir

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	tablesFolder = "tables"
	// unsealed stands for the fingerprint of a table whose run has not ended.
	unsealed = "unsealed"
)

// TablesIn is the folder that holds the kept tables, each under its label.
func TablesIn(dir string) string { return filepath.Join(dir, tablesFolder) }

// Tables makes room in a claimed folder for the kept tables of these labels, and removes those of
// earlier runs. It fails, and removes nothing, if a label's place is taken by something else.
//
// A table in which anything has been added or changed is the user's as a whole, since their files
// may refer to the others. That cannot be told of one that a killed run left, so it is moved out of
// the way, with a warning.
func (f *Folder) Tables(labels []string) (warnings []string, _ error) {
	l, err := openLedger(f.dir)
	if err != nil {
		return nil, err
	}
	for _, label := range labels {
		if err := l.checkTable(label); err != nil {
			return nil, err
		}
	}
	for _, label := range slices.Sorted(maps.Keys(l.Tables)) {
		switch place := l.tablePath(label); {
		case !isPlainName(label) || !isFolder(place):
		case l.Tables[label] == unsealed:
			aside, err := moveAside(place)
			if err != nil {
				return warnings, err
			}
			warnings = append(warnings, fmt.Sprintf("a run that did not end left %s, which is now %s and can be removed", place, aside))
		case l.checkTable(label) != nil:
			continue
		default:
			if err := os.RemoveAll(place); err != nil {
				return warnings, err
			}
		}
		delete(l.Tables, label)
	}
	for _, label := range labels {
		l.Tables[label] = unsealed
	}
	if err := l.save(); err != nil {
		return warnings, err
	}
	f.labels = labels
	return warnings, os.MkdirAll(TablesIn(f.dir), 0o777)
}

func moveAside(place string) (aside string, _ error) {
	for n := 1; ; n++ {
		aside = fmt.Sprintf("%s~unfinished-%d", place, n) // no label has a tilde
		if _, err := os.Lstat(aside); err != nil {
			return aside, os.Rename(place, aside)
		}
	}
}

func (f *Folder) seal() error {
	if len(f.labels) == 0 {
		return nil
	}
	l, err := openLedger(f.dir)
	if err != nil {
		return err
	}
	for _, label := range f.labels {
		if !isFolder(l.tablePath(label)) {
			delete(l.Tables, label)
		} else if l.Tables[label], _, err = fingerprint(l.tablePath(label)); err != nil {
			return err
		}
	}
	f.labels = nil
	return l.save()
}

// fingerprint sums up the names, sizes and times of all that a folder holds, and names its newest file.
func fingerprint(folder string) (sum, newest string, _ error) {
	all := sha256.New()
	var latest time.Time
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if fmt.Fprintf(all, "%q %v", name, entry.Type()); entry.IsDir() {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if fmt.Fprintln(all, info.Size(), info.ModTime().UnixNano()); info.ModTime().After(latest) {
			newest, latest = name, info.ModTime()
		}
		return nil
	})
	return hex.EncodeToString(all.Sum(nil)), newest, err
}

func (l *ledger) tablePath(label string) string { return l.path(path.Join(tablesFolder, label)) }

// checkTable fails unless a label's place is free, or may be made so.
func (l *ledger) checkTable(label string) error {
	if !isPlainName(label) {
		return fmt.Errorf("the label %q cannot name a folder", label)
	}
	if err := l.checkFolder(tablesFolder); err != nil {
		return err
	}
	name, recorded := path.Join(tablesFolder, label), l.Tables[label]
	switch _, err := os.Lstat(l.path(name)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case recorded == "" || !isFolder(l.path(name)):
		return l.refuse(name, "would be overwritten, and wabench did not write it")
	case recorded == unsealed:
		return nil
	}
	sum, newest, err := fingerprint(l.path(name))
	if err == nil && sum != recorded {
		err = l.refuse(name, fmt.Sprintf("would be overwritten, and has changed since wabench wrote it (its newest file is %q)", newest))
	}
	return err
}

func isPlainName(name string) bool {
	return filepath.IsLocal(name) && name != "." && !strings.ContainsAny(name, `/\`)
}

// isFolder is false for a link to a folder, since wabench makes no links.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
