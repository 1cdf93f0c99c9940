package ledger

import "time"

// Cache says what a task's session has kept from its earlier statements. Files never change, so what
// was there at the last one is all that it can hold. The zero value is a new session.
type Cache struct {
	// Snapshot is the number of the last one that the session planned, Idle ago.
	Snapshot int64
	Idle     time.Duration
	// DeleteBytes is the memory for delete files that the task has not yet found in use.
	DeleteBytes int64
}

// Saw reports whether what came with a snapshot was there at the session's last statement.
func (c *Cache) Saw(snapshot int64) bool { return c.Snapshot > 0 && snapshot <= c.Snapshot }
