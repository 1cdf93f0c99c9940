package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/wabench/wabench/internal/storage/scratch"
)

// FromStream is [From] for what can be read only once, such as standard input. It is saved first.
func FromStream(ctx context.Context, in io.Reader, o Options) (*Scenario, error) {
	folder, err := scratch.NewFolder("")
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Remove() }() // or a later sweep does
	path := filepath.Join(folder.Path, "stdin")
	saved := make(chan error, 1)
	go func() { saved <- copyTo(path, in) }() // an interrupt does not end a read
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-saved:
		if err != nil {
			return nil, fmt.Errorf("cannot save the input in the temporary folder: %w", err)
		}
	}
	shorten := strings.NewReplacer(path, "stdin").Replace
	s, err := From(ctx, path, o)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errors.New(shorten(err.Error())))
	}
	for i, warning := range s.Warnings {
		s.Warnings[i] = shorten(warning)
	}
	return s, nil
}

func copyTo(path string, in io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, in)
	return errors.Join(err, file.Close())
}
