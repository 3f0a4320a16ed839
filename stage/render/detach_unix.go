//go:build unix

package render

import (
	"os/exec"
	"syscall"
)

// detach puts the browser in a session of its own, which a Ctrl-C at the
// terminal does not reach, and makes cancelling kill all of its processes.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
