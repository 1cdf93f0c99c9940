package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sync/errgroup"
)

// s3Removers is how many objects are removed at a time. One by one, the files of a short run would
// keep Ctrl-C waiting for minutes.
const s3Removers = 32

// RemoveFolder removes the files below a folder, whoever wrote them, but not the claim on a [Place].
func RemoveFolder(backend Backend, folder string) error {
	files, err := backend.List(folder)
	var paths []string
	for _, file := range files {
		if file.Path != claimName {
			paths = append(paths, file.Path)
		}
	}
	return errors.Join(err, removeAll(backend, paths))
}

// removeAll stops at the first failure. A file that is gone already is none.
func removeAll(backend Backend, paths []string) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(1)
	if _, remote := backend.(*s3); remote {
		group.SetLimit(s3Removers)
	}
	for _, path := range paths {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := backend.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("remove %s: %w", path, err)
			}
			return nil
		})
	}
	return group.Wait()
}
