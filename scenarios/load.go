package scenarios

import (
	"cmp"
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wabench/wabench/internal/text/suggest"
)

const (
	extension = ".toml"
	// unnamed is the name of a scenario that has none, and no file to take one from.
	unnamed = "scenario"
)

//go:embed *.toml
var shipped embed.FS

// origin is what a Scenario remembers of where it came from.
type origin struct {
	root *node
	// everySystem holds the overrides of "systems.*", for entries that Select adds.
	everySystem []string
	dropped     []string
}

// Load reads the file at nameOrPath or, if there is none, the shipped scenario of that name.
// See [Parse] for sets and errors.
func Load(nameOrPath string, sets ...string) (*Scenario, error) {
	data, err := readFile(nameOrPath)
	if err == nil {
		return Parse(nameOrPath, data, sets...)
	}
	// A folder of results is often named after its scenario, and must not hide it.
	info, statErr := os.Stat(nameOrPath)
	if statErr != nil || info.IsDir() {
		if data, err := Source(nameOrPath); err == nil {
			return Parse(strings.ToLower(nameOrPath)+extension, data, sets...)
		}
	}
	at := position{file: nameOrPath}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, at.errorf("", "no such file or shipped scenario%s", missingHint(nameOrPath))
	case statErr == nil && info.IsDir():
		return nil, at.errorf("", "this is a folder; name a scenario file")
	}
	return nil, at.errorf("", "cannot read the file: %v", cmp.Or(errors.Unwrap(err), err))
}

// readFile stops just past the limit, which Parse then reports.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileBytes+1))
}

// missingHint looks among the files beside path, and then among the shipped scenarios.
func missingHint(path string) string {
	dir, base := filepath.Split(path)
	base = strings.TrimSuffix(base, extension)
	entries, _ := os.ReadDir(cmp.Or(dir, ".")) // A folder that cannot be listed has nothing to suggest.
	if near, ok := suggest.Nearest(base, stems(entries)); ok {
		return `; did you mean "` + dir + near + extension + `"?`
	}
	return suggest.Hint(base, Shipped())
}

func stems(entries []fs.DirEntry) (stems []string) {
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name(), extension); ok {
			stems = append(stems, stem)
		}
	}
	return stems
}

// Parse reads the text of a scenario. filename appears in errors, and gives the default name.
//
// Each of sets is a "path=value" override, such as "phases.steady.rate=1k/s", applied in order.
// One of a swept key takes it out of the sweep, and "sweep.table.rows=1M,10M" puts one in.
// The error joins one [*Error] for each mistake, by line.
func Parse(filename string, data []byte, sets ...string) (*Scenario, error) {
	root, syntaxErr := parseTOML(filename, data)
	if syntaxErr != nil {
		return nil, syntaxErr
	}
	var d decoder
	o := &origin{root: root}
	for _, set := range sets {
		d.override(root, set)
		path, _, _ := strings.Cut(set, "=")
		if keys := splitPath(path); len(keys) > 2 && strings.EqualFold(keys[0], "systems") && keys[1] == wordAll {
			o.everySystem = append(o.everySystem, set)
		}
	}
	_, base := filepath.Split(filename)
	s := d.decodeSwept(root, cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), unnamed))
	if err := join(d.errs); err != nil {
		return nil, err
	}
	s.origin = o
	return s, nil
}

// Shipped lists the names of the scenarios that are built in, in alphabetical order.
func Shipped() []string {
	entries, _ := shipped.ReadDir(".") // The root of an embedded tree is always there.
	return stems(entries)
}

// Source returns the text of a shipped scenario.
func Source(name string) ([]byte, error) {
	data, err := shipped.ReadFile(strings.ToLower(name) + extension)
	if err != nil {
		return nil, position{}.errorf("", "no shipped scenario is named %q%s", name, suggest.Hint(name, Shipped()))
	}
	return data, nil
}
