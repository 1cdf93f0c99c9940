package main

import (
	"context"
	"fmt"
	"io"

	"github.com/wabench/wabench/internal/storage/outdir"
)

// output is a command's hold on its --out. Its errors are bad input.
type output struct {
	folder *outdir.Folder
	stderr io.Writer
}

// openOutput comes before any slow work, so that a second command on one folder stops at once.
func openOutput(dir string, stderr io.Writer) (output, error) {
	folder, err := outdir.Open(dir)
	return output{folder, stderr}, aboutOut(err)
}

// claim finds out before the work whether its files have a place, and the tables that it keeps there.
func (o output) claim(ctx context.Context, mayWrite func(name string) bool, tables ...string) error {
	if err := waitForMe(ctx); err != nil {
		return err
	}
	err := o.folder.Claim(mayWrite)
	if err == nil && len(tables) > 0 {
		var warnings []string
		warnings, err = o.folder.Tables(tables)
		warn(o.stderr, warnings)
	}
	return aboutOut(err)
}

func (o output) close() {
	if err := o.folder.Close(); err != nil {
		fmt.Fprintln(o.stderr, "warning: cannot record the kept tables, so the next run will not replace them:", err)
	}
}

func aboutOut(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--out: %w", err)
}
