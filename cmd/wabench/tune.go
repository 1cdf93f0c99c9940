package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/command/tune"
	"github.com/wabench/wabench/internal/text/suggest"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

type tuneFlags struct {
	scenarioFlags
	options           tune.Options
	mode, out, format string
	quiet, force      bool
}

var (
	tunePrinters = formats[*tune.Result]{"table": tune.Table, "json": tune.JSON, "markdown": tune.Markdown}
	tuneModes    = []string{"run", "simulate"}
)

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [SCENARIO]",
		Short: "Find each system's best options, and print the statements that set them",
		Long: `Give each system the same number of tries at its main options, for the lowest cost or another
metric under the scenario's checks. Print default against tuned, the highest rate of changes
that each sustains, and statements to paste. The default scenario is ` + defaultScenario + ".",
		Example: `  wabench tune orders.toml
  wabench tune hot-keys --systems paimon,dv --minimize scan_est_ms
  wabench tune orders.toml --set 'checks=[{expect="scan_est_max_ms < 2 s"}]'`,
		RunE: f.run,
	}
	f.register(cmd)
	tunePrinters.register(cmd, &f.format)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Minimize, "minimize", "cost_month_usd", "search for the lowest `METRIC`")
	flags.StringVar(&f.mode, "mode", "simulate", "try candidates by `MODE`: simulate, or run on real rows")
	flags.IntVar(&f.options.Budget, "budget", 30, "try `N` candidates for each system")
	flags.IntVar(&f.options.Seeds, "seeds", 5, "confirm a winner on the `N` seeds after the scenario's")
	flags.IntVar(&f.options.MaxFactor, "max-factor", 65536, "try up to `N` times the scenario's rate of changes; 0 leaves that out")
	flags.StringVar(&f.out, "out", "", "write the tuned scenario and the statements to `DIR` (default out/<name>/tune)")
	flags.BoolVar(&f.quiet, "quiet", false, "show no progress; warnings and errors still appear")
	flags.BoolVar(&f.force, "force", false, "with --mode run, go on even if that is expected to fill the disk or to take more than an hour")
	complete(cmd, "mode", cobra.FixedCompletions(tuneModes, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "out", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (f *tuneFlags) check() error {
	within := func(flag string, n, least, most int) error {
		if n < least || n > most {
			return fmt.Errorf("--%s must be from %d to %d, not %d", flag, least, most, n)
		}
		return nil
	}
	if f.options.Simulate = f.mode == "simulate"; !f.options.Simulate && f.mode != "run" {
		return fmt.Errorf("--mode: unknown mode %q%s", f.mode, suggest.Hint(f.mode, tuneModes))
	}
	// One seed has no spread to tell a gain from.
	return errors.Join(within("budget", f.options.Budget, 0, 500), within("seeds", f.options.Seeds, 2, 100),
		within("max-factor", f.options.MaxFactor, 0, 1<<20))
}

func (f *tuneFlags) run(cmd *cobra.Command, args []string) error {
	printResult, err := tunePrinters.find(f.format)
	if err = errors.Join(err, f.check()); err != nil {
		return err
	}
	s, err := f.load(cmd, args)
	if err != nil {
		return err
	}
	if f.out == "" {
		f.out = filepath.Join("out", s.Name, "tune")
	}
	stderr := cmd.ErrOrStderr()
	out, err := openOutput(f.out, stderr)
	if err != nil {
		return err
	}
	defer out.close()
	bar := &progress{label: s.Name, to: stderr}
	if f.options.Strict, f.options.Fits = f.strict, f.fits; !f.quiet {
		f.options.Progress = bar.update
	}
	saved := &checkpoints{dir: f.out, stderr: stderr}
	f.options.Checkpoint = func(soFar *tune.Result) { saved.keep(func() error { return tune.Save(f.out, soFar) }) }
	tuner, err := tune.New(s, f.options)
	if err != nil {
		return err
	}
	warn(stderr, tuner.Warnings())
	if err := f.checkFitOfAll(cmd.Context(), stderr, s, tuner.Runs()); err != nil {
		return err
	}
	if err := out.claim(cmd.Context(), tuner.Writes); err != nil {
		return err
	}

	result, err := tuner.Run(cmd.Context())
	if bar.close(); errors.Is(err, tune.ErrNoFigure) {
		return err
	} else if result == nil {
		return failed(err)
	}
	warn(stderr, result.Warnings[len(tuner.Warnings()):])
	if err != nil {
		unsaved := tune.Save(f.out, result)
		if unsaved == nil {
			fmt.Fprintln(stderr, "The finished systems are in", filepath.Join(f.out, "tune.json"))
		}
		return failed(errors.Join(err, unsaved))
	}
	if err := errors.Join(tune.Save(f.out, result), printResult(cmd.OutOrStdout(), result)); err != nil {
		return failed(err)
	}
	if !f.quiet {
		fmt.Fprintf(stderr, "\nStatements: %s\nFor the report: wabench %s %s\n", f.out, f.mode, filepath.Join(f.out, "scenario.toml"))
	}
	var failures []error
	for _, system := range result.Systems {
		if system.Outcome == tune.Failing {
			failures = append(failures, fmt.Errorf("no acceptable setting: %s %s", system.Label, system.Tuned.Problem))
		}
	}
	if len(failures) > 0 {
		return exitError{exitCheckFailed, errors.Join(failures...)}
	}
	return nil
}

// checkFitOfAll takes a search to be so many runs of the scenario as written.
func (f *tuneFlags) checkFitOfAll(ctx context.Context, stderr io.Writer, s *scenarios.Scenario, runs int) error {
	if f.options.Simulate || f.force {
		return nil
	}
	lab, err := simulator.New(s, simulator.Options{Seeds: runs})
	if err != nil {
		return err
	}
	return guard{instead: "--mode simulate", quiet: f.quiet}.check(ctx, stderr, lab)
}

// fits guards each candidate too, since one can write far more than the default.
func (f *tuneFlags) fits(ctx context.Context, lab *simulator.Lab) (bool, error) {
	if f.force {
		return true, nil
	}
	err := guard{}.check(ctx, io.Discard, lab)
	if _, broke := errors.AsType[exitError](err); broke {
		return false, err
	}
	return err == nil, nil
}
