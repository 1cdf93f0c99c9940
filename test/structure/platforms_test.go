package structure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var platforms = flag.String("platforms", "", "check the command's types for these, as in 'windows/amd64 darwin/arm64'")

type importer func(path string) *types.Package

func (find importer) Import(path string) (*types.Package, error) { return find(path), nil }

// A build for another platform takes minutes. Checking the types, and only the declarations of other
// modules, takes seconds and finds a call that the platform lacks.
func TestTypesOnOtherPlatforms(t *testing.T) {
	if *platforms == "" {
		t.Skip("`make smoke` runs this")
	}
	for platform := range strings.FieldsSeq(*platforms) {
		system, arch, _ := strings.Cut(platform, "/")
		list := exec.Command("go", "list", "-C", root, "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap", "./cmd/wabench")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"), os.Stderr
		listed, err := list.Output()
		if err != nil {
			t.Fatalf("%s: %v", platform, err)
		}
		positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
		// Each package comes after those that it imports.
		for in := json.NewDecoder(bytes.NewReader(listed)); in.More(); {
			var p struct {
				ImportPath, Dir string
				GoFiles         []string
				ImportMap       map[string]string
			}
			if err := in.Decode(&p); err != nil {
				t.Fatal(err)
			} else if checked[p.ImportPath] != nil {
				continue
			}
			var files []*ast.File
			for _, name := range p.GoFiles {
				file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
				if err != nil {
					t.Fatal(err)
				}
				files = append(files, file)
			}
			config := types.Config{
				IgnoreFuncBodies: !strings.HasPrefix(p.ImportPath, module), Sizes: types.SizesFor("gc", arch),
				Importer: importer(func(path string) *types.Package { return checked[cmp.Or(p.ImportMap[path], path)] }),
			}
			if checked[p.ImportPath], err = config.Check(p.ImportPath, positions, files, nil); err != nil {
				t.Fatalf("%s: %v", platform, err)
			}
		}
	}
}
