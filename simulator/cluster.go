package simulator

import (
	"fmt"
	"strings"

	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/sim"
	"github.com/wabench/wabench/internal/sim/capacity"
	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/stats/series"
	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/internal/text/units"
)

// Cluster is the machines that write and maintain one system's table.
type Cluster struct {
	// Bill has the lines of cost_writer_usd and cost_maintenance_usd.
	Bill []BillLine `json:"bill"`
	// Shortfall, unless empty, says after the system's name that it falls behind or misses its commit interval, and why.
	Shortfall string `json:"shortfall,omitempty"`
}

// BillLine is some vCPUs for so many hours of 30 days.
type BillLine struct {
	Item string `json:"item"`
	// Metric is the one that it is a part of.
	Metric string `json:"metric"`
	// Billing is "always on", "jobs" or "busy time".
	Billing string  `json:"billing"`
	VCPUs   int     `json:"vcpus"`
	Hours   float64 `json:"hours"`
	USD     float64 `json:"usd"`
}

func (e entry) cluster(run *SystemRun, report sim.Report) *Cluster {
	c := &Cluster{Bill: []BillLine{}, Shortfall: e.shortfall(run, report.Limit)}
	for _, r := range report.Rentals {
		metric := map[engine.Pool]string{engine.Writers: "cost_writer_usd", engine.Compactors: "cost_maintenance_usd"}[r.Pool]
		usd := e.parts.Engine.ComputeBill(float64(r.VCPUs) * r.Share * sim.Month.Seconds())
		c.Bill = append(c.Bill, BillLine{r.Item, metric, string(r.Billing), r.VCPUs, r.Share * sim.Month.Hours(), usd})
	}
	return c
}

// String names its vCPUs by how they are billed, as in "5 vCPUs always on and 3 for maintenance jobs".
func (c *Cluster) String() string {
	var uses []string
	vCPUs := map[string]int{}
	for _, line := range c.Bill {
		use := "always on"
		switch isWriter := line.Metric == "cost_writer_usd"; {
		case line.Billing == string(engine.BusyTime):
			use = "of a shared cluster"
		case line.Billing == string(engine.AlwaysOn):
		case isWriter || line.Item == "compaction threads":
			use = "for a job at each commit"
		default:
			use = "for maintenance jobs"
		}
		if vCPUs[use] == 0 {
			uses = append(uses, use)
		}
		vCPUs[use] += line.VCPUs
	}
	if len(uses) == 0 {
		return "no vCPUs"
	}
	parts := []string{prose.Counted(vCPUs[uses[0]], "vCPU") + " " + uses[0]}
	for _, use := range uses[1:] {
		parts = append(parts, fmt.Sprint(vCPUs[use], " ", use))
	}
	return prose.Listed(parts, "and")
}

func (e entry) shortfall(run *SystemRun, limit *capacity.Limit) string {
	m := run.Metrics
	behind := series.PaceOf(series.Of(run.Series, "lag_s"), run.IntervalSeconds) == series.FallsBehind
	switch {
	case limit != nil && behind:
		return "falls behind " + limitInWords(limit, m)
	case limit != nil:
		return "misses its " + units.FormatSeconds(limit.IntervalSeconds) + " interval " + limitInWords(limit, m)
	case behind:
		return "falls behind " + with(m, "writers") + ", by " + units.FormatSeconds(m["lag_s"]) + " at the end and growing"
	case !series.CompactionFallsBehind(m, run.Series):
	case m["conflicts"] > 0:
		return "never catches up on compaction, whose jobs lose conflicts with the writer"
	case m["compaction_overruns"] > 1 || m["compactor_utilization"] > metrics.MostUtilization:
		if e.workers[engine.Compactors] < 1 {
			return "compacts more slowly than the changes come on any number of compactors: a job's largest task outlasts its turn"
		}
		return "compacts more slowly than the changes come " + with(m, "compactors")
	}
	return ""
}

func with(figures map[string]float64, pool string) string {
	return "with " + prose.Counted(int(figures[pool]), strings.TrimSuffix(pool, "s"))
}

func limitInWords(l *capacity.Limit, figures map[string]float64) string {
	pool := map[engine.Pool]string{engine.Writers: "writers", engine.Compactors: "compactors"}[l.Pool]
	switch {
	case l.LosesJobs:
		return "on any number of writers in the end: every compaction loses its conflict with the writer, so files pile up"
	case l.Needs > 0:
		return fmt.Sprintf("%s: it needs %d or more", with(figures, pool), l.Needs)
	case l.FloorSeconds > l.IntervalSeconds:
		return fmt.Sprintf("on any number of %s: a commit takes at least %s, mostly %s", pool, units.FormatSeconds(l.FloorSeconds), l.Bottleneck)
	}
	return fmt.Sprintf("on any number of %s up to %d: its commits have too much to do", pool, capacity.MostWorkers)
}
