package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

type robotsAnswer struct {
	URL     string `json:"url"`
	Allowed bool   `json:"allowed"`
	Rule    string `json:"rule"`
	Line    int    `json:"line"`
}

func robotsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "robots [flags] URL...",
		Short: "Say whether robots.txt allows URLs, and by which rule",
		Example: `  pipecrawl robots example.com/admin
  pipecrawl robots --file robots.txt --user-agent Googlebot /search /about`,
		Args: needArgs(1, -1),
	}
	var file string
	timeout := stage.DefaultTimeout
	flagGroup(cmd, "Rules", func(fs *pflag.FlagSet) {
		fs.StringVar(&file, "file", "", "read the rules from `FILE`, with no network; a URL may then be a path")
		fs.Var(duration{&timeout, time.Millisecond}, "timeout", "give up on a robots.txt after this time")
	})
	return crawlCommand(a, cmd, []feature{&identityFlags{alwaysObeys: true}}, func(c *crawl) (err error) {
		c.Timeout = timeout
		for _, arg := range c.args {
			if file != "" && strings.HasPrefix(arg, "/") {
				arg = defaultBaseURL + arg[1:]
			}
			url, err := urlx.Seed(arg)
			if err != nil {
				return usagef("%w", err)
			}
			c.Seeds = append(c.Seeds, url)
		}
		test := c.testOnline
		if file != "" {
			test, err = testByFile(file, c.UserAgent)
		} else {
			err = c.build()
		}
		if err != nil {
			return err
		}
		out := json.NewEncoder(c.Stdout)
		out.SetEscapeHTML(false)
		for _, seed := range c.Seeds {
			url := urlx.Normalizer{}.Clean(seed)
			v := test(url)
			if err := out.Encode(robotsAnswer{url, v.Allowed, v.Rule, v.Line}); err != nil {
				return err
			}
		}
		return nil
	})
}

func testByFile(path, userAgent string) (func(url string) stage.Verdict, error) {
	body, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--file: %w", err)
	}
	rules := robots.Parse(body, robots.Token(userAgent))
	return func(url string) stage.Verdict { return stage.Verdict(rules.Test(urlx.Target(url))) }, nil
}

// testOnline asks the crawl's own robots stage.
func (c *crawl) testOnline(url string) stage.Verdict {
	steps := c.pipeline.Steps()
	s, _ := steps[slices.IndexFunc(steps, func(s stage.Step) bool { return s.Name == "robots" })].Stage.(*stage.Robots)
	return s.Load(c.ctx, urlx.Origin(url), urlx.Anywhere, true).Test(url)
}
