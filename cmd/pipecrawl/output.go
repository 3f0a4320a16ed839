package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/safefile"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

type outputFlags struct {
	path   string
	format formatFlags
}

func (f *outputFlags) define(cmd *cobra.Command, cfg *pipecrawl.Config) {
	flagGroup(cmd, "Output", func(fs *pflag.FlagSet) {
		fs.StringVarP(&f.path, "output", "o", "", "write the records to `FILE`, not stdout")
		f.format.define(fs)
		fs.BoolVar(&cfg.Skips, "skips", false, "end with a record for each URL found and not requested")
	})
}

func (f *outputFlags) apply(c *crawl) error {
	if isCSV, err := f.format.isCSV(); err != nil {
		return err
	} else if isCSV {
		return f.format.writeCSV(c, f.path)
	}
	if strings.EqualFold(filepath.Ext(f.path), ".csv") && !c.cmd.Flags().Changed("format") {
		c.say("%s will hold NDJSON; for CSV, add --format csv", f.path)
	}
	return c.stream(f.path, (*stage.Page).Line)
}

func isStdout(path string) bool { return path == "" || path == "-" }

// stream makes the crawl write its pages to the path that --output gives, as it runs.
func (c *crawl) stream(path string, encode func(*stage.Page) []byte) error {
	if isStdout(path) {
		c.outputs, c.toStdout = append(c.outputs, frontier.NewStream(c.Stdout, encode)), true
		return nil
	}
	c.outputs, c.outputPath = append(c.outputs, frontier.NewFile("--output", path, encode)), path
	return c.willWrite("--output", path)
}

// save writes a result to the path that a flag gives: all of it, or else nothing.
func (a *app) save(flag, path string, write func(io.Writer) error) error {
	if isStdout(path) {
		return write(a.Stdout)
	}
	if err := safefile.Write(path, 0o666, write); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// canSave finds a bad path before the work that save would lose. It leaves no trace.
func canSave(flag, path string) error {
	info, err := os.Stat(path)
	switch {
	case isStdout(path):
		return nil
	case err == nil && info.IsDir():
		return fmt.Errorf("%s: %s is a folder; name a file", flag, path)
	case err == nil && !info.Mode().IsRegular():
		return nil // opening a pipe twice would end it
	}
	temp, err := safefile.Temp(path, 0o666)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return os.Remove(temp)
}

// willWrite refuses an output that would destroy an input or another output.
func (c *crawl) willWrite(flag, path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil
	}
	if slices.ContainsFunc(append(c.reads, c.writes...), func(other string) bool { return sameFile(path, other) }) {
		return usagef("%s %s would overwrite a file that the command also reads or writes", flag, path)
	}
	c.writes = append(c.writes, path)
	return nil
}

// sameFile reports whether two paths name one file, which need not exist yet.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	absA, _ := filepath.Abs(a)
	absB, _ := filepath.Abs(b)
	return absA == absB
}
