//go:build unix

package main

import (
	"errors"
	"io/fs"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// notifyAsks relays the signal that asks what the crawl is waiting for. It also
// turns SIGPIPE into an error, so that the crawl can end what it has started.
func notifyAsks(asks chan<- os.Signal) {
	signal.Notify(asks, unix.SIGUSR1)
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
}

// waitForClosedPipe returns an error as soon as f's reader has gone, which a
// write would find out only with the next record. If f is no pipe it returns nil.
func waitForClosedPipe(f *os.File) error {
	if info, err := f.Stat(); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return nil
	}
	fds := []unix.PollFd{{Fd: int32(f.Fd())}}
	for {
		if _, err := unix.Poll(fds, -1); err != unix.EINTR { //nolint:errorlint // a bare errno
			break
		}
	}
	if fds[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0 {
		return nil
	}
	return &fs.PathError{Op: "write", Path: f.Name(), Err: unix.EPIPE}
}

// isClosedPipe reports whether err says that the reader of stdout has gone.
func isClosedPipe(err error) bool {
	e, ok := errors.AsType[*fs.PathError](err)
	return ok && e.Path == os.Stdout.Name() && errors.Is(e, unix.EPIPE)
}
