package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/command/fit"
	"github.com/wabench/wabench/internal/storage/terms"
	"github.com/wabench/wabench/internal/text/units"
)

type fitFlags struct {
	fit.Options
	rows, out string
}

func fitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:   "fit SOURCE",
		Short: "Write a scenario from a change file, a table or DDL",
		Long: `Write a commented scenario from SOURCE, which is told by its content:

  a change file or a folder of them   CSV or Parquet with an op column, Delta's change feed, Debezium,
                                      Canal, Maxwell, DMS, GoldenGate or wal2json
  a table                             as inspect takes it
  a CREATE TABLE                      of Flink, Spark, Hive, Trino, MySQL or PostgreSQL

A SOURCE of - is standard input.
The scenario holds no value of any row and no secret. What the source cannot tell is marked FILL IN.`,
		Example: `  wabench fit orders.jsonl.gz --key order_id --rows 200M --out orders.toml
  kcat -b broker -t orders -e -J | wabench fit - --rows 200M
  wabench fit s3://lake/sales/orders
  wabench fit orders.sql`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("fit takes one file, folder or URL; see `wabench fit --help`")
			}
			return nil
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Key, "key", nil, "the key's `COLUMNS`, with commas between them (default: what the source names, or id)")
	flags.StringVar(&f.Time, "time", "", "the `COLUMN` with a change's time (default: that of its message)")
	flags.StringVar(&f.rows, "rows", "", "the table has `N` rows")
	flags.StringVar(&f.Load, "load", "", "a CSV or Parquet `FILE` of the rows before the changes")
	flags.StringVar(&f.Table, "table", "", "the `NAME` of the table, if the source has several")
	flags.StringSliceVar(&f.Header, "header", nil, "the `COLUMNS` of a file without a header, after its operation")
	flags.StringVar(&f.Dates, "dates", "", "the `ORDER` of dates like 01/02/2026: day-first or month-first")
	flags.StringVar(&f.Decimal, "decimal", "", "the decimal `SIGN` of numbers like 1,234: point or comma")
	flags.StringVar(&f.out, "out", "", "write to `FILE`, which must not exist, instead of standard output")
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, args []string) (err error) {
	if f.rows != "" {
		if f.Rows, err = units.Count(f.rows); err != nil {
			return fmt.Errorf("--rows: %w", err)
		}
	}
	switch _, missing := os.Lstat(f.out); {
	case f.rows != "" && f.Rows == 0:
		return errors.New("--rows must be at least 1")
	case f.Dates != "" && !slices.Contains(terms.DateOrders, f.Dates):
		return errors.New("--dates is day-first or month-first")
	case f.Decimal != "" && !slices.Contains(terms.DecimalSigns, f.Decimal):
		return errors.New("--decimal is point or comma")
	case missing == nil:
		return fmt.Errorf("%s exists already; name another file", f.out)
	}
	var s *fit.Scenario
	if args[0] == "-" {
		s, err = fit.FromStream(cmd.Context(), cmd.InOrStdin(), f.Options)
	} else {
		s, err = fit.From(cmd.Context(), args[0], f.Options)
	}
	if err != nil {
		return err
	}
	if warn(cmd.ErrOrStderr(), s.Warnings); f.out == "" {
		_, err = io.WriteString(cmd.OutOrStdout(), s.Text)
		return failed(err)
	}
	if err := writeNew(f.out, []byte(s.Text)); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s, with %d to look at under FILL IN. Then: wabench simulate %[1]s\n", f.out, s.ToFill)
	return nil
}
