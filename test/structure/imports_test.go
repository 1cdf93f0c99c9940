// Package lint tests the boundaries between packages that the compiler does not.
package lint

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

const (
	module = "github.com/wabench/wabench/"
	root   = "../.."
)

// imports lists what a package imports outside its tests and the standard library. This module's
// packages, dir among them, are named from its root.
func imports(t *testing.T, dir string) (paths []string) {
	pkg, err := build.ImportDir(filepath.Join(root, dir), 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") {
			paths = append(paths, strings.TrimPrefix(path, module))
		}
	}
	return paths
}

func within(path, tree string) bool { return strings.HasPrefix(path+"/", tree+"/") }

// A strategy that could reach a row would not run on counts alone.
func TestStrategiesImportOnlyTheContract(t *testing.T) {
	err := filepath.WalkDir(filepath.Join(root, "formats"), func(dir string, entry fs.DirEntry, err error) error {
		if sources, _ := filepath.Glob(filepath.Join(dir, "*.go")); err != nil || !entry.IsDir() || len(sources) == 0 {
			return err
		}
		dir, err = filepath.Rel(root, dir)
		for _, path := range imports(t, dir) {
			if !within(path, "formats") {
				t.Errorf("%s imports %s", dir, path)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// An oracle that shared code with what it checks would share its mistakes.
func TestOracleIsIndependent(t *testing.T) {
	forbidden := []string{"formats", "internal/plane", "internal/table/layout", "internal/systems/compact", "internal/storage/parquetfile", "internal/storage/vector"}
	for queue := []string{"internal/sim/oracle"}; len(queue) > 0; queue = queue[1:] {
		for _, path := range imports(t, queue[0]) {
			for _, tree := range forbidden {
				if within(path, tree) {
					t.Errorf("the oracle reaches %s through %s", path, queue[0])
				}
			}
			if first, _, _ := strings.Cut(path, "/"); !strings.Contains(first, ".") {
				queue = append(queue, path)
			}
		}
	}
}
