package outdir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// start does what a run with kept tables does, all but end.
func start(dir string, labels ...string) (f *Folder, warnings []string, err error) {
	if f, err = Open(dir); err != nil {
		return nil, nil, err
	}
	if err = f.Claim(isReport); err == nil {
		warnings, err = f.Tables(labels)
	}
	for i := 0; i < len(labels) && err == nil; i++ {
		data := filepath.Join(TablesIn(dir), labels[i], "data")
		err = errors.Join(os.MkdirAll(data, 0o777), os.WriteFile(filepath.Join(data, "a"), []byte("rows"), 0o666))
	}
	return f, warnings, err
}

func keep(dir string, labels ...string) error {
	f, _, err := start(dir, labels...)
	return errors.Join(err, f.Close())
}

func TestKeptTablesGiveWayToTheNext(t *testing.T) {
	dir := t.TempDir()
	folder := TablesIn(dir)
	must(t, keep(dir, "paimon", "cow"))
	put(t, folder, "sales/a", "mine")
	wantError(t, keep(dir, "paimon", "sales"), "tables/sales would be overwritten")
	wantFiles(t, folder, map[string]string{"paimon/data/a": "rows", "cow/data/a": "rows", "sales/a": "mine"})

	must(t, keep(dir, "paimon"))
	wantFiles(t, folder, map[string]string{"paimon/data/a": "rows", "sales/a": "mine"})

	// The place of a table that was removed is free for the user.
	put(t, folder, "cow/data/a", "mine")
	must(t, keep(dir, "dv"))
	wantFiles(t, folder, map[string]string{"dv/data/a": "rows", "cow/data/a": "mine", "sales/a": "mine"})
}

func TestAChangedTableIsTheUsers(t *testing.T) {
	for name, change := range map[string]func(t *testing.T, table string){
		"new file":    func(t *testing.T, table string) { put(t, table, "data/notes.txt", "mine") },
		"edited file": func(t *testing.T, table string) { put(t, table, "data/a", "edited") },
		"new folder":  func(t *testing.T, table string) { must(t, os.Mkdir(filepath.Join(table, "empty"), 0o777)) },
		"new link":    func(t *testing.T, table string) { symlink(t, t.TempDir(), filepath.Join(table, "link")) },
		"moved behind a link": func(t *testing.T, table string) {
			moved := filepath.Join(t.TempDir(), "moved")
			must(t, os.Rename(table, moved))
			symlink(t, moved, table)
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			table := filepath.Join(TablesIn(dir), "cow")
			must(t, keep(dir, "cow"))
			change(t, table)
			before, _, err := fingerprint(table)
			must(t, err)
			wantError(t, keep(dir, "cow"), "tables/cow would be overwritten")
			must(t, keep(dir, "dv"))
			if after, _, err := fingerprint(table); after != before {
				t.Errorf("the table was touched (error: %v)", err)
			}
		})
	}
}

func TestTheTableOfAKilledRunIsMovedAside(t *testing.T) {
	dir := t.TempDir()
	for run := range 3 {
		f, warnings, err := start(dir, "cow")
		must(t, err)
		if len(warnings) != min(run, 1) {
			t.Errorf("run %d: got warnings %q", run, warnings)
		}
		if run == 0 {
			put(t, TablesIn(dir), "cow/notes.txt", "mine")
		}
		must(t, f.lock.Unlock())
	}
	wantFiles(t, TablesIn(dir), map[string]string{
		"cow/data/a": "rows", "cow~unfinished-1/data/a": "rows", "cow~unfinished-1/notes.txt": "mine", "cow~unfinished-2/data/a": "rows",
	})
}
