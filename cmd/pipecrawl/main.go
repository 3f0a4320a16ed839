// Command pipecrawl crawls web sites and writes NDJSON. Run it with --help.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/pipecrawl/pipecrawl/internal/app/advice"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage/login"
)

// Exit codes, besides 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitBroken      = 3
	exitIncomplete  = 4
	exitInterrupted = 130
)

func main() {
	log.SetOutput(io.Discard) // net/http logs there what bad servers send
	tuneCollector()
	a := &app{Screen: watch.NewScreen(os.Stdout, os.Stderr), Stdin: os.Stdin}
	os.Exit(a.exitCode(rootCommand(a).Execute()))
}

// app is the command's streams, and its settings file.
type app struct {
	*watch.Screen
	Stdin  io.Reader
	config configFile
}

// say writes one line for the user.
func (a *app) say(format string, args ...any) {
	a.print("pipecrawl: " + plain.Line(fmt.Sprintf(format, args...)) + "\n")
}

// print writes text that is safe for a terminal to stderr.
func (a *app) print(text string) {
	_, _ = io.WriteString(a.Stderr, text) // there is nowhere to report it
}

// An exit is an error with its exit code. If err is nil, all has been said.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }
func (e exit) Unwrap() error { return e.err }

var errInterrupted = exit{code: exitInterrupted}

func usagef(format string, args ...any) error { return exit{exitUsage, fmt.Errorf(format, args...)} }

// exitCode reports err, and returns the code for it.
func (a *app) exitCode(err error) int {
	if err == nil || isClosedPipe(err) {
		return 0
	}
	if failed, ok := errors.AsType[*login.Error](err); ok {
		err = failed // without the step that it came from
	}
	e, ok := errors.AsType[exit](err)
	if !ok {
		e = exit{exitFailed, err}
	}
	if e.err != nil {
		a.say("%v%s", err, advice.ForCommand(err))
	}
	return e.code
}
