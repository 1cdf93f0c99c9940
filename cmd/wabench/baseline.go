package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/compare/gate"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/reports"
	"github.com/wabench/wabench/simulator"
)

// baselineFlags compare a run with an earlier result.
type baselineFlags struct {
	gateFlags
	path string
	// These are set by readBaseline. baseline stays nil without the flag.
	baseline *simulator.Result
	options  gate.Options
}

func (f *baselineFlags) registerBaseline(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "baseline", "", "compare with `RESULT`, a file or an --out folder, and exit 3 on a regression")
	f.registerGate(cmd)
}

// readBaseline comes before any work, which a bad baseline would waste, and which may replace a
// good one.
func (f *runFlags) readBaseline(cmd *cobra.Command) (err error) {
	flags := cmd.Flags()
	if !flags.Changed("baseline") {
		if flags.Changed("tolerance") || flags.Changed("timed-tolerance") {
			return errors.New("a tolerance needs a --baseline to compare with")
		}
		if flags.Changed("metrics") {
			return errors.New("--metrics needs a --baseline to compare with")
		}
		return nil
	}
	if f.path == "" {
		return errors.New("--baseline names no result")
	}
	if f.options, err = f.limits(cmd); err != nil {
		return err
	}
	if f.baseline, err = reports.Load(f.path); err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	switch timed := f.options.TimedTolerance != nil; {
	case !f.baseline.Complete || len(f.baseline.Runs) == 0:
		return fmt.Errorf("--baseline: %s is incomplete, so nothing could pass against it", f.path)
	case timed && f.simulate:
		return errors.New("--timed-tolerance: simulate times no reads")
	case timed && !hasTimedFigures(f.baseline):
		return fmt.Errorf("--timed-tolerance: %s has no timed figures; use the result.json of a run on this machine", f.path)
	}
	if err := f.options.Check(f.baseline); err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	return nil
}

func hasTimedFigures(r *simulator.Result) bool {
	for name := range r.Runs[0].Metrics {
		if r.Definitions[name].Basis == metrics.Timed {
			return true
		}
	}
	return false
}

// compareWithBaseline adds the comparison to output that is for people. Output that is for a
// program stays as it is, and the comparison goes to standard error.
func (f *runFlags) compareWithBaseline(cmd *cobra.Command, result *simulator.Result) error {
	if f.baseline == nil {
		return nil
	}
	c := gate.Compare(f.baseline, result, f.options)
	to, printComparison := cmd.ErrOrStderr(), gate.Table
	if f.format == "table" || f.format == "markdown" {
		to, printComparison = cmd.OutOrStdout(), comparisonPrinters[f.format]
	} else if f.quiet && c.Passed && len(c.Differences) == 0 {
		return nil
	}
	fmt.Fprintln(to)
	if err := printComparison(to, c); err != nil {
		return failed(err)
	}
	if !c.Passed && slices.ContainsFunc([]string{f.out, filepath.Join(f.out, "result.json")}, f.isBaseline) {
		warn(cmd.ErrOrStderr(), []string{"this result has replaced its baseline, so the same command would now pass"})
	}
	return comparisonError(c)
}

func (f *baselineFlags) isBaseline(path string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(f.path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
