package engine

import (
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
)

const gigabyte = 1 << 30

// Bill gives what work costs in dollars. Workers are paid for their busy time.
func (e *Engine) Bill(w ledger.Work) (requests, compute float64) {
	env := &e.env
	requests = float64(w.Puts+w.Lists)/1000*env.PutsPer1000 + float64(w.Gets)/1000*env.GetsPer1000 +
		float64(w.WriteBytes)/gigabyte*env.WriteGB + float64(w.ReadBytes)/gigabyte*env.ReadGB
	return requests, e.busySeconds(&w) / time.Hour.Seconds() * env.WorkerHour
}

// StorageBill gives what it costs to keep so many bytes for a month.
func (e *Engine) StorageBill(storedBytes float64) float64 {
	return storedBytes / gigabyte * e.env.StorageGBMonth
}
