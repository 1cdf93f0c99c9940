package sim

import (
	"cmp"
	"time"

	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/sim/capacity"
)

// Month is the time that a bill is for.
const Month = 30 * 24 * time.Hour

// reportCost scales the work to a month, at the pace at which it was really done.
func (t *Table) reportCost(f figures, elapsed time.Duration) []engine.Rental {
	e, total := t.Parts.Engine, &t.account.total
	rentals := e.Rentals(engine.Usage{
		Seconds: elapsed.Seconds(), BusySeconds: total.busySeconds, TaskSeconds: total.taskSeconds,
		JobStartupSeconds: t.scheduler.Startups.Seconds(), Commits: total.commits,
	})
	var byPool [len(engine.Workers{})]float64
	for _, r := range rentals {
		byPool[r.Pool] += e.ComputeBill(float64(r.VCPUs) * r.Share * Month.Seconds())
	}
	requests, queries := total.requestCost/elapsed.Seconds(), 0.0
	for _, read := range t.reader.reads {
		requests += e.RequestBill(read.total.work) / read.total.queries * read.PerSecond
		queries += e.Batch().BusySeconds(read.total.work) / read.total.queries * read.PerSecond
	}
	f["cost_writer_usd"], f["cost_maintenance_usd"] = byPool[engine.Writers], byPool[engine.Compactors]
	f["cost_queries_usd"] = e.ComputeBill(queries * Month.Seconds())
	f["cost_compute_usd"] = f["cost_writer_usd"] + f["cost_maintenance_usd"] + f["cost_queries_usd"]
	f["cost_storage_usd"], f["cost_requests_usd"] = e.StorageBill(t.gauges.billed.Mean()), requests*Month.Seconds()
	f["cost_month_usd"] = f["cost_storage_usd"] + f["cost_requests_usd"] + f["cost_compute_usd"]
	return rentals
}

// reportWorkers returns what keeps commits from their interval, if anything does.
func (t *Table) reportWorkers(f figures) *capacity.Limit {
	e, m := t.Parts.Engine, t.scheduler.Meter
	f["writers"], f["compactors"] = float64(e.Workers(engine.Writers)), float64(e.Workers(engine.Compactors))
	f["writer_utilization"], f["compactor_utilization"] = m.Utilization(engine.Writers), m.Utilization(engine.Compactors)
	f["late_share"], f["late_job_share"] = m.LateShare(), m.LateJobShare()
	limit := m.Limit()
	if limit != nil && t.Search != nil && t.Search.Limit != nil {
		seen := *t.Search.Limit // with more workers than are left
		seen.IntervalSeconds = cmp.Or(seen.IntervalSeconds, limit.IntervalSeconds)
		return &seen
	}
	return limit
}
