package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/simulator"
)

func checkCommand() *cobra.Command {
	var f scenarioFlags
	cmd := &cobra.Command{
		Use:   "check [SCENARIO]",
		Short: "Validate a scenario, and show how it is understood",
		Long: `Validate a scenario without running it. The output is the scenario with every default filled
in, followed by comments on the workload's size and each system's options. It is checked for
the command that its mode names: run or simulate.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := f.load(cmd, args)
			if err != nil {
				return err
			}
			lab, err := simulator.NewContext(cmd.Context(), s, simulator.Options{Simulate: s.Mode == "simulate", Strict: f.strict})
			if err != nil {
				return err
			}
			preview := lab.Preview()
			warn(cmd.ErrOrStderr(), preview.Warnings)
			_, err = cmd.OutOrStdout().Write(explain(preview))
			return failed(err)
		},
	}
	f.register(cmd)
	return cmd
}

// explain returns valid TOML, so that it can be saved and run.
func explain(preview *simulator.Result) []byte {
	s := preview.Scenario
	out := bytes.NewBuffer(s.TOML())
	for _, run := range preview.Runs[:len(s.Systems)] {
		validated := "not validated"
		if run.Validated != "" {
			validated = "validated against " + run.Validated
		}
		fmt.Fprintf(out, "\n# %s follows %s (%s), with:\n", run.Label, run.Follows, validated)
		for _, name := range slices.Sorted(maps.Keys(run.Options)) {
			fmt.Fprintf(out, "#   %s = %s\n", name, run.Options[name])
		}
	}
	fmt.Fprintln(out)
	for _, note := range preview.Notes {
		fmt.Fprintf(out, "# %s.\n", note)
	}
	if len(s.Sweep) > 0 {
		describeSweep(out, preview)
	} else {
		describeWorkload(out, preview)
	}
	fmt.Fprintf(out, "# Start it with `wabench %s`.\n", s.Mode)
	return out.Bytes()
}

func describeWorkload(out io.Writer, preview *simulator.Result) {
	planned := preview.Runs[0].Metrics
	var endSeconds float64
	for _, span := range preview.Phases {
		endSeconds = max(endSeconds, span.EndSeconds)
	}
	fmt.Fprintf(out, "#\n# The scenario is valid. It loads %s rows of %s (%s), and then makes\n# %s changes (%s) in %s commits over %s.\n",
		units.FormatCount(planned["load_rows"]), units.FormatSize(planned["row_bytes"]),
		units.FormatSize(planned["load_rows"]*planned["row_bytes"]),
		units.FormatCount(planned["changes"]), units.FormatSize(planned["changes"]*planned["row_bytes"]),
		units.FormatCount(planned["commits"]), units.FormatDuration(time.Duration(endSeconds*float64(time.Second))))
}

func describeSweep(out io.Writer, preview *simulator.Result) {
	span := func(metric string) string {
		var values []float64
		for _, run := range preview.Runs {
			values = append(values, run.Metrics[metric])
		}
		ends := []string{units.FormatCount(slices.Min(values)), units.FormatCount(slices.Max(values))}
		return strings.Join(slices.Compact(ends), " to ")
	}
	fmt.Fprintf(out, "#\n# The scenario is valid at all %d points of its sweep; the values above are those of the first.\n",
		len(preview.Runs)/len(preview.Scenario.Systems))
	fmt.Fprintf(out, "# Each seed takes %d runs, of %s changes in %s commits.\n", len(preview.Runs), span("changes"), span("commits"))
}
