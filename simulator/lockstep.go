package simulator

import (
	"context"

	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/ledger"
)

// inLockstep says that the table is traced for a real engine to follow. An engine runs one
// statement at a time, so here too every job ends before anything else happens.
func (t *table) inLockstep() bool { return t.took != nil }

// trace reports a step that has just ended. Its work is all that was booked since the last one.
func (t *table) trace(step runtrace.Step) error {
	if !t.inLockstep() {
		return nil
	}
	if step.Time = t.now; step.Kind != runtrace.Scan {
		step.Work, t.account.untraced = t.account.untraced, ledger.Work{}
	}
	return t.took(step)
}

// finishScheduled ends the scheduled job that has just started, if any has.
func (t *table) finishScheduled(ctx context.Context) error {
	if !t.inLockstep() {
		return nil
	}
	if err := t.endJobs(ctx, never, t.now); err != nil {
		return err
	}
	return t.trace(runtrace.Step{Kind: runtrace.Compact})
}
