package iceberg

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

func (r *reader) readMetadata(path string) (*tableMetadata, error) {
	data, err := r.store.Get(path)
	if err != nil {
		return nil, err
	}
	m, err := parseMetadata(data)
	if err != nil {
		return nil, damaged(path, err)
	}
	return m, nil
}

func damaged(path string, err error) error { return fmt.Errorf("read %s: %w", path, err) }

// locate reads the current metadata file. A version hint can lag behind, so it holds only if the
// next version is missing (HadoopTableOperations.refresh).
func (r *reader) locate() error {
	hint, err := r.store.Get(hintPath)
	if errors.Is(err, fs.ErrNotExist) {
		return r.locateNewest()
	} else if err != nil {
		return err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(hint)))
	if err != nil {
		return r.locateNewest()
	}
	r.path = metadataPath(version)
	if r.metadata, err = r.readMetadata(r.path); errors.Is(err, fs.ErrNotExist) {
		return r.locateNewest() // it may be gzipped
	} else if err != nil {
		return err
	}
	if _, err = r.store.Get(metadataPath(version + 1)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return r.locateNewest()
}

// roots lists the places that the metadata takes the table to be in: its location, and any that
// it had when it wrote a manifest list.
func (m *tableMetadata) roots() []string {
	roots := []string{strings.TrimRight(withoutScheme(m.Location), "/") + "/"}
	for _, s := range m.Snapshots {
		list := withoutScheme(s.List)
		root, ok := strings.CutSuffix(list[:strings.LastIndexByte(list, '/')+1], "/"+metadataFolder+"/")
		if ok && !slices.Contains(roots, list[:len(root)+1]) {
			roots = append(roots, list[:len(root)+1])
		}
	}
	return roots
}

// withoutScheme makes s3a://b/t and s3://b/t the same, and file:/t, file:///t and /t.
func withoutScheme(uri string) string {
	if scheme, rest, ok := strings.Cut(uri, ":/"); ok && !strings.Contains(scheme, "/") {
		uri = rest
	}
	return strings.TrimLeft(uri, "/")
}

// relative returns a copy of a file's path within the table, or of its URI if it is outside.
func (r *reader) relative(uri string) (_ string, inside bool) {
	for _, root := range r.roots {
		if rest, ok := strings.CutPrefix(withoutScheme(uri), root); ok {
			if rest = strings.TrimLeft(rest, "/"); fs.ValidPath(rest) {
				return strings.Clone(rest), true
			}
		}
	}
	return strings.Clone(uri), false
}

// avroPath says where to read a manifest or a list. Nothing outside the store is ever opened.
func (r *reader) avroPath(uri string) string {
	if relative, inside := r.relative(uri); inside {
		return relative
	}
	return metadataFolder + "/" + path.Base(uri)
}
