package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/reports"
)

type reportFlags struct {
	out, format string
	verbose     bool
}

func reportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report RESULT",
		Short: "Render a saved result again",
		Long:  "Print a saved result, which is a result.json or an --out folder. With --out, also write its report.",
		Example: `  wabench report out/orders --format markdown
  wabench report out/orders --format baseline > baseline.json
  wabench report result.json --out out/again`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("report takes one result; see `wabench report --help`")
			}
			return nil
		},
		RunE: f.run,
	}
	// There is no default folder, where an old result could replace the latest.
	cmd.Flags().StringVar(&f.out, "out", "", "write the report to `DIR` (default none)")
	complete(cmd, "out", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	printers.register(cmd, &f.format)
	registerVerbose(cmd, &f.verbose)
	return cmd
}

func (f *reportFlags) run(cmd *cobra.Command, args []string) error {
	printResult, err := findPrinter(f.format, f.verbose)
	if err != nil {
		return err
	}
	result, err := reports.Load(args[0])
	if err != nil {
		return err
	}
	warn(cmd.ErrOrStderr(), result.Warnings)
	if !result.Complete {
		warn(cmd.ErrOrStderr(), []string{"the result is incomplete"})
	}
	if f.out == "" {
		return failed(printResult(cmd.OutOrStdout(), result))
	}
	out, err := openOutput(f.out, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer out.close()
	if err := out.claim(cmd.Context(), reports.Writes); err != nil {
		return err
	}
	if err := errors.Join(saveReport(cmd.Context(), cmd.ErrOrStderr(), f.out, result), printResult(cmd.OutOrStdout(), result)); err != nil {
		return failed(err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "\nReport:", filepath.Join(f.out, "report.html"))
	return nil
}
