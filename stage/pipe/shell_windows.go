package pipe

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// shell returns a command that runs in a process group of its own, which the
// console's Ctrl-C does not reach, and whose tree is killed when ctx is done.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CmdLine:       `cmd.exe /d /s /c "` + command + `"`, // cmd.exe does not read the quoting of Args
		CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP,
	}
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd
}

// killOrphans does nothing: Windows keeps no track of an ended process's children.
func killOrphans(*exec.Cmd) {}
