package render

import (
	"os/exec"
	"syscall"
)

// detach keeps a Ctrl-C at the console from reaching the browser. chromedp has
// set SysProcAttr, for the pipes.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr.CreationFlags |= syscall.CREATE_NEW_PROCESS_GROUP }
