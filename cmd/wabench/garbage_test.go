package main

import "testing"

func TestALargeHeapGrowsLess(t *testing.T) {
	for _, c := range []struct {
		wanted, liveMiB int64
		percent         int
	}{
		{simulateGCPercent, 0, 400},
		{simulateGCPercent, 100, 400},
		{simulateGCPercent, 350, 300},
		{simulateGCPercent, 5000, 100},
		{runGCPercent, 10, 400},
		{runGCPercent, 200, 100},
		{runGCPercent, 300, 50},
		{runGCPercent, 5000, 50},
	} {
		if got := gcPercent(c.wanted, c.liveMiB<<20); got != c.percent {
			t.Errorf("GOGC %d with %d MiB live: got %d, want %d", c.wanted, c.liveMiB, got, c.percent)
		}
	}
}
