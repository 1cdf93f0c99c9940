package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/wabench/wabench/internal/storage/outdir"
	"github.com/wabench/wabench/reports"
	"github.com/wabench/wabench/simulator"
)

// saveReport saves a result in any case, but does not keep Ctrl-C waiting for its charts.
func saveReport(ctx context.Context, stderr io.Writer, dir string, result *simulator.Result) error {
	err := reports.SaveContext(ctx, dir, result)
	if errors.Is(err, context.Canceled) {
		fmt.Fprintf(stderr, "Result: %s\nFor its report: wabench report %s --out %[2]s\n", filepath.Join(dir, "result.json"), dir)
		return ctx.Err()
	}
	return err
}

// saveUnfinished saves result.json alone.
func saveUnfinished(dir string, result *simulator.Result) error {
	return outdir.Write(dir, []outdir.File{{Name: "result.json", Content: func() ([]byte, error) {
		var b bytes.Buffer
		err := reports.JSON(&b, result)
		return b.Bytes(), err
	}}}, false)
}
