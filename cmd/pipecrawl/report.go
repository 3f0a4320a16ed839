package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl/internal/app/report"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/format/records"
)

// maxNamedLines is how many bad lines are named, so that a wrong file does not fill the screen.
const maxNamedLines = 10

type reportFlags struct {
	html, sitemapDir     string
	issues, csv, sitemap bool
}

func reportCommand(a *app) *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report [flags] FILE",
		Short: "Audit a crawl, count its internal links, or make a sitemap of it",
		Long: `Read a crawl's NDJSON (- is stdin), and print how many internal links lead to each
URL of its sites, the most first. A bad line is named and left out, and the exit code is 1.
A full audit needs a crawl with --sitemaps --with meta --skips.`,
		Example: `  pipecrawl example.com | pipecrawl report - | head
  pipecrawl example.com --sitemaps --with meta --skips -o crawl.ndjson
  pipecrawl report crawl.ndjson --html report.html
  pipecrawl report crawl.ndjson --issues | jq 'select(.issue == "orphan")'`,
		Args: needArgs(1, 1),
		RunE: func(_ *cobra.Command, args []string) error { return a.report(args[0], f) },
	}
	flagGroup(cmd, "Output", func(fs *pflag.FlagSet) {
		fs.StringVar(&f.html, "html", "", "write one self-contained page to `FILE` instead; - is stdout")
		fs.BoolVar(&f.issues, "issues", false, "print a line of JSON for each finding of the audit")
		fs.BoolVar(&f.csv, "csv", false, "print a row of CSV for each page")
		fs.BoolVar(&f.sitemap, "sitemap", false, "print a sitemap.xml of the indexable pages")
		fs.StringVar(&f.sitemapDir, "sitemap-dir", "", "write that sitemap into `DIR`, in parts if it is too large for one file")
	})
	lacks(cmd, "the result goes to stdout, and --html FILE writes the page", "output", "o")
	return cmd
}

// check finds mistakes before a crawl on stdin is used up.
func (f reportFlags) check(input string) error {
	toStdout := slices.DeleteFunc([]bool{f.html == "-", f.issues, f.csv, f.sitemap}, func(on bool) bool { return !on })
	if len(toStdout) > 1 {
		return usagef("only one of --issues, --csv, --sitemap and --html - can have stdout")
	}
	if !isStdout(f.html) && sameFile(input, f.html) {
		return usagef("--html %s would overwrite the crawl", f.html)
	}
	if f.sitemapDir != "" {
		if err := os.MkdirAll(f.sitemapDir, 0o777); err != nil {
			return fmt.Errorf("--sitemap-dir: %w", err)
		}
	}
	return canSave("--html", f.html)
}

func (a *app) report(input string, f reportFlags) error {
	if err := f.check(input); err != nil {
		return err
	}
	r, err := a.readCrawl(input)
	if err != nil {
		return err
	}
	if f.html != "" {
		err = a.save("--html", f.html, r.WriteHTML)
	}
	if f.sitemap || f.sitemapDir != "" {
		err = cmp.Or(err, a.writeSitemap(r, f))
	}
	notes := r.Doubts()
	switch {
	case f.issues:
		err, notes = cmp.Or(err, r.WriteIssues(a.Stdout)), append(notes, r.Unchecked()...)
	case f.csv:
		err = cmp.Or(err, r.WriteCSV(a.Stdout))
	case f == reportFlags{}: // the counts include the URLs that were not read
		err, notes = r.WriteText(a.Stdout), r.Shortfalls()
	}
	for _, note := range notes {
		a.say("%s", note)
	}
	if r.Repeats > 0 {
		a.say("left out %s: only the first for each URL counts", watch.Count(r.Repeats, "repeated record"))
	}
	if err == nil && r.BadLines > 0 {
		return fmt.Errorf("the report leaves out %s", watch.Count(r.BadLines, "bad line"))
	}
	return err
}

func (a *app) writeSitemap(r *report.Report, f reportFlags) error {
	files, notes, err := r.Sitemap()
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.say("%s", note)
	}
	if f.sitemap && len(files) > 1 {
		return fmt.Errorf("a sitemap holds 50,000 URLs and 50 MiB, and this site needs %d; use --sitemap-dir DIR in place of --sitemap", len(files)-1)
	}
	for _, file := range files {
		write := func(w io.Writer) error {
			_, err := w.Write(file.XML)
			return err
		}
		if f.sitemapDir != "" {
			err = a.save("--sitemap-dir", filepath.Join(f.sitemapDir, file.Name), write)
		}
		if err == nil && f.sitemap {
			err = write(a.Stdout)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	r, err := report.Read(in, report.Options{OnBadLine: func(e *records.LineError) {
		if bad++; bad <= maxNamedLines {
			a.say("%s: %v", name, e)
		}
	}})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}
