package main

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

const (
	// A run's memory is rows and pages, which hold no pointers, so a collection costs next to nothing.
	runGCPercent = 50
	// A simulation keeps little, and makes garbage fast.
	simulateGCPercent = 400
)

// collectAt gives a command its own GOGC, unless the user has one.
func collectAt(percent int) func(*cobra.Command, []string) {
	return func(*cobra.Command, []string) {
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(percent)
		}
	}
}
