package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"
)

const (
	// A run's memory is rows and pages, which hold no pointers, so a collection costs next to nothing.
	runGCPercent = 50
	// A simulation keeps little, and makes garbage fast.
	simulateGCPercent = 400
	// Beyond this size a heap grows by no more than Go's default. A memory limit would instead have a
	// table that needs more collect all the time.
	roomyHeapBytes   = 1400 << 20
	defaultGCPercent = 100
	// Up to this size a run's heap grows as a simulation's does, since a run has simulations too.
	smallHeapBytes = 400 << 20
)

var (
	wantedGCPercent atomic.Int64
	startPacing     = sync.OnceFunc(pace)
)

// collectAt gives a command its own GOGC, unless the user has one.
func collectAt(percent int64) func(*cobra.Command, []string) {
	return func(*cobra.Command, []string) {
		if os.Getenv("GOGC") == "" {
			wantedGCPercent.Store(percent)
			startPacing()
		}
	}
}

// pace sets GOGC now, and again after every collection.
func pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(wantedGCPercent.Load(), int64(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*byte), func(struct{}) { pace() }, struct{}{})
}

func gcPercent(wanted, liveBytes int64) int {
	upTo := func(heapBytes int64) int64 { return 100*heapBytes/max(liveBytes, 1) - 100 }
	wanted = max(wanted, min(upTo(smallHeapBytes), simulateGCPercent))
	return int(min(wanted, max(upTo(roomyHeapBytes), defaultGCPercent)))
}
