package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/storage/outdir"
	"github.com/wabench/wabench/reports"
	"github.com/wabench/wabench/simulator"
)

type runFlags struct {
	scenarioFlags
	baselineFlags
	out, format, store string
	keep, quiet        bool
	simulate, force    bool
	exact, quick       bool
	verbose            bool
	seeds              int
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Run a scenario on real Parquet tables, and write a report",
		Long:  "Run a scenario, which is a file or a shipped name. The default is " + defaultScenario + ".",
		Example: `  wabench run hot-keys --systems paimon,dv
  wabench run orders.toml --set phases.steady.commit_every=5min --out out/five
  wabench run orders.toml --set sweep.table.file_size=64MB,128MB --seeds 3`,
		PreRun: collectAt(runGCPercent),
	}
	f.attach(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.store, "store", "", "write the tables under `URL`, a folder or s3://bucket/prefix (default a temporary folder)")
	flags.BoolVar(&f.keep, "keep", false, "keep the tables, in <store>/<label> or <out>/tables/<label>")
	return cmd
}

// attach gives a command what run and simulate share.
func (f *runFlags) attach(cmd *cobra.Command) {
	cmd.RunE = f.run
	f.register(cmd)
	f.registerBaseline(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the report to `DIR` (default out/<name>)")
	printers.register(cmd, &f.format)
	flags.IntVar(&f.seeds, "seeds", 1, "run `N` seeds, counting up from the scenario's")
	flags.BoolVar(&f.exact, "exact", false, "simulate every commit and every shard, also in the horizon")
	flags.BoolVar(&f.quick, "quick", false, "leave out the simulations that say what would change the recommendation")
	registerVerbose(cmd, &f.verbose)
	flags.BoolVar(&f.force, "force", false, "go on even if that is expected to fill the disk or to take more than an hour")
	flags.BoolVar(&f.quiet, "quiet", false, "show no progress; warnings and errors still appear")
	complete(cmd, "out", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	printResult, err := findPrinter(f.format, f.verbose)
	if err != nil {
		return err
	}
	if err := f.readBaseline(cmd); err != nil {
		return err
	}
	if f.seeds < 1 {
		return fmt.Errorf("--seeds must be at least 1, not %d", f.seeds)
	}
	s, err := f.load(cmd, args)
	if err != nil {
		return err
	}
	if f.out == "" {
		f.out = filepath.Join("out", s.Name)
	}
	stderr := cmd.ErrOrStderr()
	out, err := openOutput(f.out, stderr)
	if err != nil {
		return err
	}
	defer out.close()
	bar := &progress{label: s.Name, to: stderr}
	saved := &checkpoints{dir: f.out, stderr: stderr}
	options := simulator.Options{Simulate: f.simulate, Exact: f.exact, Strict: f.strict, Store: f.store, Keep: f.keep, Seeds: f.seeds, Checkpoint: saved.save}
	options.WhatIf = !f.quick && f.baseline == nil && f.format != "baseline"
	if !f.quiet {
		options.Progress = bar.update
	}
	if f.keepsInOut() {
		options.Store = outdir.TablesIn(f.out)
	}
	lab, err := simulator.NewContext(cmd.Context(), s, options)
	if err != nil {
		return err
	}
	preview := lab.Preview()
	warn(stderr, preview.Warnings)
	if !f.force {
		if err := (guard{options.Store, "wabench simulate", f.quiet}).check(cmd.Context(), stderr, lab); err != nil {
			return err
		}
	}
	if err := out.claim(cmd.Context(), reports.Writes, f.keptInOut(preview)...); err != nil {
		return err
	}

	result, err := lab.Run(cmd.Context())
	bar.close()
	if result == nil && errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("--store: %w", err)
	} else if result == nil {
		return failed(err)
	}
	warn(stderr, result.Warnings[len(preview.Warnings):])
	if err != nil {
		unsaved := saveReport(cmd.Context(), stderr, f.out, result)
		if unsaved == nil {
			fmt.Fprintln(stderr, "The finished runs are in", filepath.Join(f.out, "report.html"))
		}
		return failed(errors.Join(err, unsaved))
	}
	// The result is printed even if it cannot be saved, and the other way round.
	if err := errors.Join(saveReport(cmd.Context(), stderr, f.out, result), printResult(cmd.OutOrStdout(), result)); err != nil {
		return failed(err)
	}
	regressions := f.compareWithBaseline(cmd, result)
	if !f.quiet {
		fmt.Fprintln(stderr, "\nReport:", filepath.Join(f.out, "report.html"))
	}
	return errors.Join(regressions, checkError(result))
}

func (f *runFlags) keepsInOut() bool { return f.keep && f.store == "" }

// keptInOut lists the labels of the tables that go to --out.
func (f *runFlags) keptInOut(preview *simulator.Result) (labels []string) {
	if !f.keepsInOut() {
		return nil
	}
	for _, run := range preview.Runs {
		labels = append(labels, run.Label)
	}
	return labels
}

func warn(w io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(w, "warning:", warning)
	}
}

func checkError(result *simulator.Result) error {
	var failures []error
	for _, c := range result.Checks {
		if !c.Passed {
			value, limit := metrics.TellApart(c.Value, c.Limit, result.Definitions[c.Metric].Unit)
			why := cmp.Or(c.Problem, "got "+value+", limit "+limit)
			failures = append(failures, fmt.Errorf("check failed: %s: %s: %s%s", c.Label, c.Expect, why, where(result.Sweep, c.Point)))
		}
	}
	if len(failures) == 0 {
		return nil
	}
	return exitError{exitCheckFailed, errors.Join(failures...)}
}

// where names a point of a sweep, and is empty without one.
func where(sweep []simulator.Axis, point map[string]any) string {
	if len(sweep) == 0 {
		return ""
	}
	var terms []string
	for _, axis := range sweep {
		terms = append(terms, fmt.Sprintf("%s = %v", axis.Path, point[axis.Path]))
	}
	return " (where " + strings.Join(terms, " and ") + ")"
}
