package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/text/suggest"
	"github.com/wabench/wabench/reports"
	"github.com/wabench/wabench/simulator"
)

// formats are the ways to print a T, by name.
type formats[T any] map[string]func(io.Writer, T) error

var printers = formats[*simulator.Result]{
	"table":    reports.Table,
	"json":     reports.JSON,
	"csv":      reports.CSV,
	"markdown": reports.Markdown,
	"bench":    reports.Bench,
	"github":   reports.GitHub,
	"baseline": reports.Baseline,
}

func (f formats[T]) names() []string { return slices.Sorted(maps.Keys(f)) }

// register gives a command --format.
func (f formats[T]) register(cmd *cobra.Command, chosen *string) {
	cmd.Flags().StringVar(chosen, "format", "table", "print as `FORMAT`: "+strings.Join(f.names(), ", "))
	complete(cmd, "format", cobra.FixedCompletions(f.names(), cobra.ShellCompDirectiveNoFileComp))
}

func (f formats[T]) find(name string) (func(io.Writer, T) error, error) {
	printer, ok := f[name]
	if !ok {
		return nil, fmt.Errorf("--format: unknown format %q%s", name, suggest.Hint(name, f.names()))
	}
	return printer, nil
}

func registerVerbose(cmd *cobra.Command, verbose *bool) {
	cmd.Flags().BoolVar(verbose, "verbose", false, "print every table, and not only the first screen")
}

// findPrinter gives the first screen in place of the whole table, unless that is asked for.
func findPrinter(format string, verbose bool) (func(io.Writer, *simulator.Result) error, error) {
	if format == "table" && !verbose {
		return reports.FirstScreen, nil
	}
	return printers.find(format)
}
