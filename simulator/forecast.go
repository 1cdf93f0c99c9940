package simulator

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/internal/sim"
	"github.com/wabench/wabench/internal/sim/queue"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// Forecast is what a run on real rows will take.
type Forecast struct {
	// DiskBytes is the most that the tables can hold at once.
	DiskBytes int64
	// Duration is for this machine's number of cores, each about as fast as a cloud vCPU. Expect it
	// to be off by up to a factor of two.
	Duration time.Duration
}

// What the lab's own work takes on one core. docs/simulate.md says how near they come.
const (
	encodeSeconds = 1 / 65e6  // a byte before compression
	decodeSeconds = 1 / 400e6 // likewise
	fileSeconds   = 150e-6    // written or opened
	// And in a simulation.
	simulatedCommitSeconds = 200e-6
	simulatedFileSeconds   = 35e-6
)

func labSeconds(w ledger.Work) float64 {
	return float64(w.EncodeBytes)*encodeSeconds + float64(w.DecodeBytes)*decodeSeconds + float64(w.Puts+w.Opens)*fileSeconds
}

// forecastCommits keep a forecast short. What comes after them is taken to be more of the same.
const forecastCommits = 2000

// Forecast simulates the scenario to tell what running it on real rows will take, with all of its
// points and seeds. It takes a small part of that time. A trace cannot be simulated, so its forecast is zero.
func (l *Lab) Forecast(ctx context.Context) (Forecast, error) {
	var f Forecast
	var total float64
	for _, point := range l.points() {
		if point.trace != nil {
			continue
		}
		diskBytes, seconds, err := point.forecast(ctx)
		if err != nil {
			return f, err
		}
		f.DiskBytes, total = max(f.DiskBytes, int64(diskBytes)), total+seconds*float64(max(l.options.Seeds, 1))
	}
	f.Duration = time.Duration(min(total, queue.Never.Seconds()/2) * float64(time.Second))
	return f, nil
}

func (l *Lab) forecast(ctx context.Context) (diskBytes, seconds float64, err error) {
	lab, scale := *l, 1.0
	if all := l.timeline.Commits; len(all) > forecastCommits {
		start := *l.timeline
		start.Commits, start.End = all[:forecastCommits], all[forecastCommits-1].Time
		lab.timeline = &start
		scale = max(float64(len(all))/forecastCommits, l.plannedChanges()/lab.plannedChanges())
	}
	small := lab.options.references.sample(lab.table, lab.scenario.Phases, sizing.SampleRows(lab.table, 0))
	simulated, err := sim.Drive(ctx, lab.onCounts(small()), nil, 0)
	if err != nil {
		return 0, 0, err
	}
	var shared, timed float64
	for _, run := range simulated.Reports {
		// Storage goes on growing as it did in the second half.
		stored := run.Series["stored_bytes"]
		growth := 2 * (slices.Max(stored[len(stored)/2:]) - slices.Max(stored[:len(stored)/2+1]))
		diskBytes += run.Metrics["stored_bytes_max"] + (scale-1)*max(growth, 0)
		// The table is read twice at the end, to check it as it is and as it was.
		check := ledger.Work{DecodeBytes: 2 * run.Load.EncodeBytes}
		shared += labSeconds(run.Load) + scale*labSeconds(run.Work) + labSeconds(check)
		simulated := run.Metrics["commits"]*simulatedCommitSeconds + float64(run.Work.Puts)*simulatedFileSeconds
		shared += simulated * scale * l.horizon.end.Seconds() / l.timeline.End.Seconds()
		for j, read := range run.Reads {
			if timed += labSeconds(read.Work); l.scenario.Reads[j].Every > 0 {
				timed += (scale - 1) * labSeconds(read.Work)
			}
		}
	}
	// Each read runs once beside the others, and once alone.
	return diskBytes, (shared+timed)/float64(min(runtime.GOMAXPROCS(0), 2*len(l.entries))) + timed, nil
}
