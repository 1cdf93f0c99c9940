package main

import "github.com/spf13/cobra"

func simulateCommand() *cobra.Command {
	f := runFlags{simulate: true}
	cmd := &cobra.Command{
		Use:   "simulate [SCENARIO]",
		Short: "Run a scenario of any size on row counts, and write a report",
		Long: `Run a scenario, which is a file or a shipped name, on row counts instead of rows.
It writes no table and times no read, and every figure is an estimate. The default is ` + defaultScenario + ".",
		Example: `  wabench simulate fact-1b
  wabench simulate orders.toml --set table.rows=5B`,
		PreRun: collectAt(simulateGCPercent),
	}
	f.attach(cmd)
	return cmd
}
