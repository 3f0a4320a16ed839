//go:build unix

package pipe

import (
	"context"
	"os/exec"
	"syscall"
)

// shell returns a command that runs in a process group of its own, which the
// terminal's Ctrl-C does not reach, and which is killed when ctx is done.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error {
		killOrphans(cmd)
		return nil
	}
	return cmd
}

// killOrphans kills whatever is left in the command's process group.
func killOrphans(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // most often nothing is
}
