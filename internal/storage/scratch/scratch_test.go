package scratch

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	parent := t.TempDir()
	filled := func() *Folder {
		f, err := NewFolder(parent)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(f.Path, "rows"), nil, 0o666))
		return f
	}
	live, killed := filled(), filled()
	users := filepath.Join(parent, "wabench-2026", workName)
	must(t, os.MkdirAll(users, 0o777))
	must(t, os.WriteFile(filepath.Join(users, "..", lockName), nil, 0o666))
	must(t, killed.lock.Unlock())

	must(t, filled().Remove())
	for path, want := range map[string]bool{filepath.Join(live.Path, "rows"): true, users: true, filepath.Dir(killed.Path): false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s exists: %t, want %t", path, err == nil, want)
		}
	}
	must(t, live.Remove())
	if left, _ := os.ReadDir(parent); len(left) != 1 {
		t.Errorf("left %v, want only the user's folder", left)
	}
}

func TestAFileHasNoName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	parent := t.TempDir()
	t.Setenv("TMPDIR", parent)
	f, err := NewFile("test")
	must(t, err)
	_, err = f.WriteString("rows")
	must(t, err)
	got := make([]byte, 4)
	_, err = f.ReadAt(got, 0)
	must(t, err)
	if left, _ := os.ReadDir(parent); len(left) != 0 || string(got) != "rows" {
		t.Errorf("read %q, and the folder holds %v", got, left)
	}
	must(t, f.Close())
}
