package engines

import (
	"context"
	"os/exec"
	"time"
)

// stopGrace is how long a program gets between being asked to stop and being killed. Spark uses it
// to give up its executors.
const stopGrace = 500 * time.Millisecond

// command is [exec.CommandContext], but the end of ctx also ends all that the program has started:
// Spark's JVM, or pip's builds.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	inOwnGroup(cmd)
	cmd.Cancel, cmd.WaitDelay = func() error { return stopGroup(cmd.Process) }, time.Second
	return cmd
}
