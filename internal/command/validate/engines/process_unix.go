//go:build unix

package engines

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// inOwnGroup also takes the terminal away, at which a group in the background would be stopped.
func inOwnGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// stopGroup returns when the group that a process leads is gone, or has been killed.
func stopGroup(leader *os.Process) error {
	err := syscall.Kill(-leader.Pid, syscall.SIGTERM)
	for end := time.Now().Add(stopGrace); err == nil; err = syscall.Kill(-leader.Pid, 0) {
		if time.Now().After(end) {
			_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it may have gone this instant
			return nil
		}
		time.Sleep(stopGrace / 50)
	}
	return nil
}
