// Package structure tests the boundaries between packages that the compiler does not.
package structure

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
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

// layers lists the tree from the bottom up. A package imports only its own layer and those before it.
var layers = [][]string{
	{"internal/text"}, {"internal/stats"}, {"internal/storage"}, {"formats"}, {"scenarios"}, {"internal/workload", "workloads"},
	{"internal/plane"}, {"internal/table"}, {"internal/engine"}, {"internal/systems"}, {"internal/sim"}, {"simulator"},
	{"internal/compare"}, {"reports"}, {"internal/command"}, {"cmd"}, {"test"},
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(trees []string) bool {
		return slices.ContainsFunc(trees, func(tree string) bool { return within(path, tree) })
	})
}

// packages lists the folders of a tree that hold Go source of this module.
func packages(t *testing.T, tree string) (dirs []string) {
	err := filepath.WalkDir(filepath.Join(root, tree), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == root {
			return err
		}
		if modules, _ := filepath.Glob(filepath.Join(path, "go.mod")); modules != nil || entry.Name()[0] == '.' || entry.Name() == "testdata" {
			return fs.SkipDir
		}
		dir, err := filepath.Rel(root, path)
		if sources, _ := filepath.Glob(filepath.Join(path, "*.go")); sources != nil {
			dirs = append(dirs, filepath.ToSlash(dir))
		}
		return err
	})
	if err != nil || len(dirs) == 0 {
		t.Fatalf("%d packages in %s, and error %v", len(dirs), tree, err)
	}
	return dirs
}

func TestImportsRunDownwards(t *testing.T) {
	for _, dir := range packages(t, ".") {
		if layerOf(dir) < 0 {
			t.Errorf("%s is in no layer", dir)
		}
		for _, path := range imports(t, dir) {
			if layerOf(path) > layerOf(dir) {
				t.Errorf("%s imports %s, which is above it", dir, path)
			}
		}
	}
}

// A strategy that could reach a row would not run on counts alone.
func TestStrategiesImportOnlyTheContract(t *testing.T) {
	for _, dir := range packages(t, "formats") {
		for _, path := range imports(t, dir) {
			if !within(path, "formats") {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}

// An oracle that shared code with what it checks would share its mistakes.
func TestOracleIsIndependent(t *testing.T) {
	forbidden := []string{"formats", "workloads", "internal/workload", "internal/plane", "internal/table", "internal/systems", "internal/storage/parquetfile", "internal/storage/vector"}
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
