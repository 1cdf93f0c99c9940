package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/wabench/wabench/scenarios"
)

//go:embed starter.toml
var starter []byte

func initCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented scenario to start from",
		Long:  "Write a commented scenario to FILE, which must not exist. The default is scenario.toml, and - is\nstandard output.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			name, text := "scenario.toml", starter
			if len(args) > 0 {
				name = args[0]
			}
			if from != "" {
				if text, err = scenarios.Source(from); err != nil {
					return err
				}
			}
			if name == "-" {
				_, err = cmd.OutOrStdout().Write(text)
				return failed(err)
			}
			if err := writeNew(name, text); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s. Edit it, and then: wabench run %[1]s\n", name)
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "copy the shipped scenario `NAME` instead")
	complete(cmd, "from", cobra.FixedCompletions(scenarios.Shipped(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func writeNew(name string, text []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name another file", name)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		// Half a scenario may well be a valid one.
		err = errors.Join(err, os.Remove(name))
	}
	return failed(err)
}
