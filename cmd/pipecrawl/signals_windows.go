package main

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// Windows has no SIGUSR1, and tells of a closed pipe only at the next write.

func notifyAsks(chan<- os.Signal) {}

func waitForClosedPipe(*os.File) error { return nil }

func isClosedPipe(err error) bool {
	e, ok := errors.AsType[*fs.PathError](err)
	return ok && e.Path == os.Stdout.Name() && (errors.Is(e, windows.ERROR_BROKEN_PIPE) || errors.Is(e, windows.ERROR_NO_DATA))
}
