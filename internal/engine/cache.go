package engine

import (
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
)

// These are the defaults of spark.sql.iceberg.executor-cache.max-total-size and .timeout.
const (
	deleteCacheBytes   = 128 << 20
	deleteCacheTimeout = 10 * time.Minute
)

// Cache is what a session has kept, whose last statement planned a snapshot so long ago.
func (e *Engine) Cache(snapshot int64, idle time.Duration) ledger.Cache {
	if e.env.Cold {
		return ledger.Cache{}
	}
	c := ledger.Cache{Snapshot: snapshot, Idle: idle}
	if e.cachesDeletes && idle <= deleteCacheTimeout {
		c.DeleteBytes = deleteCacheBytes
	}
	return c
}
