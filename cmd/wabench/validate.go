package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/internal/storage/outdir"
	"github.com/wabench/wabench/reports"
)

type validateFlags struct {
	scenarioFlags
	out, format, store, master, flink string
	conf                              []string
	keep, quiet, force                bool
}

func validateCommand() *cobra.Command {
	var f validateFlags
	cmd := &cobra.Command{
		Use:   "validate [SCENARIO]",
		Short: "Replay a scenario on the real engines, and show the lab's error",
		Long: `Run a scenario in the lab, replay the same changes and maintenance on the real engines,
and show both with the lab's error. The default is ` + defaultScenario + `.

It needs Python 3.11 or later and, for Spark, Flink and RocksDB, a JDK 17 or 21. On first use it
installs the engines into your cache folder, or WABENCH_CACHE. Each commit takes Spark a few seconds.`,
		Example: `  wabench validate orders.toml --systems paimon,iceberg-dv
  wabench validate orders.toml --master spark://host:7077 --store s3://bucket/trial --conf spark.executor.memory=8g`,
		RunE: f.run,
	}
	f.register(cmd)
	printers.register(cmd, &f.format)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the report and the statements to `DIR` (default out/<name>)")
	flags.StringVar(&f.store, "store", "", "make the real tables under `URL`, a folder or s3://bucket/prefix (default a temporary folder)")
	flags.BoolVar(&f.keep, "keep", false, "keep the real tables and their input, in <store> or <out>/tables")
	flags.StringVar(&f.master, "master", "", "run on the Spark master at `URL`; needs a --store that its executors see (default this machine)")
	flags.StringArrayVar(&f.conf, "conf", nil, "give Spark or Flink a setting, as `name=value` with spark. or flink. in front; may be repeated")
	flags.StringVar(&f.flink, "flink", "", "run Flink's jobs on the cluster at `HOST:PORT`; needs a --store that it sees (default a mini-cluster)")
	flags.BoolVar(&f.quiet, "quiet", false, "show no progress; warnings and errors still appear")
	flags.BoolVar(&f.force, "force", false, "run even if the lab's side is expected to fill the disk or to take more than an hour")
	complete(cmd, "out", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

func (f *validateFlags) engineConf() (map[string]string, error) {
	conf := map[string]string{}
	for i, pair := range f.conf {
		name, value, found := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !found || !strings.HasPrefix(name, "spark.") && !strings.HasPrefix(name, "flink.") {
			// The text stays out of the message, since it can be a secret.
			return nil, fmt.Errorf("--conf number %d is not of the form spark.name=value or flink.name=value", i+1)
		}
		conf[name] = value
	}
	if _, given := conf["spark.master"]; given {
		return nil, errors.New("--conf: give the master with --master")
	}
	return conf, nil
}

func (f *validateFlags) run(cmd *cobra.Command, args []string) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	printResult, err := printers.find(f.format)
	if err != nil {
		return err
	}
	options := validate.Options{Strict: f.strict, Store: f.store, Keep: f.keep, Master: f.master, Flink: f.flink}
	if options.Conf, err = f.engineConf(); err != nil {
		return err
	}
	s, err := f.load(cmd, args)
	if err != nil {
		return err
	}
	if f.out == "" {
		f.out = filepath.Join("out", s.Name)
	}
	out, err := openOutput(f.out, stderr)
	if err != nil {
		return err
	}
	defer out.close()
	var keptInOut []string
	if f.keep && f.store == "" {
		options.Store, keptInOut = outdir.TablesIn(f.out), validate.Folders
	}
	bar := &progress{to: stderr}
	if !f.quiet {
		options.Say = func(text string) {
			bar.close()
			fmt.Fprintln(stderr, text)
		}
		options.Progress = func(label string, done, total int) {
			bar.label = label
			bar.update(done, total)
		}
	}
	v, err := validate.New(ctx, s, options)
	if err != nil {
		return err
	}
	preview := v.Lab.Preview()
	warn(stderr, preview.Warnings)
	if err := v.Check(ctx); err != nil {
		return failed(cmp.Or(ctx.Err(), err))
	}
	if !f.force {
		if err := (guard{instead: "wabench simulate", quiet: true}).check(ctx, stderr, v.Lab); err != nil {
			return err
		}
	}
	mayWrite := func(name string) bool { return reports.Writes(name) || v.WritesScript(name) }
	if err := out.claim(ctx, mayWrite, keptInOut...); err != nil {
		return err
	}

	outcome, err := v.Run(ctx)
	bar.close()
	if outcome == nil && errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("--store: %w", err)
	} else if outcome == nil || len(outcome.Scripts) == 0 {
		return failed(err)
	}
	warn(stderr, outcome.Result.Warnings[len(preview.Warnings):])
	err = errors.Join(err, saveReport(ctx, stderr, f.out, outcome.Result), outdir.Add(f.out, outcome.Scripts))
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	err = errors.Join(err, printResult(cmd.OutOrStdout(), outcome.Result))
	if !f.quiet {
		fmt.Fprintf(stderr, "\nReport: %s\nStatements: %s\n", filepath.Join(f.out, "report.html"), filepath.Join(f.out, "replay-*"))
	}
	return failed(err)
}
