package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/simulator"
)

// longestRun is as long as a run may be expected to take without --force.
const longestRun = time.Hour

// guard stops a run that would fill the disk or take very long.
type guard struct {
	// location is where the tables go, or empty for a temporary folder.
	location string
	// instead is how to ask for a simulation.
	instead string
	quiet   bool
}

func (g guard) check(ctx context.Context, stderr io.Writer, lab *simulator.Lab) error {
	location, preview := cmp.Or(g.location, os.TempDir()), lab.Preview()
	if preview.Mode == "simulate" {
		return g.checkSimulation(ctx, stderr, lab)
	}
	freeBytes, known := store.FreeBytes(location)
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("%s\n`%s` is far quicker and writes no table; --force runs it anyway", fmt.Sprintf(format, args...), g.instead)
	}
	free := units.FormatSize(freeBytes)

	// The forecast of a huge scenario takes a while itself, and the load alone may settle the matter.
	s := preview.Scenario
	if loadBytes := float64(len(s.Systems)) * preview.Runs[0].Metrics["load_rows"] * preview.Runs[0].Metrics["row_bytes"]; known && loadBytes > freeBytes {
		return refuse("the first load alone needs about %s of disk, and %s has %s free", units.FormatSize(loadBytes), location, free)
	}
	forecast, err := lab.Forecast(ctx)
	if err != nil {
		return failed(err)
	}
	needs := fmt.Sprintf("about %s and %s of disk", units.FormatDuration(rounded(forecast.Duration)), units.FormatSize(float64(forecast.DiskBytes)))
	switch {
	case known && float64(forecast.DiskBytes) > freeBytes:
		return refuse("this run needs %s, and %s has %s free", needs, location, free)
	case forecast.Duration > longestRun:
		return refuse("this run needs %s", needs)
	case !g.quiet && forecast.Duration > 0:
		fmt.Fprintf(stderr, "This run needs %s.\n", needs)
	}
	return nil
}

func (g guard) checkSimulation(ctx context.Context, stderr io.Writer, lab *simulator.Lab) error {
	forecast, err := lab.Forecast(ctx)
	if err != nil {
		return failed(err)
	}
	needs := "about " + units.FormatDuration(rounded(forecast.Duration))
	if forecast.Duration > longestRun {
		return fmt.Errorf("this simulation needs %s\n--quick, a shorter horizon, fewer systems or no --exact make it quicker; --force runs it anyway", needs)
	}
	if !g.quiet && forecast.Duration > 0 {
		fmt.Fprintf(stderr, "This simulation needs %s, or more if files pile up or a cluster has to grow.\n", needs)
	}
	return nil
}

// rounded claims no more precision than a forecast has.
func rounded(d time.Duration) time.Duration {
	for _, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if d >= 2*unit {
			return d.Round(unit)
		}
	}
	return max(d.Round(time.Second), time.Second)
}
