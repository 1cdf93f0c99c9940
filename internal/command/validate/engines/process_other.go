//go:build !unix

package engines

import (
	"os"
	"os/exec"
	"strconv"
)

func inOwnGroup(*exec.Cmd) {}

// stopGroup kills a process and its descendants, as Windows knows them.
func stopGroup(leader *os.Process) error {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() == nil {
		return nil
	}
	return leader.Kill()
}
