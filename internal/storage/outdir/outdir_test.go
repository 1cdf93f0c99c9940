package outdir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(filepath.ToSlash(err.Error()), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// wantFiles compares everything under dir, the ledger aside, so it also finds temporary files.
func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || d.Name() == ledgerName || d.Name() == lockName {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(data)
		return err
	}))
	if !maps.Equal(got, want) {
		t.Fatalf("got files %v, want %v", got, want)
	}
}

func files(content string, names ...string) []File {
	var all []File
	for _, name := range names {
		all = append(all, File{name, func() ([]byte, error) { return []byte(content), nil }})
	}
	return all
}

func isReport(name string) bool {
	return slices.Contains([]string{
		"result.json", "series.csv", "scenario.toml", "report.html", "charts/write-amp.svg", "charts/read-scan-timed.png",
	}, name)
}

func claim(dir string) error {
	f, err := Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Claim(isReport), f.Close())
}

func write(dir string, files []File) error { return Write(dir, files, true) }

func TestUsersFilesAreNeverOverwritten(t *testing.T) {
	for _, name := range []string{
		"result.json", "series.csv", "scenario.toml", "report.html",
		"charts/write-amp.svg", "charts/read-scan-timed.png",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			put(t, dir, name, "mine")
			wantError(t, claim(dir), name+" would be overwritten")
			wantError(t, write(dir, files("new", "charts/lag.svg", name)), name)
			wantFiles(t, dir, map[string]string{name: "mine"})
		})
	}
}

func TestAnEditedFileIsTheUsers(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, files("old", "result.json", "scenario.toml")))
	must(t, claim(dir))
	put(t, dir, "scenario.toml", "edited")
	wantError(t, claim(dir), "scenario.toml would be overwritten, and has changed")
	wantError(t, write(dir, files("new", "result.json", "scenario.toml")), "scenario.toml")
	wantFiles(t, dir, map[string]string{"result.json": "old", "scenario.toml": "edited"})
}

func TestWriteRemovesOnlyItsOwnStaleFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out", "orders")
	must(t, claim(dir))
	put(t, dir, "notes.txt", "mine")
	put(t, dir, "charts/slide.png", "mine")
	must(t, claim(dir))
	must(t, write(dir, files("old", "result.json", "charts/lag.svg", "charts/debt.svg")))
	put(t, dir, "charts/debt.svg", "edited")
	must(t, write(dir, files("new", "result.json")))
	wantFiles(t, dir, map[string]string{
		"result.json": "new", "notes.txt": "mine", "charts/slide.png": "mine", "charts/debt.svg": "edited",
	})
}

func TestAnyNameIsWrittenAndLaterRemoved(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, files("old", "tune.json", "tuned-lake.duckdb.sql", "charts/a-new-chart.webp")))
	wantFiles(t, dir, map[string]string{"tune.json": "old", "tuned-lake.duckdb.sql": "old", "charts/a-new-chart.webp": "old"})
	must(t, write(dir, files("new", "result.json")))
	wantFiles(t, dir, map[string]string{"result.json": "new"})
}

func TestAFailedWriteNeverMixesRuns(t *testing.T) {
	broken := func(name string) File {
		return File{name, func() ([]byte, error) { return nil, errors.New("no ink") }}
	}
	dir := t.TempDir()
	must(t, write(dir, files("old", "result.json", "report.html")))

	wantError(t, write(dir, []File{broken("result.json")}), "result.json: no ink")
	wantFiles(t, dir, map[string]string{"result.json": "old", "report.html": "old"})

	wantError(t, write(dir, append(files("new", "result.json"), broken("report.html"))), "no ink")
	wantFiles(t, dir, map[string]string{"result.json": "new"})
	must(t, claim(dir))
}

func TestThingsInTheWay(t *testing.T) {
	for name, want := range map[string]string{
		"charts":             "charts is a file",
		"report.html/inside": "report.html would be overwritten",
		ledgerName:           ledgerName + " is not a list of files",
	} {
		dir := t.TempDir()
		put(t, dir, name, "mine")
		wantError(t, claim(dir), want)
	}
	dir := t.TempDir()
	put(t, dir, "out", "mine")
	wantError(t, claim(filepath.Join(dir, "out")), "as the output folder")
}

func TestNamesStayInside(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	put(t, parent, "keep/file", "mine")
	put(t, dir, ledgerName, `{"version": 1, "files": {"../keep/file": ["`+hash([]byte("mine"))+`"]},
		"kept": {"../../keep": "unsealed", "..": "unsealed"}}`)
	wantError(t, write(dir, files("new", "charts/read-../../../x-amp.svg")), "not a name inside the output folder")
	for _, label := range []string{"", ".", "..", "a/b", `a\b`, "../x"} {
		wantError(t, keep(dir, label), "cannot name a folder")
	}
	must(t, write(dir, files("new", "result.json")))
	must(t, keep(dir))
	wantFiles(t, parent, map[string]string{"keep/file": "mine", "out/result.json": "new"})
}

func TestTheLastCompleteResultOutlastsUnfinishedOnes(t *testing.T) {
	dir := t.TempDir()
	must(t, Write(dir, files("part", "result.json"), false))
	must(t, Write(dir, files("more", "result.json"), false))
	wantFiles(t, dir, map[string]string{"result.json": "more"})
	must(t, write(dir, files("whole", "result.json", "report.html")))
	for _, content := range []string{"part", "more"} {
		must(t, Write(dir, files(content, "result.json"), false))
		wantFiles(t, dir, map[string]string{"result.json": content, "previous-result.json": "whole"})
	}
	must(t, write(dir, files("new", "result.json")))
	wantFiles(t, dir, map[string]string{"result.json": "new"})
}

func TestOneCommandAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	first, err := Open(dir)
	must(t, err)
	// Both have started before the folder exists.
	second, err := Open(dir)
	must(t, err)
	must(t, first.Claim(isReport))
	wantError(t, second.Claim(isReport), "in use by another wabench")
	must(t, second.Close())
	_, err = Open(dir)
	wantError(t, err, "in use by another wabench")
	must(t, first.Close())
	must(t, claim(dir))
}

func TestClaimRemovesTheDraftsOfAKilledWriter(t *testing.T) {
	dir, draft := t.TempDir(), ".wabench-"+rand.Text()+".tmp"
	for _, name := range []string{draft, "charts/" + draft, ".wabench-notes.tmp"} {
		put(t, dir, name, "half")
	}
	must(t, claim(dir))
	wantFiles(t, dir, map[string]string{".wabench-notes.tmp": "half"})
}

func TestLinksAreNeitherFollowedNorReplaced(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	must(t, write(dir, files("same", "result.json", "series.csv")))
	put(t, elsewhere, "series.csv", "same")
	link := filepath.Join(dir, "series.csv")
	must(t, os.Remove(link))
	symlink(t, filepath.Join(elsewhere, "series.csv"), link)
	wantError(t, claim(dir), "series.csv would be overwritten")
	must(t, write(dir, files("new", "result.json")))
	wantFiles(t, dir, map[string]string{"result.json": "new", "series.csv": "same"})
}

func symlink(t *testing.T, target, link string) {
	t.Helper()
	if err := os.Symlink(target, link); err != nil {
		t.Skip("no links here:", err)
	}
}
