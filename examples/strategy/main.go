// Command strategy compares a strategy of its own with two built-in systems, and writes a report
// to out/hybrid. Run it from its folder, with `go run .`.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/wabench/wabench/reports"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	s, err := scenarios.Load("hybrid.toml")
	if err != nil {
		return err
	}
	lab, err := simulator.New(s, simulator.Options{Plugins: []simulator.Plugin{{
		Name: "hybrid", Base: "iceberg-dv", Strategy: hybrid{maxDead: 0.2, fileBytes: s.Table.FileSizeBytes},
	}}})
	if err != nil {
		return err
	}
	// Every read is checked against the rows that the table should have, and a wrong one ends the run.
	result, err := lab.Run(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(reports.Table(os.Stdout, result), reports.Save("out/hybrid", result)); err != nil {
		return err
	}
	if !result.Passed() {
		return errors.New("a check of the scenario failed")
	}
	return nil
}
