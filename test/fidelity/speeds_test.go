package fidelity

import (
	"math"

	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
)

// effort is the work that the lab counted for some steps, and the CPU time of their tasks on Spark.
type effort struct {
	ledger.Work
	cpuSeconds float64
}

// effort adds up the steps of a kind. An empty label is every system on Spark.
func (c comparison) effort(label string, kind runtrace.Kind, wanted func(ledger.Work) bool) (e effort) {
	for _, p := range c.pairs {
		system, _ := systems.Find(systems.All, p.Lab.System)
		if label != p.Lab.Label && (label != "" || engines.Of(system) == engines.DeltaRS) {
			continue
		}
		for i, step := range c.steps[p.Lab.Label] {
			if step.Kind == kind && wanted(step.Lab) {
				e.DecodeBytes, e.EncodeBytes, e.MergeRows = e.DecodeBytes+step.Lab.DecodeBytes, e.EncodeBytes+step.Lab.EncodeBytes, e.MergeRows+step.Lab.MergeRows
				e.cpuSeconds += c.recordings[p.Lab.Label].Steps[i].CPUSeconds
			}
		}
	}
	return e
}

// speeds are one vCPU's, per second.
type speeds struct{ decodeBytes, mergeRows, encodeBytes float64 }

func speedsOf(e scenarios.Environment) speeds {
	return speeds{e.DecodeBytesPerSecond, e.MergeRowsPerSecond, e.EncodeBytesPerSecond}
}

func (s speeds) seconds(e effort) float64 {
	return float64(e.DecodeBytes)/s.decodeBytes + float64(e.MergeRows)/s.mergeRows + float64(e.EncodeBytes)/s.encodeBytes
}

func anyWork(ledger.Work) bool { return true }

// measuredSpeeds takes each from the steps that add its kind of work to the kinds before it.
func (c comparison) measuredSpeeds() speeds {
	s := speeds{math.Inf(1), math.Inf(1), math.Inf(1)}
	clean := c.effort("", runtrace.Scan, func(w ledger.Work) bool { return w.MergeRows == 0 })
	s.decodeBytes = float64(clean.DecodeBytes) / clean.cpuSeconds
	merging := c.effort("", runtrace.Scan, func(w ledger.Work) bool { return w.MergeRows > 0 })
	s.mergeRows = float64(merging.MergeRows) / (merging.cpuSeconds - s.seconds(merging))
	rewriting := c.effort("", runtrace.Compact, func(w ledger.Work) bool { return w.EncodeBytes > 0 })
	s.encodeBytes = float64(rewriting.EncodeBytes) / (rewriting.cpuSeconds - s.seconds(rewriting))
	return s
}
