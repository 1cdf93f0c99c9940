package simulator

import (
	"maps"
	"math"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/scenarios"
)

// figures holds metrics by name. NaN is one that has no value.
type figures map[string]float64

// defined drops the metrics that have no value.
func (f figures) defined() map[string]float64 {
	maps.DeleteFunc(f, func(_ string, v float64) bool { return math.IsNaN(v) })
	return f
}

// report turns the table's counters into the metrics of its run.
func (t *table) report(run *SystemRun) {
	a, rowBytes := &t.account, t.lab.sizes.RowBytes
	f := a.total.figures(rowBytes)
	f["load_rows"] = float64(t.lab.table.Rows)
	f["row_bytes"], f["live_rows"], f["bytes_load"] = rowBytes, float64(t.liveRows), float64(a.load.WriteBytes)
	f["commit_p95_s"], f["commit_max_s"] = quantile(0.95, a.commitSeconds), quantile(1, a.commitSeconds)
	if !t.lab.options.Simulate {
		f["wall_s"] = t.wall.Seconds()
	}
	t.reportLevels(f)
	t.reportCost(f)

	for i, read := range t.lab.scenario.Reads {
		tally := &t.reads[i]
		for suffix, value := range tally.total.figures() {
			f[read.Name+suffix] = value
		}
		f[read.Name+"_est_max_ms"] = tally.worstMillis
		f[read.Name+"_p50_ms"], f[read.Name+"_p95_ms"] = quantile(0.5, tally.latency), quantile(0.95, tally.latency)
		if i == t.lab.firstScan() {
			f["read_amp"] = f[read.Name+"_read_amp"]
		}
		run.Reads = append(run.Reads, ReadRun{Name: read.Name, Kind: read.Kind, Series: tally.series.byName(), LatencyMillis: tally.latency})
	}
	for i, phase := range t.lab.scenario.Phases {
		run.Phases = append(run.Phases, PhaseRun{Name: phase.Name, Metrics: a.phases[i].figures(rowBytes).defined()})
	}
	if t.parts.HasLevels {
		run.BytesByLevel = a.bytesByLevel
	}
	run.Metrics, run.Series = f.defined(), t.levels.series.byName()
}

func (t *table) reportLevels(f figures) {
	// These belong to a commit and not to a stretch of time, so their mean is over commits.
	perCommit := map[string][]float64{"lag_s": t.account.lagSeconds, "freshness_s": t.account.freshnessSeconds}
	for _, m := range metrics.Levels {
		track := t.levels.series.track(m.Name)
		ofCommits, isPerCommit := perCommit[m.Name]
		if track == nil || isPerCommit && len(ofCommits) == 0 {
			continue
		}
		track.Summarize(f, m.Name)
		if isPerCommit {
			f[m.Name+"_mean"] = stat.Mean(ofCommits, nil)
		}
	}
}

const (
	month    = 30 * 24 * time.Hour
	gigabyte = 1 << 30
)

// reportCost repeats the run's work for a month.
func (t *table) reportCost(f figures) {
	end := t.lab.timeline.End.Seconds()
	requests, compute := prices(t.account.total.work, t.env)
	requests, compute = requests/end, compute/end
	for i, read := range t.lab.scenario.Reads {
		total := t.reads[i].total
		readRequests, readCompute := prices(total.work, t.env)
		requests += readRequests / total.queries * read.PerSecond
		compute += readCompute / total.queries * read.PerSecond
	}
	f["cost_storage_usd"] = t.levels.lateStored.Mean() / gigabyte * t.env.StorageGBMonth
	f["cost_requests_usd"], f["cost_compute_usd"] = requests*month.Seconds(), compute*month.Seconds()
	f["cost_month_usd"] = f["cost_storage_usd"] + f["cost_requests_usd"] + f["cost_compute_usd"]
}

// prices gives what work costs in dollars.
func prices(w ledger.Work, env scenarios.Environment) (requests, compute float64) {
	requests = float64(w.Puts+w.Lists)/1000*env.PutsPer1000 + float64(w.Gets)/1000*env.GetsPer1000 +
		float64(w.WriteBytes)/gigabyte*env.WriteGB + float64(w.ReadBytes)/gigabyte*env.ReadGB
	return requests, w.Seconds(env) / time.Hour.Seconds() * env.WorkerHour
}

// Both are NaN where they have no value.
var ratio, quantile = series.Ratio, series.Quantile
