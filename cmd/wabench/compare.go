package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/compare/gate"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/reports"
)

var comparisonPrinters = formats[*gate.Comparison]{"table": gate.Table, "json": gate.JSON, "markdown": gate.Markdown}

type compareFlags struct {
	gateFlags
	format string
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Compare two results, and fail if the new one is worse",
		Long: `Compare two results, each a result.json, a baseline or an --out folder. The exit code is 3 if a
counted or estimated figure got worse by more than the tolerance, if the workload differs, if a
system or a metric vanished, or if a result is incomplete. Of two inspections, the table's
present state is judged, and not its history.`,
		Example: `  wabench compare out/before out/after
  wabench compare baseline.json out/orders --tolerance 5% --format markdown
  wabench compare baseline.json out/orders --metrics write_amp,scan_est_ms`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("compare takes two results, the old one and the new; see `wabench compare --help`")
			}
			return nil
		},
		RunE: f.run,
	}
	f.registerGate(cmd)
	comparisonPrinters.register(cmd, &f.format)
	return cmd
}

func (f *compareFlags) run(cmd *cobra.Command, args []string) error {
	printComparison, formatErr := comparisonPrinters.find(f.format)
	limits, limitsErr := f.limits(cmd)
	before, beforeErr := reports.Load(args[0])
	after, afterErr := reports.Load(args[1])
	if err := errors.Join(formatErr, limitsErr, beforeErr, afterErr); err != nil {
		return err
	}
	if err := limits.Check(before); err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	c := gate.Compare(before, after, limits)
	if err := printComparison(cmd.OutOrStdout(), c); err != nil {
		return failed(err)
	}
	return comparisonError(c)
}

func comparisonError(c *gate.Comparison) error {
	if c.Passed {
		return nil
	}
	return exitError{exitCheckFailed, c.Err()}
}

// gateFlags set what a comparison judges, and its limits.
type gateFlags struct {
	tolerance, timedTolerance string
	metrics                   []string
}

func (f *gateFlags) registerGate(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.metrics, "metrics", []string{gate.All}, "judge only these metrics: `NAMES` with commas, headline or all")
	complete(cmd, "metrics", cobra.FixedCompletions([]string{gate.All, gate.Headline}, cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&f.tolerance, "tolerance", "2%", "let a counted or estimated figure get worse by `PERCENT`")
	flags.StringVar(&f.timedTolerance, "timed-tolerance", "",
		"also fail if a timed figure is significantly worse, by more than `PERCENT` (default never)")
	complete(cmd, "tolerance", cobra.NoFileCompletions)
	complete(cmd, "timed-tolerance", cobra.NoFileCompletions)
}

func (f *gateFlags) limits(cmd *cobra.Command) (limits gate.Options, err error) {
	limits.Metrics = strings.Fields(strings.Join(f.metrics, " "))
	if len(limits.Metrics) == 0 {
		return limits, errors.New("--metrics names no metric; give names with commas, headline or all")
	}
	if limits.Tolerance, err = parseTolerance("tolerance", f.tolerance); err != nil || !cmd.Flags().Changed("timed-tolerance") {
		return limits, err
	}
	timed, err := parseTolerance("timed-tolerance", f.timedTolerance)
	limits.TimedTolerance = &timed
	return limits, err
}

// parseTolerance, unlike a share, may exceed 100%. It refuses a bare "1", which would allow 100%
// where 1% was probably meant.
func parseTolerance(flag, text string) (float64, error) {
	figure, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := units.Number(figure)
	switch {
	case err != nil || value < 0 || !isPercent && value >= 1:
		return 0, fmt.Errorf("--%s: %q is not a percentage, like 2%%", flag, text)
	case isPercent:
		return strconv.ParseFloat(strconv.FormatFloat(value, 'f', -1, 64)+"e-2", 64) // Dividing would add digits.
	}
	return value, nil
}
