package simulator

import (
	"math"
	"testing"

	"github.com/wabench/wabench/internal/systems"
)

// In this table work takes no time, and a vCPU costs $1 an hour.
const billed = `
reads = []
table = { rows = 100 }
phases = [{ duration = "1 d", commit_every = "1 h", batch = 10, mix = { insert = 1 } }]
maintenance = { compact_every = "never", expire_every = "never" }
` + instant + `worker_price = 1
writers = 3
compactors = 2
`

const monthHours, daysInMonth = 720.0, 30.0

func TestABillByHand(t *testing.T) {
	const commitTakesAMinute = "environment.commit_latency=1min"
	for name, c := range map[string]struct {
		system              string
		sets                []string
		writer, maintenance float64
		cluster             string
	}{
		// Three writers and a driver. A job for each commit would take an hour to start.
		"always on": {"iceberg-dv", []string{"environment.startup=1h", commitTakesAMinute}, 4 * monthHours, 0, "4 vCPUs always on"},
		// The same four, for five minutes of start-up and one of work in each hour.
		"a job for each commit": {"iceberg-dv", []string{commitTakesAMinute}, 4 * monthHours * 6 / 60, 0, "4 vCPUs for a job at each commit"},
		"no driver":             {"delta-rs", []string{commitTakesAMinute}, 3 * monthHours * 6 / 60, 0, "3 vCPUs for a job at each commit"},
		"a larger driver":       {"paimon", []string{"environment.startup=1h", "environment.driver=4"}, 7 * monthHours, 0, "7 vCPUs always on"},
		// Four times a day, two compactors and a driver start for five minutes and rewrite for one. The expiry shares that start.
		"maintenance jobs": {
			"iceberg-dv", []string{commitTakesAMinute, "maintenance.compact_every=6h", "maintenance.expire_every=6h", "maintenance.retain=2d"},
			4 * monthHours * 6 / 60, 3 * daysInMonth * 4 * 6 / 60, "4 vCPUs for a job at each commit and 3 for maintenance jobs",
		},
		"compaction threads": {"lsm-leveled", []string{"environment.startup=1h"}, 4 * monthHours, 2 * monthHours, "6 vCPUs always on"},
		"a catalog":          {"ducklake", nil, 3*monthHours*5/60 + monthHours, 0, "3 vCPUs for a job at each commit and 1 always on"},
		// Five replicas need five servers, beside a coordinator and ZooKeeper. Tiering has the compactors and a driver.
		"servers": {"fluss", []string{"systems.fluss.options.table.replication.factor=5"}, 7 * monthHours, 3 * monthHours, "10 vCPUs always on"},
	} {
		run := resultOf(t, billed+use(c.system), simulating, c.sets...).Runs[0]
		var lines float64
		for _, line := range run.Cluster.Bill {
			lines += float64(line.VCPUs) * line.Hours
		}
		for metric, want := range (figures{"cost_writer_usd": c.writer, "cost_maintenance_usd": c.maintenance, "cost_compute_usd": lines, "cost_queries_usd": 0}) {
			if got := run.Metrics[metric]; math.Abs(got-want) > 0.01 {
				t.Errorf("%s: %s = %v, want %v", name, metric, got, want)
			}
		}
		if got := run.Cluster.String(); got != c.cluster {
			t.Errorf("%s: the cluster is %q, want %q", name, got, c.cluster)
		}
	}
}

func TestSharedWorkersAndQueriesPayForBusyTime(t *testing.T) {
	sets := []string{"environment.billing=shared", "environment.put_latency=1s", `reads=[{ kind = "scan", rate = "2/h" }]`}
	run := resultOf(t, billed+use("delta-rs"), simulating, sets...).Runs[0]
	// Each of 24 commits puts a data file and an entry of the log.
	wantMetrics(t, run, figures{"puts": 48, "cost_writer_usd": 48 * daysInMonth / 3600, "cost_maintenance_usd": 0, "cost_queries_usd": 0})

	run = resultOf(t, billed+use("ducklake"), simulating, "environment.get_latency=1s", sets[2]).Runs[0]
	wantMetrics(t, run, figures{"cost_queries_usd": 2 * monthHours * metric(t, run, "scan_requests") / 3600})
}

func TestComputeLiesBetweenBusyAndProvisionedTime(t *testing.T) {
	text := "reads = []\ntable = { rows = '2M' }\nphases = [{ duration = '6 h', rate = '50/s' }]\nenvironment = { writers = 'auto', compactors = 'auto' }\n" + useAll()
	for _, every := range []string{"2min", "1h"} {
		interval := "phases.0.commit_every=" + every
		dedicated, shared := resultOf(t, text, simulating, interval), resultOf(t, text, simulating, interval, "environment.billing=shared")
		for i, run := range dedicated.Runs {
			// Fluss has most beside its workers: a coordinator, ZooKeeper, and the compactors of two jobs with their drivers.
			vCPUs := run.Metrics["writers"] + run.Metrics["compactors"] + 2
			if run.System == "fluss" {
				vCPUs += run.Metrics["compactors"] + 2
			}
			busy := metric(t, shared.Runs[i], "cost_compute_usd")
			wantBetween(t, run, "cost_compute_usd", busy, vCPUs*monthHours*0.076+1e-9)
			parts := run.Metrics["cost_writer_usd"] + run.Metrics["cost_maintenance_usd"] + run.Metrics["cost_queries_usd"]
			wantMetrics(t, run, figures{"cost_compute_usd": parts, "cost_month_usd": parts + run.Metrics["cost_requests_usd"] + run.Metrics["cost_storage_usd"]})
			if busy <= 0 || len(dedicated.Runs) != len(systems.All) {
				t.Errorf("%s is never busy", run.Label)
			}
		}
	}
}
