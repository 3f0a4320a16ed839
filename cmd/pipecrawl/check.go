package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/check"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/postgres"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags] SEED...",
		Short: "Find a site's broken links and anchors",
		Long: `Check every link, asset and #anchor of a site, a build folder, or Markdown files.
Links to other sites are checked, and not crawled.

A link that a visitor would find broken gives exit code 3. One that could not be
verified (429, 401, 403, a timeout, another site's 5xx, robots.txt) is only listed.
A check that saw nothing, or was cut short, gives exit code 1.`,
		Example: `  pipecrawl check example.com
  pipecrawl check ./public --offline
  pipecrawl check README.md docs --cache .links-cache
  pipecrawl check ./public --base-url https://example.com/ --format github
  pipecrawl check ./public --format json -o known.json
  pipecrawl check ./public --baseline known.json`,
	}
	f := new(checkFlags)
	features := []feature{f, &seedFlags{survey: survey}, new(replayFlags), new(reachFlags), new(paceFlags), new(identityFlags), new(urlFlags), new(renderFlags), &f.state, new(watchFlags)}
	crawlCommand(a, cmd, features, f.run)
	commonFlags(cmd, "offline", "base-url", "exclude", "anchors", "accept", "fail-on", "baseline", "cache", "format", "output", "max-depth", "quiet")
	lacks(cmd, "a link can break while its page stays the same; to fail only on new problems, use --baseline", "since")
	lacks(cmd, "it does not download all that it checks; archive the site with a crawl, pipecrawl SEED --warc FILE", "warc", "mirror")
	lacks(cmd, "it checks every link of a page; narrow it with --include or --exclude", "follow")
	lacks(cmd, "it writes problems, not records; pipe --format json to a program, or crawl with pipecrawl SEED", "exec", "with", "select", "each", "columns", "content", "skips")

	flags := cmd.Flags()
	flags.Lookup("assets").Hidden, flags.Lookup("dedup").Hidden = true, true
	flags.Lookup("state").Usage = "keep the check in `PLACE`: a folder to resume it, or a postgres:// URL to share it"
	flags.Lookup("scope").Usage = "what counts as the site: host, domain or path"
	flags.Lookup("include").Usage = "check only URLs that match a regular expression; repeatable"
	flags.Lookup("exclude").Usage = "check no URL that matches a regular expression; repeatable"
	flags.Lookup("max-depth").Usage = "check the pages up to N links from a seed; 0 is the seeds alone"
	return cmd
}

func survey(path string) (folder, error) {
	f, err := check.Survey(path)
	return folder{dir: f.Dir, surveyed: f}, err
}

type checkFlags struct {
	options                 check.Options
	format, failOn, anchors choice
	baseline, cache, output string
	cacheFor                time.Duration
	referrers               int
	state                   stateFlags
}

func (f *checkFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	f.format, f.referrers, f.cacheFor = oneOf("text", "json", "junit", "github", "markdown"), 10, 24*time.Hour
	f.failOn = oneOf(string(check.FailOnBroken), string(check.FailOnInternal), string(check.FailOnUnverified), string(check.FailOnNone))
	f.anchors = oneOf(string(check.AnchorsAll), string(check.AnchorsInternal), string(check.AnchorsNone))
	flagGroup(cmd, "Check", func(fs *pflag.FlagSet) {
		fs.BoolVar(&f.options.Offline, "offline", false, "leave other sites alone; for a folder, make no request at all")
		fs.Var(&f.anchors, "anchors", "where to check anchors: all, internal or none")
		fs.Var(&f.options.Accept, "accept", "count these statuses as good, such as 403,429 or 5xx")
		fs.Var(&f.failOn, "fail-on", "links that fail the check: broken, internal (broken on the site itself), unverified (and broken) or none")
		fs.StringVar(&f.baseline, "baseline", "", "do not fail on the problems in `FILE`, an earlier JSON result")
		fs.StringVar(&f.cache, "cache", "", "remember the good links to other sites in `FILE`")
		fs.Var(duration{&f.cacheFor, 0}, "cache-for", "how long --cache remembers a link")
		fs.BoolVar(&f.options.Redirects, "redirects", false, "also list the links that are permanently redirected")
		fs.Var(&f.format, "format", "text, json, junit, github or markdown")
		fs.Var(number{&f.referrers, 0}, "referrers", "links to show for each problem, in text, github and markdown; 0 is all")
		fs.StringVarP(&f.output, "output", "o", "", "write the result to `FILE`, not stdout")
	})
}

func (f *checkFlags) apply(c *crawl) error {
	f.options.FailOn, f.options.Anchors = check.FailOn(f.failOn.word), check.Anchors(f.anchors.word)
	if f.baseline == "" {
		return nil
	}
	file, err := os.Open(f.baseline)
	if err != nil {
		return fmt.Errorf("--baseline: %w; make one with --format json -o %s", err, f.baseline)
	}
	c.closers, c.reads = append(c.closers, file), append(c.reads, f.baseline)
	if f.options.Baseline, err = check.ReadBaseline(file); err != nil {
		return fmt.Errorf("--baseline %s: %w", f.baseline, err)
	}
	return nil
}

// loadCache reads the cache, which need not exist yet.
func (f *checkFlags) loadCache(c *crawl) error {
	switch {
	case f.cache == "" && c.cmd.Flags().Changed("cache-for"):
		return usagef("--cache-for needs --cache FILE")
	case f.cache == "":
		return nil
	case isStdout(f.cache):
		return usagef("--cache needs a file")
	}
	if err := cmp.Or(c.willWrite("--cache", f.cache), canSave("--cache", f.cache)); err != nil {
		return err
	}
	file, err := os.Open(f.cache)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err == nil {
		defer file.Close() //nolint:errcheck // only read from
		f.options.Cache, err = check.ReadCache(file, f.cacheFor)
	}
	if err != nil {
		return fmt.Errorf("--cache %s: %w", f.cache, err)
	}
	return nil
}

func (f *checkFlags) run(c *crawl) error {
	if err := f.loadCache(c); err != nil {
		return err
	}
	checker, err := f.prepare(c)
	if err != nil {
		return err
	}
	if !isStdout(f.output) {
		if err := cmp.Or(c.willWrite("--output", f.output), canSave("--output", f.output)); err != nil {
			return err
		}
	}
	collectLess()
	crawlErr := c.run()
	if _, obstacle := errors.AsType[*frontier.Obstacle](crawlErr); crawlErr != nil && !obstacle && !errors.Is(crawlErr, errInterrupted) {
		return crawlErr
	}
	if err := f.readState(c, checker); err != nil {
		return cmp.Or(crawlErr, fmt.Errorf("cannot read the check's records: %w", err))
	}
	result := checker.Result()
	if n := int(c.badSeeds.Load()); n > 0 {
		result.Gaps = append(result.Gaps, "the list of seeds has "+watch.Count(n, "bad line"))
	}
	// JSON has no way to say that it is partial, and the file may be someone's baseline.
	if info, err := os.Stat(f.output); err == nil && info.Mode().IsRegular() && f.format.word == "json" && (crawlErr != nil || result.Pages == 0) {
		c.say("%s is left as it was; what this check found goes to stdout", f.output)
		f.output = ""
	}
	err = c.save("--output", f.output, func(w io.Writer) error {
		_, err := w.Write(f.encode(result))
		return err
	})
	if f.cache != "" {
		err = cmp.Or(c.save("--cache", f.cache, checker.Cache().Write), err)
	}
	switch {
	case err != nil && !isClosedPipe(err):
		return err
	case crawlErr != nil && !errors.Is(crawlErr, errInterrupted):
		return crawlErr
	}
	return cmp.Or(crawlErr, conclude(c, result))
}

// prepare makes a check of the crawl.
func (f *checkFlags) prepare(c *crawl) (*check.Checker, error) {
	if c.LooseDedup || c.Scope == urlx.ScopeAny {
		return nil, usagef("check takes neither --dedup loose, which hides broken links, nor --scope any, which has no end")
	}
	// Which pages are the site's own must be known before the first is read.
	for c.MoreSeeds != nil {
		select {
		case seed, ok := <-c.MoreSeeds:
			if !ok {
				c.MoreSeeds = nil
			} else {
				c.Seeds = append(c.Seeds, seed)
			}
		case <-c.ctx.Done():
			return nil, context.Cause(c.ctx)
		}
	}
	for _, m := range c.folders {
		m.surveyed.Base, m.surveyed.Dir = m.base, m.dir
		f.options.Folders = append(f.options.Folders, m.surveyed)
	}
	if len(c.folders) > 0 { // the baseline may have been made without --base-url
		f.options.Baseline = f.options.Baseline.Move(defaultBaseURL, c.folders[0].base)
	}
	checker, err := check.New(c.Config, f.options)
	if err != nil {
		return nil, err
	}
	c.edits, c.seedless = append(c.edits, checker.Install), false // the seeds say what the site is
	switch {
	case c.openStore == nil:
		c.outputs = append(c.outputs, checker)
		c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error { return p.Remove("emit") })
	case c.stateDir != "":
		c.outputs = append(c.outputs, frontier.NewFile("the check's file", filepath.Join(c.stateDir, checkRecords), (*stage.Page).Line))
	}
	return checker, nil
}

// checkRecords is the file in a state folder that holds a check's records.
const checkRecords = "check.ndjson"

// readState gives the checker the records of all runs and workers, if there is a state.
func (f *checkFlags) readState(c *crawl, checker *check.Checker) error {
	if c.openStore == nil {
		return nil
	}
	if stats := c.pipeline.Stats(); stats.Done == 0 && stats.TotalPages() > 0 && stats.Unread() == 0 {
		c.say("this run has read no page, so the result is what --state had; to check the site again, use a new state")
	}
	if c.stateDir != "" {
		file, err := os.Open(filepath.Join(c.stateDir, checkRecords))
		if err != nil {
			return err
		}
		return errors.Join(checker.Read(file), file.Close())
	}
	db, err := postgres.OpenReader(c.ctx, f.state.where, postgres.Options{Crawl: f.state.name, Logger: c.Logger})
	if err != nil {
		return err
	}
	r, w := io.Pipe()
	var export sync.WaitGroup
	export.Go(func() {
		_, err := db.Export(c.ctx, w, postgres.ExportOptions{Skips: true})
		w.CloseWithError(err)
	})
	err = errors.Join(checker.Read(r), r.Close())
	export.Wait()
	return errors.Join(err, db.Close())
}

func (f *checkFlags) encode(r *check.Result) []byte {
	switch f.format.word {
	case "json":
		return r.JSON()
	case "junit":
		return r.JUnit()
	case "markdown":
		return r.Markdown(f.referrers)
	case "github":
		return r.GitHub(f.referrers)
	}
	return r.Text(f.referrers, isStdout(f.output) && os.Getenv("NO_COLOR") == "" && watch.TakesEscapes(os.Stdout))
}

// conclude sums the check up, and returns its exit. What it has not seen is said even with --quiet.
func conclude(c *crawl, r *check.Result) error {
	if !c.quiet {
		c.print(r.Summary() + c.patterns(c.pipeline.Stats()))
	}
	for _, gap := range r.Gaps {
		c.say("the check is incomplete: %s", gap)
	}
	switch {
	case r.Pages > 0 && r.Failures() > 0:
		return exit{code: exitBroken}
	case len(r.Gaps) > 0:
		return exit{code: exitFailed}
	case r.Links == 0:
		c.say("found no link to check; if scripts make the links, use --render")
	}
	return nil
}
