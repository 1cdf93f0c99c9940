package sim

import (
	"slices"
	"time"

	"github.com/wabench/wabench/internal/table/health"
)

// reading is all gauges at one time, in the order of gaugeNames. Those from tieringLagSeconds on are not every table's.
type reading struct {
	at     time.Duration
	values [gaugeCount]float64
}

const (
	debtBytes = iota
	settleBytes
	spaceAmp
	storedAmp
	storedBytes
	storedLiveBytes
	storedRetainedBytes
	storedMetadataBytes
	storedFiles
	mergeWidth
	dataFiles
	deleteFiles
	deleteMemoryBytes
	lagSeconds
	freshnessSeconds
	bytesIngest
	bytesCompaction
	tieringLagSeconds
	l0Files
	sortedRuns
	// levelFiles is the first of those that count the files of each level, which are series and no metrics.
	levelFiles
	gaugeCount = levelFiles + health.Levels
)

var gaugeNames = [gaugeCount]string{
	"debt_bytes", "settle_bytes", "space_amp", "stored_amp", "stored_bytes", "stored_live_bytes", "stored_retained_bytes", "stored_metadata_bytes",
	"stored_files", "merge_width", "data_files", "delete_files", "delete_memory_bytes", "lag_s", "freshness_s", "bytes_ingest", "bytes_compaction",
	"tiering_lag_s", "l0_files", "sorted_runs", "L0", "L1", "L2", "L3", "L4", "L5", "L6", "L7",
}

// readings is what the gauges saw over some time.
type readings struct {
	all     []reading
	commits []commitTimes
}

// commitTimes are in seconds.
type commitTimes struct{ took, lag, freshness float64 }

// flush records the readings that have waited, up to a time by which all work of the gaps before it has been booked.
func (g *gauges) flush(l *leaper, until time.Duration) {
	for len(g.waiting) > 0 {
		next := g.waiting[0]
		if g.filled < len(l.gaps) && next.at > l.gaps[g.filled].before.to {
			if gap := l.gaps[g.filled]; gap.after == nil || gap.after.to > until {
				return
			}
			g.fill(l.gaps[g.filled])
			continue
		}
		if next.at > until {
			return
		}
		g.record(next)
		g.waiting = g.waiting[1:]
	}
}

// fill gives a gap the readings of the nearer window, over and over. Storage is as the strides left it.
func (g *gauges) fill(gap *gap) {
	from, to, length := gap.before.to, gap.after.from, gap.before.to-gap.before.from
	own, last := gap.readings.all, g.last
	start, end, missing := last, own[len(own)-1], gap.missing()
	end.values[bytesIngest] += float64(g.t.account.estimated.bytesBy[ingest] + missing.bytesBy[ingest])
	end.values[bytesCompaction] += float64(g.t.account.estimated.bytesBy[compaction] + missing.bytesBy[compaction])
	for shift := from; shift < to; shift += length {
		like := gap.before
		if shift+length/2 > (from+to)/2 {
			like = gap.after
		}
		// Both windows start at one phase of the cycle, and so does each repeat.
		for _, r := range like.readings.all {
			if r.at += shift - like.from; r.at > to {
				break
			}
			for ; len(own) > 0 && own[0].at <= r.at; own = own[1:] {
				last = own[0]
			}
			copy(r.values[storedAmp:storedFiles+1], last.values[storedAmp:])
			for _, i := range [...]int{bytesIngest, bytesCompaction} {
				r.values[i] = start.values[i] + (end.values[i]-start.values[i])*float64(r.at-from)/float64(to-from)
			}
			g.plot(r)
		}
		commits := like.readings.commits
		g.commits = append(g.commits, commits[:int(float64(len(commits))*float64(min(to-shift, length))/float64(length))]...)
	}
	g.t.account.estimate(g.t.spec.Timeline.PhaseAt(to), &missing)
	gap.readings, gap.before.readings = readings{}, readings{}
	g.filled++
}

// record adds a reading of the table itself to the series.
func (g *gauges) record(r reading) {
	estimated := &g.t.account.estimated
	r.values[bytesIngest] += float64(estimated.bytesBy[ingest])
	r.values[bytesCompaction] += float64(estimated.bytesBy[compaction])
	g.plot(r)
}

func (g *gauges) plot(r reading) {
	g.billed.Add(r.at.Seconds(), r.values[storedBytes])
	g.series.At(r.at, g.t.spec.Timeline.End)
	for i, value := range r.values {
		if i < tieringLagSeconds || slices.Contains(g.further, i) {
			g.series.Add(gaugeNames[i], value)
		}
	}
	g.last = r
}
