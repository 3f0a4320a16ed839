package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl/internal/app/report"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/format/records"
)

// maxNamedLines is how many bad lines are named, so that a wrong file does not fill the screen.
const maxNamedLines = 10

func reportCommand(a *app) *cobra.Command {
	var html string
	cmd := &cobra.Command{
		Use:   "report [flags] FILE",
		Short: "Count a crawl's internal links, or make an HTML report of it",
		Long: `Read a crawl's NDJSON (- is stdin), and print how many internal links lead to each
URL of its sites, the most first. A bad line is named and left out, and the exit code is 1.`,
		Example: `  pipecrawl example.com | pipecrawl report - | head
  pipecrawl report crawl.ndjson --html report.html`,
		Args: needArgs(1, 1),
		RunE: func(_ *cobra.Command, args []string) error { return a.report(args[0], html) },
	}
	flagGroup(cmd, "Output", func(fs *pflag.FlagSet) {
		fs.StringVar(&html, "html", "", "write one self-contained page to `FILE` instead; - is stdout")
	})
	lacks(cmd, "the counts go to stdout, and --html FILE writes the page", "output", "o")
	return cmd
}

func (a *app) report(name, html string) error {
	if !isStdout(html) && sameFile(name, html) {
		return usagef("--html %s would overwrite the crawl", html)
	}
	if err := canSave("--html", html); err != nil { // before a crawl on stdin is used up
		return err
	}
	r, err := a.readCrawl(name)
	if err != nil {
		return err
	}
	write := r.WriteHTML
	if html == "" {
		write = r.WriteText
	}
	err = a.save("--html", html, write)
	if r.Repeats > 0 {
		a.say("left out %s: only the first for each URL counts", watch.Count(r.Repeats, "repeated record"))
	}
	if err == nil && r.BadLines > 0 {
		return fmt.Errorf("the report leaves out %s", watch.Count(r.BadLines, "bad line"))
	}
	return err
}

func (a *app) readCrawl(name string) (*report.Report, error) {
	in := a.Stdin
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, fmt.Errorf("%w; want a file that pipecrawl -o has written, or - for stdin", err)
		}
		defer file.Close() //nolint:errcheck // only read from
		in = file
	}
	bad := 0
	r, err := report.Read(in, func(e *records.LineError) {
		if bad++; bad <= maxNamedLines {
			a.say("%s: %v", name, e)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}
